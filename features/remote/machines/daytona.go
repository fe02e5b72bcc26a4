package machines

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"remora/internal/ctxio"
	"remora/internal/setting"
)

type daytona struct {
	api      endpoint
	snapshot string
}

// NewDaytona returns the Daytona service.
func NewDaytona(key, snapshot string, apiURL setting.URL) Service {
	api := endpoint{service: "Daytona", url: string(apiURL), header: map[string]string{"Authorization": "Bearer " + key}, keySetting: "DAYTONA_API_KEY"}
	return daytona{api, snapshot}
}

type daytonaSandbox struct {
	ID          string  `json:"id"`
	Snapshot    string  `json:"snapshot"`
	State       string  `json:"state"`
	Desired     string  `json:"desiredState"`
	ErrorReason string  `json:"errorReason"`
	Recoverable bool    `json:"recoverable"`
	AutoStop    float64 `json:"autoStopInterval"`
	Toolbox     string  `json:"toolboxProxyUrl"`
}

type daytonaNewSandbox struct {
	// Name is unique in an organization, so the service itself refuses a second sandbox.
	Name       string            `json:"name"`
	Snapshot   string            `json:"snapshot,omitempty"`
	Labels     map[string]string `json:"labels"`
	Public     bool              `json:"public"`
	AutoStop   int               `json:"autoStopInterval"`
	AutoDelete int               `json:"autoDeleteInterval"`
}

func (s daytona) Name() string  { return s.api.service }
func (s daytona) Image() string { return s.snapshot }

func (s daytona) Check(ctx context.Context) error {
	return s.api.call(ctx, http.MethodGet, "/api-keys/current", nil, &struct{}{})
}

func daytonaPath(id string) string { return "/sandbox/" + url.PathEscape(id) }

// get takes an id or a name.
func (s daytona) get(ctx context.Context, id string) (box daytonaSandbox, err error) {
	err = s.api.call(ctx, http.MethodGet, daytonaPath(id), nil, &box)
	switch {
	case status(err) == http.StatusNotFound, box.Desired == "destroyed", box.State == "destroyed", box.State == "destroying":
		err = errGone
	case err == nil && box.ID == "":
		err = s.api.unreadable(errors.New("it names no sandbox"))
	}
	return box, err
}

func (s daytona) find(ctx context.Context, label string) ([]string, error) {
	box, err := s.get(ctx, label)
	if errors.Is(err, errGone) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []string{box.ID}, nil
}

func minutes(d time.Duration) int { return int(math.Ceil(d.Minutes())) }

func (s daytona) create(ctx context.Context, label string, awake time.Duration) (string, error) {
	var box daytonaSandbox
	err := s.api.call(ctx, http.MethodPost, "/sandbox", daytonaNewSandbox{
		Name: label, Snapshot: s.snapshot, Labels: map[string]string{labelKey: label}, AutoStop: minutes(awake), AutoDelete: -1,
	}, &box)
	if status(err) == http.StatusConflict || err == nil && box.ID == "" {
		box, err = s.get(ctx, label)
	}
	return box.ID, err
}

func (s daytona) open(ctx context.Context, id string, awake time.Duration) (Machine, error) {
	for pause := poll; ; pause = min(pause+poll, time.Second) {
		box, err := s.get(ctx, id)
		if err != nil {
			return nil, err
		}
		switch box.State {
		case "started":
			if box.Desired == "" || box.Desired == "started" {
				return s.connect(ctx, box, awake)
			}
		case "stopped", "paused", "archived", "archiving":
			// Another call may be starting it too.
			if box.Desired != "started" {
				if err := ignoreStatus(s.api.call(ctx, http.MethodPost, daytonaPath(id)+"/start", nil, nil), http.StatusConflict); err != nil {
					return nil, err
				}
			}
		case "error", "build_failed":
			if box.Recoverable {
				return nil, fmt.Errorf("the Daytona sandbox %s has failed: %s. The operator can recover it in Daytona's dashboard", id, box.ErrorReason)
			}
			return nil, fmt.Errorf("%w: Daytona says of the snapshot %q: %s", errGone, box.Snapshot, box.ErrorReason)
		}
		if !ctxio.Sleep(ctx, pause) {
			return nil, fmt.Errorf("the Daytona sandbox is still %s: %w", box.State, context.Cause(ctx))
		}
	}
}

func (s daytona) connect(ctx context.Context, box daytonaSandbox, awake time.Duration) (Machine, error) {
	if int(box.AutoStop) != minutes(awake) {
		if err := s.api.call(ctx, http.MethodPost, fmt.Sprint(daytonaPath(box.ID), "/autostop/", minutes(awake)), nil, nil); err != nil {
			return nil, err
		}
	}
	toolbox := s.api
	toolbox.url = strings.TrimRight(box.Toolbox, "/") + "/" + url.PathEscape(box.ID)
	return rented{
		daemon: toolbox, upload: "/files/upload", download: "/files/download", bash: toolboxBash,
		image: fmt.Sprintf("snapshot %q", box.Snapshot), setting: "DAYTONA_SNAPSHOT",
	}, nil
}

func (s daytona) pause(ctx context.Context, id string) error {
	box, err := s.get(ctx, id)
	switch {
	case errors.Is(err, errGone):
		return nil
	case err != nil, box.Desired != "started", box.State == "error", box.State == "build_failed":
		return err
	}
	err = s.api.call(ctx, http.MethodPost, daytonaPath(id)+"/pause", nil, nil)
	// Only virtual machines can pause, and older servers lack the route.
	if status(err) == http.StatusUnprocessableEntity || status(err) == http.StatusNotFound {
		return s.api.call(ctx, http.MethodPost, daytonaPath(id)+"/stop", nil, nil)
	}
	return err
}

func (s daytona) remove(ctx context.Context, id string) error {
	if _, err := s.get(ctx, id); errors.Is(err, errGone) {
		return nil
	}
	return s.api.call(ctx, http.MethodDelete, daytonaPath(id), nil, nil)
}

// toolboxBash calls the daemon in a Daytona sandbox. A proxy in front of it takes the key off each request.
func toolboxBash(ctx context.Context, toolbox endpoint, timeout time.Duration, args ...string) (string, int, error) {
	// The line goes to zsh, Bash or sh, which all read single quotes alike.
	var line strings.Builder
	line.WriteString("exec bash")
	for _, arg := range args {
		line.WriteString(" '" + strings.ReplaceAll(arg, "'", `'\''`) + "'")
	}
	var reply struct {
		ExitCode int     `json:"exitCode"`
		Result   *string `json:"result"`
	}
	err := toolbox.call(ctx, http.MethodPost, "/process/execute", struct {
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}{line.String(), int(timeout.Seconds())}, &reply)
	if err != nil {
		return "", 0, err
	} else if reply.Result == nil {
		return "", 0, toolbox.unreadable(errors.New("it holds no result"))
	}
	return *reply.Result, reply.ExitCode, nil
}
