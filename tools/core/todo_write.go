package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

const mostTodos = 25

type todoInput struct {
	Todos []struct {
		ID     string `json:"id"`
		Text   string `json:"text,omitempty" max:"150"`
		Status string `json:"status,omitempty" enum:"pending,in_progress,completed,cancelled"`
	} `json:"todos"`
	Merge bool `json:"merge,omitempty" jsonschema:"change items by id and keep the rest"`
}

var todoIcons = map[string]string{"pending": "⬜", "in_progress": "▶️", "completed": "✅", "cancelled": "✖️"}

func init() {
	tools.Register(tools.Spec[todoInput]{
		Name: "todo_write", Capability: "core", Repeatable: true,
		Description: "Keep a checklist for work of three or more steps. The user sees it as one message, updated live.",
		Run:         writeTodos,
	})
}

func writeTodos(ctx context.Context, env *tools.Env, in todoInput) (tools.Result, error) {
	list, err := checklist(ctx, env)
	if err == nil {
		list, err = in.applyTo(list)
	}
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: fmt.Sprintf("%d items:\n%s", len(list.Items), list), Commit: func(tx *store.Tx) {
		// Another call of the same reply may have changed the list since it was read.
		stored, _ := store.Checklists.Get(tx, env.Conversation)
		if fresh, err := in.applyTo(stored); err == nil {
			list = fresh
		}
		// A later request gets a new message, since the old one has scrolled away.
		list.Panel = "checklist-" + env.Run.ID
		store.Checklists.Put(tx, env.Conversation, list)
		if env.Run.Terms.Parent == nil {
			tx.Show(env.At, list.Panel, chat.Outgoing{Text: drawChecklist(list, env.Settings.Language)})
		}
	}}, nil
}

func (in todoInput) applyTo(list store.Checklist) (store.Checklist, error) {
	if !in.Merge {
		list.Items = nil
	}
	for _, todo := range in.Todos {
		i := slices.IndexFunc(list.Items, func(item store.Todo) bool { return item.ID == todo.ID })
		if i < 0 {
			i = len(list.Items)
			list.Items = append(list.Items, store.Todo{ID: todo.ID, Status: "pending"})
		}
		item := &list.Items[i]
		item.Text, item.Status = cmp.Or(todo.Text, item.Text), cmp.Or(todo.Status, item.Status)
		if item.Text == "" {
			return list, fmt.Errorf("item %q needs a text; to change only its status, set merge", todo.ID)
		}
	}
	if len(list.Items) > mostTodos {
		return list, fmt.Errorf("a checklist has at most %d items", mostTodos)
	}
	return list, nil
}

func drawChecklist(list store.Checklist, lang string) string {
	lines, done := []string{""}, 0
	for _, item := range list.Items {
		lines = append(lines, todoIcons[item.Status]+" "+chat.Escape(strings.Join(strings.Fields(item.Text), " ")))
		if item.Status == "completed" {
			done++
		}
	}
	lines[0] = locales.New("checklist.heading").With("Done", strconv.Itoa(done)).With("Total", strconv.Itoa(len(list.Items))).Markdown(lang)
	return strings.Join(lines, "\\\n")
}
