package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/features/workflows"
	"remora/internal/chat"
	"remora/internal/setting"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/rig"
	"remora/tools/core"
	_ "remora/tools/fs"
)

// bot has two front ends with nothing in common but the store, behind an address that takes turns.
func bot(t *testing.T) (*rig.Rig, Client) {
	r := rig.New(t, func(e *engine.Engine) {
		e.AddTools(core.New(e.Children, 3))
		orchestration := must(workflows.New(setting.Defaults[workflows.Settings](), e.Store, e.Children))
		// With nothing to advance it, background work stays under way.
		orchestration.Work = nil
		e.Add(orchestration)
	})
	r.Say("/help")
	r.Await("/undo")
	fronts := make(chan *http.ServeMux, 2)
	for range cap(fronts) {
		mux := http.NewServeMux()
		New(Settings{Operator: rig.Owner.ID}, r.Engine, mux.Handle, Skills[string]{}).Routes(mux)
		fronts <- mux
	}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		front := <-fronts
		fronts <- front
		front.ServeHTTP(w, req)
	}))
	t.Cleanup(listener.Close)
	return r, Client{URL: listener.URL}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, operator Client, order SessionRequest) (Session, Client) {
	order.Name = "Laptop *x*"
	s := must(operator.CreateSession(t.Context(), order))
	return s, Client{URL: s.URL, Token: s.Token}
}

func begin(ctx context.Context, c Client, tool, args string) <-chan callView {
	ended := make(chan callView, 1)
	go func() {
		call, err := c.call(ctx, request{tool: tool, args: args}, func(callView) {})
		if err != nil {
			call.Text = err.Error()
		}
		ended <- call
	}()
	return ended
}

func want(t *testing.T, ended <-chan callView, status status, text string) {
	t.Helper()
	if call := <-ended; call.Status != status || !strings.Contains(call.Text, text) {
		t.Errorf("want %s with %q, got %+v", status, text, call)
	}
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestCancellingClosesOnlyThatClientsCard(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		r, operator := bot(t)
		s, _ := open(t, operator, SessionRequest{Chat: "test:1"})
		// Both clients give their calls the same request id.
		remove := func(ctx context.Context, name string) (rig.Message, <-chan *mcp.CallToolResult) {
			transport := &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(s.Token)}}
			client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
			t.Cleanup(func() { _ = client.Close() })
			r.Write(name, "x")
			ended := make(chan *mcp.CallToolResult, 1)
			go func() {
				result, _ := client.CallTool(ctx, &mcp.CallToolParams{Name: "delete_file", Arguments: map[string]string{"path": name}})
				ended <- result
			}()
			return r.Await(name), ended
		}
		ctx, cancel := context.WithCancel(t.Context())
		remove(ctx, "kept.txt")
		card, ended := remove(t.Context(), "gone.txt")
		cancel()
		if closed := r.Await("Stopped"); !strings.Contains(closed.Plain(), "kept.txt") {
			t.Errorf("%s: the card that closed is %s", version, closed.Plain())
		}
		r.Tap(card, "Approve")
		if result := <-ended; result == nil || result.IsError || r.Read("kept.txt") != "x" {
			t.Errorf("%s: the other call gave %+v", version, result)
		}
	}
}

func TestASessionHasOnlySoManyCallsOpen(t *testing.T) {
	r, operator := bot(t)
	_, client := open(t, operator, SessionRequest{Chat: "test:1"})
	r.Write("a", "x")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, mostOpenCalls+1)
	for range cap(ended) {
		go func() {
			_, err := client.call(ctx, request{tool: "delete_file", args: `{"path":"a"}`}, func(callView) {})
			ended <- err
		}()
	}
	// The others wait at their cards.
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "32 calls open") {
		t.Error(err)
	}
	cancel()
	for range mostOpenCalls {
		<-ended
	}
}

