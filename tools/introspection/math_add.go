package introspection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/tools"
)

type addInput struct {
	A       json.RawMessage   `json:"a,omitempty" types:"number,string"`
	B       json.RawMessage   `json:"b,omitempty" types:"number,string"`
	Numbers []json.RawMessage `json:"numbers,omitempty" items:"number,string" max:"1000" jsonschema:"more to add"`
}

// decimal bounds the exponent, since 1e999999999 would take all memory.
var decimal = regexp.MustCompile(`^[+-]?(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][+-]?\d{1,3})?$`)

func init() {
	tools.Register(tools.Spec[addInput]{
		Name: "math_add", Capability: "introspection", Repeatable: true,
		Description: "Add decimal numbers exactly.",
		Run:         add,
	})
}

func add(_ context.Context, _ *tools.Env, in addInput) (tools.Result, error) {
	terms := slices.DeleteFunc(append([]json.RawMessage{in.A, in.B}, in.Numbers...), func(raw json.RawMessage) bool { return raw == nil })
	if len(terms) == 0 {
		return tools.Result{}, errors.New("give a and b, or numbers")
	}
	sum := new(big.Rat)
	for _, raw := range terms {
		text := strings.Trim(string(raw), `" `)
		if !decimal.MatchString(text) {
			return tools.Result{}, fmt.Errorf("%q is not a plain decimal such as -1234.5, with at most 200 digits on each side of the point", chat.Clip(text, 40))
		}
		term, _ := new(big.Rat).SetString(text)
		sum.Add(sum, term)
	}
	places, _ := sum.FloatPrec()
	return tools.Result{Text: sum.FloatString(places)}, nil
}
