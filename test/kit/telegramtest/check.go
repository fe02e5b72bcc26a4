package telegramtest

import "errors"

// Read returns what a reader sees of a message in HTML, or why Telegram would refuse it.
func Read(html string) (string, error) {
	msg, fault := compose(&room{}, &request{}, map[string]string{"text": html, "parse_mode": "HTML"}, "text")
	if fault != nil {
		return "", errors.New(fault.Description)
	}
	return msg.Text, nil
}
