package wire

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remora/runtime/model"
)

func TestAReplyWithoutEndIsBrokenOff(t *testing.T) {
	event := []byte("data: " + strings.Repeat("x", 1<<20) + "\n\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for err := error(nil); err == nil; {
			_, err = w.Write(event)
		}
	}))
	defer server.Close()
	err := Stream(t.Context(), model.Endpoint{URL: server.URL}, "/", nil, func([]byte) (bool, error) { return false, nil })
	if err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Error(err)
	}
}
