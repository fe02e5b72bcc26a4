package setting

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/caarlos0/env/v11"
)

type (
	// URL is an HTTP address, without its trailing slash.
	URL string
	// Path names a file, with a leading ~ read as a shell would.
	Path string
	// Limit is a positive number, or zero for "off".
	Limit int
	// Seconds is a time in whole seconds, or zero for never.
	Seconds time.Duration
	// Folder is filled with the folder of remora.toml, from which its relative paths start.
	Folder string
)

// parsers passes each error, which reads on from the variable's name, to failed.
func parsers(failed func(error)) map[reflect.Type]env.ParserFunc {
	all := map[reflect.Type]env.ParserFunc{}
	addParser(all, failed, number)
	addParser(all, failed, limit)
	addParser(all, failed, seconds)
	addParser(all, failed, onOrOff)
	addParser(all, failed, address)
	addParser(all, failed, func(text string) (Path, error) { return Path(Home(text)), nil })
	addParser(all, failed, func(text string) ([]string, error) { return List(text), nil })
	return all
}

func addParser[T any](all map[reflect.Type]env.ParserFunc, failed func(error), parse func(string) (T, error)) {
	all[reflect.TypeFor[T]()] = func(text string) (any, error) {
		value, err := parse(text)
		if err != nil {
			failed(err)
		}
		return value, nil
	}
}

func number(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf(": %q is not a positive whole number", text)
	}
	return n, nil
}

func limit(text string) (Limit, error) {
	if strings.EqualFold(text, "off") {
		return 0, nil
	}
	n, err := number(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or off", err)
	}
	return Limit(n), nil
}

func seconds(text string) (Seconds, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf(": %q is not a whole number of seconds, or 0 for never", text)
	}
	return Seconds(time.Duration(n) * time.Second), nil
}

func onOrOff(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "on", "true", "yes", "1":
		return true, nil
	case "off", "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf(": %q is neither on nor off", text)
}

// address never quotes its text, which may hold a password.
func address(text string) (URL, error) {
	text = strings.TrimRight(text, "/")
	if u, err := url.Parse(text); text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return "", errors.New(" must be an address that starts with http:// or https://")
	}
	return URL(text), nil
}

// Home expands a leading ~.
func Home(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// List splits a text at commas and spaces.
func List(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
