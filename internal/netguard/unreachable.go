package netguard

import (
	"errors"
	"fmt"
	"net"
	"net/url"

	"remora/locales"
)

// UserAgent is how the bot names itself to web sites and search services.
const UserAgent = "Mozilla/5.0 (compatible; Remora)"

// Unreachable words a failed request. It leaves out the URL, which may hold a secret, and the host's own addresses.
func Unreachable(host string, err error) error {
	if sentence, ok := errors.AsType[locales.Text](err); ok {
		return sentence
	}
	if failed, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("%s could not be looked up: %s", failed.Name, failed.Err)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s could not be reached: %w", host, err)
}
