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

func (a action) check() (err error) {
	if a == (action{}) {
		return errors.New("an action needs click, type, key or wait_ms")
	}
	if a.Key != "" {
		_, err = chromium.ParseKey(a.Key)
	}
	return err
}

func (a action) do(page *chromium.Page) (err error) {
	if a.Click != "" {
		err = page.Click(a.Click)
	}
	if err == nil && a.Type != "" {
		err = page.Type(a.Type)
	}
	if err == nil && a.Key != "" {
		key, _ := chromium.ParseKey(a.Key) // check has refused a bad one
		err = page.Press(key)
	}
	if err != nil {
		return err
	}
	return page.Wait(milliseconds(a.WaitMS))
}

// perform does the actions in order. It stops at one that cannot be done on this page, and describes it.
func perform(page *chromium.Page, actions []action) (failed string, err error) {
	for i, a := range actions {
		err := a.do(page)
		if _, missed := errors.AsType[chromium.InputError](err); missed {
			return fmt.Sprintf("action %d: %v", i+1, err), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }
