package vfs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// options are a command's flags and its other arguments.
type options struct {
	letters string
	values  map[string]string
	rest    []word
}

func (o options) has(letters string) bool { return strings.ContainsAny(o.letters, letters) }

func (o options) lines() (int, error) {
	given, ok := o.values["-n"]
	n, err := strconv.Atoi(given)
	if !ok {
		return 10, nil
	} else if err != nil || n < 0 {
		return 0, fmt.Errorf("-n needs a number of lines, not %q", given)
	}
	return n, nil
}

// readOptions refuses a flag that it does not know, rather than doing something else than was meant.
func (c command) readOptions(args []word) (options, error) {
	o := options{values: map[string]string{}}
	for i := 0; i < len(args); i++ {
		arg := args[i].text
		switch {
		case arg == "--":
			o.rest = append(o.rest, args[i+1:]...)
			i = len(args)
		case len(arg) < 2 || arg[0] != '-' || c.literal && (len(o.rest) > 0 || strings.Trim(arg[1:], c.letters) != ""):
			o.rest = append(o.rest, args[i])
		case slices.Contains(c.valued, arg) && i+1 < len(args):
			i++
			o.values[arg] = args[i].text
		case slices.Contains(c.valued, "-n") && strings.Trim(strings.TrimPrefix(arg[1:], "n"), "0123456789") == "":
			o.values["-n"] = strings.TrimPrefix(arg[1:], "n")
		case strings.Trim(arg[1:], c.letters) == "":
			o.letters += arg[1:]
		default:
			return o, fmt.Errorf("%s is not supported; use %s", arg, c.usage)
		}
	}
	if len(o.rest) < c.least {
		return o, fmt.Errorf("use %s", c.usage)
	}
	return o, nil
}
