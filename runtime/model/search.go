package model

import (
	"context"
	"slices"
	"strings"

	"remora/internal/doctor"
	"remora/internal/websearch"
)

// Search returns the first search service that is on. One that also chats searches with its first model in the router's order.
func (all Providers) Search(router *Router) websearch.Engine {
	able := all.For(ForSearch)
	i := slices.IndexFunc(able, func(p Provider) bool { return p.Missing() == "" })
	check := doctor.Check{Name: "Web search", Run: func(context.Context) (string, error) {
		if i >= 0 {
			return able[i].Title, nil
		}
		onlySearch := slices.DeleteFunc(slices.Clone(able), func(p Provider) bool { return p.Chat != nil })
		return "", doctor.Note("none; set " + onlySearch.anyOf(Provider.Missing) + " to have it")
	}}
	if i < 0 {
		return websearch.Engine{Missing: able.anyOf(Provider.Missing), Check: check}
	}
	m := Model{Provider: able[i], Name: able[i].Usual[ForSearch]}
	for _, chosen := range router.Order {
		if name, ok := strings.CutPrefix(chosen, m.Provider.Name+"/"); ok {
			m.Name = name
			break
		}
	}
	search := func(ctx context.Context, query string, count int) (websearch.Findings, error) {
		return m.Provider.Search(ctx, m, query, count)
	}
	return websearch.Engine{Model: m.String(), Search: search, Check: check}
}