func TestRevokingClosesCardsAndACallThatHasNotBegunNeverRuns(t *testing.T) {
	r, operator := bot(t)
	s, c := open(t, operator, SessionRequest{Chat: "test:1"})
	r.Write("a.txt", "x")
	ended := begin(t.Context(), c, "delete_file", `{"path":"a.txt"}`)
	if card := r.AwaitButton("Approve"); !strings.Contains(card.Plain(), "Laptop *x* asks") {
		t.Errorf("the card is %s", card.Plain())
	}
	if err := operator.RevokeSession(t.Context(), s.ID); err != nil {
		t.Fatal(err)
	}
	r.Await("Stopped")
	if call := <-ended; call.Status == done {
		t.Errorf("the call ended as %+v", call)
	}

	queued := &session{id: "s", savedSession: savedSession{User: rig.Owner.ID}}
	r.Records(func(tx *store.Tx) {
		tx.Post(queued.conversation("c"), store.Event{Kind: store.EventRequest, At: rig.Home, From: rig.Owner, Request: &store.Request{RunID: queued.run("c")}})
		queued.stop(tx, "c")
		if call, _ := queued.lookUp(tx, "c"); call.Status != cancelled || len(store.Events.After(tx, queued.conversation("c"), 0, 0)) > 0 {
			t.Errorf("the queued call is %+v", call)
		}
	})
}

func TestASessionHasNoMoreThanItsChatAndItsPerson(t *testing.T) {
	r, operator := bot(t)
	r.Profiles.Defined = map[string]profile.Profile{
		"notes": {Tools: []string{"read_file", "send_file", "write_file"}, FS: workspace.Rules{Deny: []string{"*.key"}}},
		"wide":  {Tools: []string{"*"}, Mode: "yolo"},
	}
	set := func(change func(*store.Chat)) {
		r.Records(func(tx *store.Tx) {
			settings := store.Settings.Get(tx)
			change(&settings)
			store.Settings.Put(tx, settings)
		})
	}
	r.Write("a.key", "private")
	ctx := t.Context()
	_, wide := open(t, operator, SessionRequest{Chat: "test:1", Profile: "wide"})
	sent := <-begin(ctx, wide, "send_file", `{"path":"a.key"}`)
	must(wide.open(ctx, sent.ID, 0)).Close()
	r.Write("site/index.html", "x")
	want(t, begin(ctx, wide, "send_file", `{"path":"site"}`), done, "site cannot be fetched")

	set(func(c *store.Chat) { c.Profile, c.Mode = "notes", string(approvals.Plan) })
	want(t, begin(ctx, wide, "list_files", "{}"), "", "outside this session's scope")
	want(t, begin(ctx, wide, "write_file", `{"path":"b","content":"x"}`), failed, "plan mode")
	want(t, begin(ctx, wide, "send_file", `{"path":"a.key"}`), failed, "a.key")
	if _, err := wide.open(ctx, sent.ID, 0); err == nil {
		t.Error("a file that the chat's profile now denies is still served")
	}

	dm := chat.Address{Platform: "test", Chat: "2"}
	r.Receive(chat.Incoming{At: dm, From: rig.Member, Text: "/mode", Command: "mode"})
	r.AwaitMatch("a reply to the member", func(m rig.Message) bool { return m.To == dm })
	s, member := open(t, operator, SessionRequest{Chat: "test:2"})
	want(t, begin(ctx, member, "write_file", `{"path":"b","content":"x"}`), done, "b")
	ended := begin(ctx, member, "delete_file", `{"path":"b"}`)
	card := r.AwaitButton("Approve")
	if card.To != rig.Home || s.User != rig.Member.ID {
		t.Errorf("the high call of %s asked in %v", s.User, card.To)
	}
	if text := card.Plain(); strings.Count(text, s.Name) != 1 || !strings.Contains(text, "on behalf of `test:2`") {
		t.Errorf("the card should name the session once, and its person:\n%s", text)
	}
	r.Tap(card, "Deny")
	want(t, ended, denied, "denied")
	for _, msg := range r.Messages() {
		if len(msg.Files) > 0 {
			t.Errorf("a session's file went to the chat: %v", msg)
		}
	}
}

