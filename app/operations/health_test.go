package operations

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"remora/runtime/engine"
)

func TestDrainingEndsStreamsAndRefusesNewRequests(t *testing.T) {
	health := NewHealth(&engine.Engine{Mux: http.NewServeMux()})
	entered, finish, drained := make(chan struct{}), make(chan struct{}), make(chan struct{})
	guarded := health.Guard(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			close(entered)
			<-finish
		case "/events":
			go func() {
				health.Drain(t.Context(), 0)
				close(drained)
			}()
			<-r.Context().Done()
		}
	}))
	get := func(path string) int {
		w := httptest.NewRecorder()
		guarded.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		return w.Code
	}
	go get("/slow")
	<-entered
	get("/events") // It starts the draining, and returns once that has ended it.
	if late, probe := get("/late"), get(livePath); late != http.StatusServiceUnavailable || probe != http.StatusOK {
		t.Errorf("while draining, a new request got %d and a probe %d", late, probe)
	}
	select {
	case <-drained:
		t.Error("draining did not wait for a request")
	default:
	}
	close(finish)
	<-drained
}
