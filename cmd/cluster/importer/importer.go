// Package importer moves a single bot's data folder into a cluster.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	"remora/internal/datadir"
	"remora/store"
	"remora/store/boltdb"
	"remora/store/postgres"
	"remora/tools/artifacts/storage"
)

// Target is a cluster's storage.
type Target struct {
	DB *postgres.DB
	// Data is the shared data folder. It may be the source itself, whose files then stay where they are.
	Data string
	// Bucket, if it is named, takes the artifacts.
	Bucket storage.S3
}

// Report counts what was imported and found the same.
type Report struct {
	Contents
	Records, Due, Files, Artifacts int
}

// Run imports the data folder at source, which it only reads, and verifies the
// result. If it is interrupted, the same call finishes the work.
func Run(ctx context.Context, source string, to Target) (report Report, err error) {
	if source, err = filepath.Abs(source); err != nil {
		return report, err
	}
	// Holding it open also keeps a bot from starting on it meanwhile.
	db, err := boltdb.OpenToRead(filepath.Join(source, datadir.Database))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return report, fmt.Errorf("%s is not a data folder: it has no %s", source, datadir.Database)
	case errors.Is(err, boltdb.ErrInUse):
		return report, fmt.Errorf("%s is in use: stop the bot first", source)
	case err != nil:
		return report, err
	}
	defer db.Close()
	want, err := count(ctx, db)
	if err != nil {
		return report, err
	}
	files, err := newMirror(source, to)
	if err != nil {
		return report, err
	}
	if err := claim(ctx, source, to.DB, files); err != nil {
		return report, err
	}
	records := transfer{from: db, to: to.DB, data: to.Data}
	steps := []func() error{
		func() error { return files.copy(ctx, ".") },
		func() error { return records.copy(ctx) },
		func() (err error) { report.Artifacts, err = uploadArtifacts(ctx, source, to); return err },
		func() (err error) { report.Files, err = files.verify(ctx, "."); return err },
		func() (err error) { report.Records, report.Due, err = records.verify(ctx); return err },
		func() (err error) {
			if report.Contents, err = count(ctx, to.DB); err == nil && !reflect.DeepEqual(report.Contents, want) {
				err = fmt.Errorf("the source has %+v, and the cluster %+v", want, report.Contents)
			}
			return err
		},
		func() error { return mark(ctx, to.DB, nil) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return report, fmt.Errorf("the import did not finish, and can be run again: %w", err)
		}
	}
	return report, files.release()
}

// markKey is a global record that holds the source's path until the import is verified.
const markKey = "importing"

func mark(ctx context.Context, db store.Backend, source []byte) error {
	return db.Update(ctx, store.Global, func(kv store.KV) error {
		if source == nil {
			return kv.Delete(markKey)
		}
		return kv.Put(markKey, source)
	})
}

func marked(ctx context.Context, db store.Backend) (source string, err error) {
	err = db.View(ctx, store.Global, func(kv store.KV) error {
		raw, err := kv.Get(markKey)
		source = string(raw)
		return err
	})
	return source, err
}

// CheckFinished fails if the database holds part of an import, on which no bot may run.
func CheckFinished(ctx context.Context, db store.Backend) error {
	source, err := marked(ctx, db)
	if source != "" {
		return fmt.Errorf("an import has not finished: wait for it, or run `remora-cluster import %s` again", source)
	}
	return err
}

// claim takes a target that is empty, or that an earlier import of the same source left.
func claim(ctx context.Context, source string, db *postgres.DB, files *mirror) error {
	if shared, err := db.Shared(ctx); err != nil {
		return err
	} else if shared {
		return errors.New("another Remora is connected to the database: stop the cluster first")
	}
	switch earlier, err := marked(ctx, db); {
	case err != nil:
		return err
	case earlier == "":
		if err := checkUnused(ctx, db); err != nil {
			return err
		}
	case earlier != source:
		return fmt.Errorf("the database holds part of an import of %s: finish that, or use an empty database", earlier)
	}
	if err := files.claim(); err != nil {
		return err
	}
	return mark(ctx, db, []byte(source))
}

// checkUnused accepts a cluster that has started, as long as nobody has written to it.
func checkUnused(ctx context.Context, db store.Backend) error {
	records, err := store.Open(ctx, db)
	if err != nil {
		return err
	}
	chats, err := records.Chats(ctx)
	if err != nil {
		return err
	}
	return records.View(ctx, store.Global, func(tx *store.Tx) error {
		if len(chats) > 0 || len(store.People.All(tx)) > 0 {
			return errors.New("the database is not empty: REMORA_DATABASE_URL must name one that no bot has used")
		}
		return nil
	})
}

// Contents are what people would miss.
type Contents struct {
	Chats, Approvals int
	// Rows counts the records of each table that is declared as Counted.
	Rows map[string]int
}

func count(ctx context.Context, db store.Backend) (c Contents, err error) {
	records, err := store.Open(ctx, db)
	if err != nil {
		return c, err
	}
	chats, err := records.Chats(ctx)
	c = Contents{Chats: len(chats), Rows: map[string]int{}}
	counted := slices.DeleteFunc(store.Tables(), func(table store.Declared) bool { return table.Counted == "" })
	for _, table := range counted {
		c.Rows[table.Counted] = 0
	}
	for i := 0; err == nil && i < len(chats); i++ {
		err = records.View(ctx, chats[i], func(tx *store.Tx) error {
			for _, table := range counted {
				c.Rows[table.Counted] += table.Count(tx)
			}
			for _, row := range store.Conversations.All(tx) {
				c.Approvals += openApprovals(row.Value.Run)
			}
			return ctx.Err()
		})
	}
	return c, err
}

func openApprovals(run *store.Run) (n int) {
	for i := 0; run != nil && i < len(run.Calls); i++ {
		if run.Calls[i].State == store.CallAsking {
			n++
		}
	}
	return n
}