func TestASubAgentOfASessionAsksInItsName(t *testing.T) {
	r, operator := bot(t)
	_, c := open(t, operator, SessionRequest{Chat: "test:1"})
	r.Write("a.txt", "x")
	r.Model.Script(rig.Calls(rig.Call("delete_file", `{"path":"a.txt"}`)), rig.Says("Tidied."))
	ended := begin(t.Context(), c, "task", `{"description":"tidy","prompt":"Tidy up."}`)
	card := r.AwaitButton("Approve")
	if !strings.Contains(card.Plain(), "Laptop *x* asks") {
		t.Errorf("the card is %s", card.Plain())
	}
	r.Tap(card, "Approve")
	want(t, ended, done, "Tidied.")
}

func TestAnApprovalInAFolderHoldsOnlyForWhatWasShown(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "one\n")
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = ServeFolder(t.Context(), r.Gate, rig.Home.InitialID(), store.Terms{Mode: "ask"}, nil, far) }()
	var questions []string
	client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			questions = append(questions, req.Params.Message)
			if len(questions) == 1 {
				r.Write("a.txt", "changed meanwhile\n")
			}
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	}).Connect(t.Context(), near, nil))
	defer client.Close()
	result := must(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: map[string]string{"path": "a.txt", "content": "two\n"}}))
	if result.IsError || r.Read("a.txt") != "two\n" || len(questions) != 2 || !strings.Contains(questions[1], "-changed meanwhile") {
		t.Errorf("it asked %q, and the file holds %q", questions, r.Read("a.txt"))
	}
}

func TestAFolderHidesTheOperatorsKeysInFiles(t *testing.T) {
	const key = "sk-7Hq2Lm9Xv4Rt8Bn3Zc6W"
	r := rig.New(t, func(e *engine.Engine) { e.Secrets.AddKeys(key) })
	r.Write("notes.txt", "the key is "+key+"\n")
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = ServeFolder(t.Context(), r.Gate, rig.Home.InitialID(), store.Terms{Mode: "ask"}, nil, far) }()
	client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil))
	defer client.Close()
	result := must(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "send_file", Arguments: map[string]string{"path": "notes.txt"}}))
	text := result.Content[0].(*mcp.TextContent).Text
	if len(result.Content) != 2 {
		t.Fatalf("no file came with %q", text)
	}
	link := result.Content[1].(*mcp.ResourceLink)
	got := string(must(client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: link.URI})).Contents[0].Blob)
	if strings.Contains(got, key) || !strings.HasPrefix(got, "the key is [secret") {
		t.Errorf("the caller read %q", got)
	}
	if *link.Size != int64(len(got)) || !strings.Contains(text, "A secret is hidden") {
		t.Errorf("%d bytes were announced as %d, with %q", len(got), *link.Size, text)
	}
	if !strings.Contains(r.Read("notes.txt"), key) {
		t.Error("the file itself was changed")
	}
}

func TestRevokingStopsOnlyThatSessionsBackgroundWork(t *testing.T) {
	r, operator := bot(t)
	r.Profiles.Defined = map[string]profile.Profile{profile.Default: {Tools: []string{"@orchestration"}}}
	var revoked Session
	for _, prompt := range []string{"spared", "stopped"} {
		var c Client
		revoked, c = open(t, operator, SessionRequest{Chat: "test:1"})
		want(t, begin(t.Context(), c, "delegate_run", `{"prompt":"`+prompt+`"}`), done, "Started")
	}
	if err := operator.RevokeSession(t.Context(), revoked.ID); err != nil {
		t.Fatal(err)
	}
	r.Records(func(tx *store.Tx) {
		if work := workflows.Underway(tx); len(work) != 2 || work[0].Cancelled || !work[1].Cancelled {
			t.Errorf("under way: %+v", work)
		}
	})
}
