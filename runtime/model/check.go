package model

import (
	"fmt"
	"slices"
	"strings"
)

// Check refuses a model that the operator has not configured, so that a model cannot choose a dearer one.
func (r *Router) Check(name string) error {
	if !slices.Contains(r.Order, name) {
		return fmt.Errorf("the model %q is not configured; leave it out, or choose from: %s", name, strings.Join(r.Order, ", "))
	}
	return nil
}
