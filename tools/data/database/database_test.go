package database_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/approvals/sqltext"
	"remora/internal/panics"
	"remora/internal/sandbox"
	"remora/test/kit/dbtest"
	"remora/test/kit/needs"
	"remora/tools/data/database"
)

func server(t *testing.T, address string) database.Source {
	source, err := database.Server(address)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func sqlite(t *testing.T) database.SQLite {
	needs.Programs(t, "python3")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a #1?.db"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	return database.SQLite{Sandbox: sandbox.New(sandbox.Options{}), Path: filepath.Join(dir, "a #1?.db"), Folder: dir}
}

func TestContract(t *testing.T) {
	t.Run("PostgreSQL", func(t *testing.T) {
		address := dbtest.PostgreSQL(t)
		contract(t, server(t, address), "WITH d AS (DELETE FROM items RETURNING 1) SELECT * FROM d", "SELECT * INTO copy FROM items",
			"EXPLAIN ANALYZE DELETE FROM items", "DO $$ BEGIN DELETE FROM items; END $$", "COMMIT; DELETE FROM items")
		wrongLogin(t, address)
	})
	t.Run("MariaDB", func(t *testing.T) {
		address := dbtest.MariaDB(t)
		source := server(t, address)
		if _, err := source.Write(t.Context(), "CREATE PROCEDURE wipe() BEGIN COMMIT; DELETE FROM items; END"); err != nil {
			t.Fatal(err)
		}
		contract(t, source, "CALL wipe()", "TRUNCATE items", "ANALYZE DELETE FROM items", "COMMIT; DELETE FROM items")
		wrongLogin(t, address)
	})
	t.Run("SQLite", func(t *testing.T) {
		source := sqlite(t)
		other := filepath.Join(source.Folder, "other.db")
		contract(t, source, "PRAGMA user_version = 3", "PRAGMA query_only = 0", "ATTACH '"+other+"' AS o", "VACUUM INTO '/tmp/other.db'")
		if _, err := source.Write(t.Context(), "COMMIT; ATTACH '"+other+"' AS o; CREATE TABLE o.t(a)"); err == nil {
			t.Error("an approved write attached another file")
		}
	})
}

// contract gives Read statements that no classifier has seen: the database itself must refuse them.
func contract(t *testing.T, source database.Source, writes ...string) {
	changed, err := source.Write(t.Context(), `CREATE TABLE items (id INTEGER PRIMARY KEY, name VARCHAR(20), price DECIMAL(8,2), sold DATE);
		INSERT INTO items VALUES (1, 'چای', 0.15, '2026-01-02'), (2, '007', 0.25, NULL), (3, NULL, 9, NULL)`)
	if err != nil || changed != 3 {
		t.Fatalf("%d rows: %v", changed, err)
	}
	for _, statement := range append(writes, "DELETE FROM items", "DROP TABLE items", "CREATE TABLE t (a INT)", "SELECT 1; DELETE FROM items") {
		if err := source.Read(t.Context(), statement, &database.Table{Limit: 5}); err == nil {
			t.Errorf("%q ran as a read", statement)
		}
	}
	if _, err := source.Write(t.Context(), "DELETE FROM items; SELECT nonsense"); err == nil {
		t.Error("a broken write reported success")
	}
	table := database.Table{Limit: 2}
	err = source.Read(t.Context(), "SELECT * FROM items ORDER BY id", &table)
	want := "[id name price sold] [[{1 false true} {چای false false} {0.15 false true} {2026-01-02 false false}] " +
		"[{2 false true} {007 false false} {0.25 false true} { true false}]] true"
	if got := fmt.Sprint(table.Names, " ", table.Rows, " ", table.More); err != nil || got != want {
		t.Errorf("read %s (%v)", got, err)
	}
	relations, _, err := database.Schema(t.Context(), source)
	if err != nil || len(relations) != 1 || len(relations[0].Columns) != 4 || relations[0].Columns[0].Keys != "primary key" {
		t.Errorf("the schema is %#v (%v)", relations, err)
	}
	// 3^14 rows: reading them all would be noticed.
	huge := "SELECT a0.id FROM items a0"
	for i := 1; i < 14; i++ {
		huge += fmt.Sprint(", items a", i)
	}
	table = (database.Table{Limit: 3})
	if source.Read(t.Context(), huge, &table) != nil || !table.More {
		t.Errorf("a capped read gave %v", table)
	}
}

func wrongLogin(t *testing.T, address string) {
	err := server(t, strings.Replace(address, dbtest.Password, "wrong-password", 1)).Read(t.Context(), "SELECT 1", &database.Table{})
	if text := fmt.Sprint(err); !strings.Contains(text, "refused the login") || strings.Contains(text, "remora") {
		t.Errorf("got %v", err)
	}
}

func TestABadAddressIsNotQuoted(t *testing.T) {
	for _, address := range []string{"oracle://u:hunter22@h/d", "postgres://u:hunter22%zz@h/d", "postgres://u:hunter22@h/d?sslmode=maybe"} {
		if _, err := database.Server(address); err == nil || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestQuote(t *testing.T) {
	if got := database.Quote(sqltext.MySQL, "a`b") + database.Quote(sqltext.SQLite, `a"b`); got != "`a``b`\"a\"\"b\"" {
		t.Error(got)
	}
}

func TestAPanicInReadingAFileIsOnlyItsError(t *testing.T) {
	if err := sqlite(t).Load(t.Context(), func(*database.Loader) error { panic("a fault") }); !errors.Is(err, panics.ErrCaught) {
		t.Errorf("got %v", err)
	}
}
