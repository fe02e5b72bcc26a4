package engine

import (
	"errors"
	"strings"
	"testing"

	"remora/internal/setting"
	"remora/internal/workspace"
	"remora/runtime/model"
	"remora/runtime/retention"
	"remora/store"
)

func TestLimitsAreReadFromTheSettings(t *testing.T) {
	for line, holds := range map[string]func(workspace.Limits, *retention.Cleaner) bool{
		"REMORA_QUOTA_MB=": func(l workspace.Limits, t *retention.Cleaner) bool {
			return l == workspace.Limits{Quota: 20e9, GuestQuota: 1e9, CheckpointLife: 14 * store.Day, CheckpointSize: 1e9} && t.LogLife == 30*store.Day && t.HistoryLife == 365*store.Day
		},
		"REMORA_QUOTA_MB=Off":                  func(l workspace.Limits, _ *retention.Cleaner) bool { return l.Quota == 0 && l.GuestQuota == 1e9 },
		"REMORA_QUOTA_MB=50":                   func(l workspace.Limits, _ *retention.Cleaner) bool { return l.Quota == 50e6 && l.GuestQuota == 50e6 },
		"REMORA_GUEST_QUOTA_MB=off":            func(l workspace.Limits, _ *retention.Cleaner) bool { return l.GuestQuota == 20e9 },
		"REMORA_KEEP_ATTACHMENTS_DAYS=7":       func(l workspace.Limits, _ *retention.Cleaner) bool { return l.AttachmentLife == 7*store.Day },
		"REMORA_KEEP_HISTORY_DAYS=off":         func(_ workspace.Limits, t *retention.Cleaner) bool { return t.HistoryLife == 0 },
		"REMORA_KEEP_LOGS_DAYS=99999999999999": func(_ workspace.Limits, t *retention.Cleaner) bool { return t.LogLife == mostDays*store.Day },
		"REMORA_QUOTA_MB=5GB":                  nil,
		"REMORA_KEEP_ATTACHMENTS_DAYS=0":       nil,
		"REMORA_KEEP_LOGS_DAYS=off":            nil,
	} {
		t.Run(line, func(t *testing.T) {
			name, value, _ := strings.Cut(line, "=")
			t.Setenv(name, value)
			source := setting.Environment()
			a, err := New(setting.Read[Settings](source), t.TempDir(), nil, false, nil, &model.Router{}, nil, nil)
			err = errors.Join(err, source.Err())
			switch {
			case holds == nil && (err == nil || !strings.Contains(err.Error(), name)):
				t.Errorf("the error is %v", err)
			case holds != nil && (err != nil || !holds(a.Workspaces.Limits, a.Cleaner)):
				t.Errorf("%v, %+v, %+v", err, a.Workspaces.Limits, a.Cleaner)
			}
		})
	}
}
