package sqltext

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var all = []Dialect{PostgreSQL, MySQL, SQLite}

var reads = []string{
	"select 1", "SELECT 'drop table x; --' ;;", "-- delete\nselect 1 /* update */", "(select 1) union (select 2)",
	"with t as (select 1) select * from t", "explain analyze select 1", `select "update", updated_at, replace(a, 'x', 'y') from t`,
	"show create table t", "pragma table_info(t)", "pragma main.user_version", "select 'it''s', 'a\\\\'", "select pg_size_pretty(1)",
}

var others = []string{
	"", ";", "delete from t", "select 1; select 2", "select 1; drop table t", "with d as (delete from t returning *) select * from d",
	"select * into u from t", "select 1into outfile '/x'", "explain analyze update t set a = 1", "select * from t for update",
	"select * from t for share", "pragma user_version = 3", "pragma user_version(3)", "pragma wal_checkpoint", "call p()", "do $$ begin end $$",
	"attach 'x' as y", "vacuum into 'x'", "copy t to '/x'", "set x = 1", "begin", "select pg_terminate_backend(1)", "select nextval('s')",
	`select pg_catalog."set_config"('a', 'b', true)`, "select load_file('/x')", "select 'open", "select 1 /* open", `select 'a\'; delete from t --'`,
	"select 1 -- x\r; delete from t", "replace into t values (1)", "with t as (select 1) insert into u select * from t", `select U&"pg\005fls_dir"('.')`,
}

func TestReadsAndTheRest(t *testing.T) {
	for _, dialect := range all {
		for _, text := range reads {
			if reason := Check(text, dialect); !reason.IsZero() {
				t.Errorf("%s: %q was not taken as a read: %v", dialect, text, reason)
			}
		}
		for _, text := range others {
			if Check(text, dialect).IsZero() {
				t.Errorf("%s: %q was taken as a read", dialect, text)
			}
		}
	}
}

func TestEachDialectHasItsOwnCommentsAndStrings(t *testing.T) {
	for text, readIn := range map[string]string{
		"select $a$; delete$a$":                 "PostgreSQL",
		"select 1 /* /* */ ; delete from t */":  "PostgreSQL",
		"select 1 # ; delete from t":            "MySQL",
		"select 1 --; delete from t":            "PostgreSQL SQLite",
		"select 1 /*! into outfile 'x' */":      "PostgreSQL SQLite",
		"select [a; delete] from t":             "SQLite",
		"select `a; delete` from t":             "MySQL SQLite",
		"select a$b$ from t; delete from t$b$;": "",
	} {
		for _, dialect := range all {
			if got := Check(text, dialect).IsZero(); got != strings.Contains(readIn, string(dialect)) {
				t.Errorf("%s: %q taken as a read: %v", dialect, text, got)
			}
		}
	}
}

func TestCaseSpacesAndCommentsHideNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	gaps := []string{" ", "\n", "\t", "/**/", " /* select */ ", " -- '\n"}
	for range 2000 {
		var b strings.Builder
		for word := range strings.FieldsSeq(others[2+random.IntN(17)]) {
			b.WriteString([]string{word, strings.ToUpper(word)}[random.IntN(2)] + gaps[random.IntN(len(gaps))])
		}
		if dialect := all[random.IntN(len(all))]; Check(b.String(), dialect).IsZero() {
			t.Fatalf("%s: %q was taken as a read", dialect, &b)
		}
	}
}

func FuzzAWriteAfterAReadIsNeverARead(f *testing.F) {
	for _, text := range reads {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range all {
			if Check(text, dialect).IsZero() && Check(text+"\n; delete from t", dialect).IsZero() {
				t.Errorf("%s: a write after %q went unseen", dialect, text)
			}
		}
	})
}
