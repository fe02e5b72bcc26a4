package backup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"remora/internal/datadir"
	"remora/store/boltdb"
)

const (
	route = "/backup/database"
	// checkOnly, added to the route, asks for a check of the database in place of a copy.
	checkOnly = "?check"
	// patience covers a bot that holds the database while it starts or stops.
	patience = 10 * time.Second
)

// access is the content of datadir.Serving. Its token dies with the process.
type access struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// Offer hands snapshots of db to whoever can read the data folder, since no other
// process can open a database that is being served. url is where this machine reaches mux.
func Offer(mux *http.ServeMux, url, data string, db *boltdb.DB) (withdraw func(), err error) {
	offer := access{url + route, rand.Text()}
	mux.HandleFunc("POST "+route, func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+offer.Token)) != 1 {
			http.NotFound(w, r)
			return
		}
		file, size, err := serve(db, r.URL.Query().Has("check"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer file.Close()
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		_, _ = io.Copy(w, file) // The other side notices a short answer.
	})
	text, _ := json.Marshal(offer)
	path := filepath.Join(data, datadir.Serving)
	withdraw = func() { _ = os.Remove(path) }
	withdraw() // One that a crash left may have been given a looser mode.
	return withdraw, os.WriteFile(path, text, 0o600)
}

func serve(db *boltdb.DB, check bool) (io.ReadCloser, int64, error) {
	if check {
		return io.NopCloser(strings.NewReader("ok")), 2, db.Check()
	}
	return db.Snapshot()
}

// Check reads the whole database, and returns an error if it is damaged. A bot that holds it is asked instead, and mends what it finds.
func Check(ctx context.Context, data string) error {
	answer, _, err := reach(ctx, data, checkOnly)
	if err != nil {
		return err
	}
	return answer.Close()
}

// reach copies or checks the database, or has the bot that holds it do so.
func reach(ctx context.Context, data, query string) (io.ReadCloser, int64, error) {
	for deadline := time.Now().Add(patience); ctx.Err() == nil; {
		db, err := boltdb.OpenToRead(filepath.Join(data, datadir.Database))
		switch {
		case err == nil:
			defer db.Close()
			return serve(db, query == checkOnly)
		case errors.Is(err, fs.ErrNotExist):
			return nil, 0, fmt.Errorf("%s has no %s: run this where the bot runs, or set REMORA_DATA", data, datadir.Database)
		case !errors.Is(err, boltdb.ErrInUse):
			return nil, 0, err
		}
		answer, err := ask(ctx, data, query)
		switch {
		case err != nil:
		case answer.StatusCode == http.StatusOK && answer.ContentLength > 0:
			return answer.Body, answer.ContentLength, nil
		case answer.StatusCode == http.StatusInternalServerError:
			defer answer.Body.Close()
			reason, _ := io.ReadAll(io.LimitReader(answer.Body, 1000))
			return nil, 0, fmt.Errorf("the bot could not read its database: %s", strings.TrimSpace(string(reason)))
		default:
			err = errors.Join(errors.New(answer.Status), answer.Body.Close())
		}
		if time.Now().After(deadline) {
			return nil, 0, fmt.Errorf("a bot is using %s and does not answer (%w): run this on its machine or in its container, or stop it", data, err)
		}
	}
	return nil, 0, ctx.Err()
}

func ask(ctx context.Context, data, query string) (*http.Response, error) {
	text, err := os.ReadFile(filepath.Join(data, datadir.Serving))
	if err != nil {
		return nil, err
	}
	var offer access
	if err := json.Unmarshal(text, &offer); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, offer.URL+query, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+offer.Token)
	// No proxy and no redirect may see the token.
	direct := &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: 30 * time.Minute}
	return direct.RoundTrip(request)
}
