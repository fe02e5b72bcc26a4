package schedules

import (
	"testing"
	"time"

	"remora/store"
)

func FuzzQuietHoursEndWithinADay(f *testing.F) {
	for i, text := range []string{"22:00–08:00", "11pm to 7am", "۲۲ تا ۸", "23到7", "2:30-3", "off", "8-8"} {
		f.Add(text, uint16(i*1000))
	}
	f.Fuzz(func(t *testing.T, text string, hour uint16) {
		hours, err := parseQuietHours(text)
		if err != nil {
			return
		}
		chat, now := store.Chat{Zone: "Europe/Berlin"}, time.Date(2027, 1, 1, int(hour), 0, 0, 0, time.UTC)
		end := hours.ends(now, chat)
		if !end.IsZero() && (hours.From == hours.To || !end.After(now) || end.Sub(now) > 25*time.Hour) {
			t.Errorf("at %v, %+v end at %v", now, hours, end)
		}
	})
}
