// Package sqltext tells SQL that plainly only reads from all the rest. It is one
// guard of two: what it passes still runs in the database's own read-only mode.
package sqltext

import (
	"slices"
	"strings"

	"remora/locales"
)

// Dialect decides what counts as a comment or a string.
type Dialect string

// The dialects.
const (
	PostgreSQL Dialect = "PostgreSQL"
	MySQL      Dialect = "MySQL"
	SQLite     Dialect = "SQLite"
)

const longest = 200_000 // bytes

var (
	readStarts = strings.Fields("SELECT WITH VALUES TABLE SHOW DESCRIBE DESC EXPLAIN PRAGMA")
	// writeWords can make a statement that starts as a read change something.
	writeWords = strings.Fields("INSERT UPDATE DELETE MERGE REPLACE INTO CREATE DROP ALTER TRUNCATE CALL EXECUTE DECLARE REFRESH LOCK PROCEDURE")
	// These have effects that a read-only transaction allows, or read the server's files.
	effects = strings.Fields(`NEXTVAL SETVAL SET_CONFIG SETSEED LOAD_FILE LOAD_EXTENSION READFILE WRITEFILE EDIT FTS3_TOKENIZER GET_LOCK
		RELEASE_LOCK RELEASE_ALL_LOCKS SYS_EXEC SYS_EVAL TS_STAT TS_REWRITE LOREAD LOWRITE TXID_CURRENT`)
	effectPrefixes = strings.Fields("PG_ LO_ DBLINK QUERY_TO_ CURSOR_TO_ CROSSTAB CONNECTBY BRIN_ GIN_ HTTP BINLOG_")
	harmlessPG     = strings.Fields("PG_GET_ PG_TYPEOF PG_SIZE_ PG_COLUMN_SIZE PG_RELATION_SIZE PG_TOTAL_RELATION_SIZE PG_TABLE_ PG_INDEXES_SIZE PG_DATABASE_SIZE PG_SLEEP")
	// Some pragmas set a value through their argument; these only describe.
	describing = strings.Fields("TABLE_INFO TABLE_XINFO TABLE_LIST INDEX_LIST INDEX_INFO INDEX_XINFO FOREIGN_KEY_LIST FOREIGN_KEY_CHECK INTEGRITY_CHECK QUICK_CHECK")
	reporting  = strings.Fields("DATABASE_LIST COMPILE_OPTIONS USER_VERSION SCHEMA_VERSION ENCODING PAGE_COUNT PAGE_SIZE FOREIGN_KEYS JOURNAL_MODE")
)

// Check returns why the text is not plainly one read, or the zero Text if it is.
func Check(text string, dialect Dialect) locales.Text {
	if len(text) > longest {
		return locales.New("sql.unclear")
	}
	tokens := tokenize(text, dialect)
	end := token{symbol, ";"}
	for len(tokens) > 0 && tokens[len(tokens)-1] == end {
		tokens = tokens[:len(tokens)-1]
	}
	first := slices.IndexFunc(tokens, func(t token) bool { return t != token{symbol, "("} })
	switch {
	case first < 0, tokens[first].kind != word:
		return locales.New("sql.unclear")
	case slices.Contains(tokens, end):
		return locales.New("sql.several")
	case !slices.Contains(readStarts, tokens[first].text), tokens[first].text == "PRAGMA" && !readingPragma(tokens[first+1:]):
		return writes(tokens[first].text)
	case tokens[first].text == "SHOW" && !slices.Contains(tokens, token{symbol, "("}):
		return locales.Text{} // such as SHOW CREATE TABLE
	}
	// Padding lets each token be judged with its neighbours.
	tokens = slices.Concat([]token{{kind: literal}}, tokens, []token{{kind: literal}, {kind: literal}})
	for i := 1; i < len(tokens)-2; i++ {
		if reason := checkToken(tokens[i-1], tokens[i], tokens[i+1], tokens[i+2]); !reason.IsZero() {
			return reason
		}
	}
	return locales.Text{}
}

func writes(keyword string) locales.Text { return locales.New("sql.writes").Code("Word", keyword) }

func checkToken(before, t, next, after token) locales.Text {
	called := next == token{symbol, "("}
	starts := func(prefix string) bool { return strings.HasPrefix(t.text, prefix) }
	switch {
	case t.kind != word && t.kind != quoted:
	case t.text == "U" && next == token{symbol, "&"} && after.kind == quoted:
		return locales.New("sql.unclear") // a name spelled in escapes
	case called && (slices.Contains(effects, t.text) || slices.ContainsFunc(effectPrefixes, starts) && !slices.ContainsFunc(harmlessPG, starts)):
		return locales.New("sql.effect").Code("Function", strings.ToLower(t.text))
	case t.kind == quoted, called && (t.text == "REPLACE" || t.text == "INSERT" || t.text == "TRUNCATE"):
	case slices.Contains(writeWords, t.text):
		return writes(t.text)
	case before == token{word, "FOR"} && (t.text == "SHARE" || t.text == "KEY"), before == token{word, "NEXT"} && t.text == "VALUE":
		return writes(before.text + " " + t.text)
	}
	return locales.Text{}
}

func readingPragma(tokens []token) bool {
	if len(tokens) > 2 && tokens[1] == (token{symbol, "."}) {
		tokens = tokens[2:]
	}
	return len(tokens) > 0 && (slices.Contains(describing, tokens[0].text) || len(tokens) == 1 && slices.Contains(reporting, tokens[0].text))
}
