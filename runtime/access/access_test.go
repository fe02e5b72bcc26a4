package access

import (
	"path/filepath"
	"testing"

	"remora/internal/chat"
	"remora/store"
	"remora/store/boltdb"
)

func TestOnePairingCodeServesEveryProcessOnce(t *testing.T) {
	db, err := boltdb.Open(filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	records, _ := store.Open(t.Context(), db)
	first, second := &Access{Store: records}, &Access{Store: records}
	old, _ := first.OfferPairing(t.Context(), false)
	code, _ := first.OfferPairing(t.Context(), false)
	if kept, err := second.OfferPairing(t.Context(), true); err != nil || kept != code || code == old {
		t.Fatalf("the codes are %q, %q and %q: %v", old, code, kept, err)
	}
	for i, try := range []struct {
		at   *Access
		code string
		want bool
	}{{first, old, false}, {first, "", false}, {second, code, true}, {first, code, false}, {second, code, false}} {
		if paired, err := try.at.Pair(t.Context(), chat.User{ID: "test:1"}, try.code); paired != try.want || err != nil {
			t.Errorf("try %d gave %v, %v", i, paired, err)
		}
	}
}
