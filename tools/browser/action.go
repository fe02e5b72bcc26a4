package browser

import (
	"errors"
	"fmt"
	"time"

	"remora/tools/browser/chromium"
)

// action does, in this order, whichever of its parts are set.
type action struct {
	Click  string `json:"click,omitempty" jsonschema:"a CSS selector or visible text"`
	Type   string `json:"type,omitempty" jsonschema:"text for the field just clicked"`
	Key    string `json:"key,omitempty"`
	WaitMS int    `json:"wait_ms,omitempty" min:"0" max:"10000"`
}

func (s action) check() (err error) {
	if s == (action{}) {
		return errors.New("an action needs click, type, key or wait_ms")
	}
	if s.Key != "" {
		_, err = chromium.ParseKey(s.Key)
	}
	return err
}

func (s action) do(page *chromium.Page) (err error) {
	if s.Click != "" {
		err = page.Click(s.Click)
	}
	if err == nil && s.Type != "" {
		err = page.Type(s.Type)
	}
	if err == nil && s.Key != "" {
		key, _ := chromium.ParseKey(s.Key) // check has refused a bad one
		err = page.Press(key)
	}
	if err != nil {
		return err
	}
	return page.Wait(milliseconds(s.WaitMS))
}

// perform does the actions in order. It stops at one that cannot be done on this page, and describes it.
func perform(page *chromium.Page, steps []action) (miss string, err error) {
	for i, s := range steps {
		err := s.do(page)
		if _, missed := errors.AsType[chromium.InputError](err); missed {
			return fmt.Sprintf("action %d: %v", i+1, err), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }
