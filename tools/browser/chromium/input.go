package chromium

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// reaction is the pause after a click, and appearance how long what is to be clicked may take to show.
	reaction, appearance = 150 * time.Millisecond, 2 * time.Second
	// keyHeld spans a few frames, for games that look at the keys once in each.
	keyHeld = 60 * time.Millisecond
)

// InputError says why a click or typing could not be done. The page is still usable.
type InputError string

func (e InputError) Error() string { return string(e) }

// Click moves the mouse to what a CSS selector or a visible text names, and clicks.
func (p *Page) Click(target string) error {
	var at, before struct {
		X, Y    float64
		Problem string
	}
	// It must be seen twice in one place, or a menu that slides in would be missed.
	for tries := 0; at.Problem != "" || at != before || tries < 2; tries++ {
		const pause = 50 * time.Millisecond
		if tries > int(appearance/pause) {
			return InputError(fmt.Sprintf("cannot click %q: %s", target, cmp.Or(at.Problem, "it keeps moving")))
		}
		before, at.Problem = at, ""
		if err := cmp.Or(p.sleep(pause), p.evaluate(&at, "locate", target)); err != nil {
			return err
		}
	}
	for _, event := range [][2]string{{"mouseMoved", "none"}, {"mousePressed", "left"}, {"mouseReleased", "left"}} {
		if err := p.do("Input.dispatchMouseEvent", params(`{"type":%s,"button":%s,"x":%s,"y":%s,"clickCount":1}`, event[0], event[1], at.X, at.Y), nil); err != nil {
			return err
		}
	}
	return p.Wait(reaction)
}

// Type replaces the text of the focused field, or chooses an option of the focused list.
func (p *Page) Type(text string) error {
	var field struct {
		Type    bool
		Problem string
	}
	switch err := p.evaluate(&field, "field", text); {
	case err != nil:
		return err
	case field.Problem != "":
		return InputError("cannot type: " + field.Problem)
	case !field.Type:
		return nil
	}
	return p.do("Input.insertText", params(`{"text":%s}`, text), nil)
}

// Key is a key of the keyboard.
type Key struct {
	key, code, text string
	number          int
}

var namedKeys = map[string]int{
	"Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
	"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
}

// ParseKey reads one character, or a name such as Enter, Space, ArrowUp or KeyW.
func ParseKey(name string) (Key, error) {
	name = cmp.Or(map[string]string{" ": "Space", "esc": "Escape", "return": "Enter"}[strings.ToLower(name)], name)
	for known, number := range namedKeys {
		if strings.EqualFold(name, known) || strings.EqualFold("Arrow"+name, known) {
			text := map[string]string{"Enter": "\r", "Space": " "}[known]
			return Key{strings.Replace(known, "Space", " ", 1), known, text, number}, nil
		}
	}
	if letter, ok := strings.CutPrefix(name, "Key"); ok {
		name = strings.ToLower(letter)
	}
	name = strings.TrimPrefix(name, "Digit")
	if utf8.RuneCountInString(name) != 1 {
		return Key{}, fmt.Errorf("%q is not a key: give one character, or a name such as Enter, Space, Escape, Tab or ArrowUp", name)
	}
	switch upper := unicode.ToUpper([]rune(name)[0]); {
	case 'A' <= upper && upper <= 'Z':
		return Key{name, "Key" + string(upper), name, int(upper)}, nil
	case '0' <= upper && upper <= '9':
		return Key{name, "Digit" + name, name, int(upper)}, nil
	}
	return Key{key: name, text: name}, nil
}

// Press presses and releases a key.
func (p *Page) Press(k Key) error {
	for _, event := range [][2]string{{"keyDown", k.text}, {"keyUp", ""}} {
		args := params(`{"type":%s,"text":%s,"key":%s,"code":%s,"windowsVirtualKeyCode":%s}`, event[0], event[1], k.key, k.code, k.number)
		if err := cmp.Or(p.do("Input.dispatchKeyEvent", args, nil), p.Wait(keyHeld)); err != nil {
			return err
		}
	}
	return nil
}
