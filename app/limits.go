package app

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"remora/app/config"
)

const (
	megabyte = 1_000_000
	day      = 24 * time.Hour
	// These keep a setting from overflowing.
	mostMegabytes, mostDays = 1_000_000_000, 36_500
)

// wireLimits reads the quotas, and how long things are kept.
func wireLimits(a *App) error {
	var errs []error
	megabytes := func(name string, otherwise int, read func(string, int) (int, error)) int64 {
		n, err := read(name, otherwise)
		errs = append(errs, err)
		return int64(min(n, mostMegabytes)) * megabyte
	}
	days := func(name string, otherwise time.Duration, read func(string, int) (int, error)) time.Duration {
		n, err := read(name, int(otherwise/day))
		errs = append(errs, err)
		return time.Duration(min(n, mostDays)) * day
	}
	files, tidy := &a.Workspaces.Limits, a.Cleaner
	files.Quota = megabytes("REMORA_QUOTA_MB", 20_000, numberOrOff)
	files.GuestQuota = megabytes("REMORA_GUEST_QUOTA_MB", 1000, numberOrOff)
	if files.Quota > 0 && (files.GuestQuota == 0 || files.GuestQuota > files.Quota) {
		files.GuestQuota = files.Quota
	}
	files.CheckpointSize = megabytes("REMORA_KEEP_CHECKPOINTS_MB", int(files.CheckpointSize/megabyte), config.Number)
	files.CheckpointLife = days("REMORA_KEEP_CHECKPOINTS_DAYS", files.CheckpointLife, config.Number)
	files.AttachmentLife = days("REMORA_KEEP_ATTACHMENTS_DAYS", files.AttachmentLife, numberOrOff)
	tidy.LogLife = days("REMORA_KEEP_LOGS_DAYS", tidy.LogLife, config.Number)
	tidy.HistoryLife = days("REMORA_KEEP_HISTORY_DAYS", tidy.HistoryLife, numberOrOff)
	return errors.Join(errs...)
}

// numberOrOff is config.Number for a limit that can be lifted, which gives zero.
func numberOrOff(name string, otherwise int) (int, error) {
	if strings.EqualFold(config.Get(name), "off") {
		return 0, nil
	}
	n, err := config.Number(name, otherwise)
	if err != nil {
		return 0, fmt.Errorf("%w, or off", err)
	}
	return n, nil
}
