package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"remora/approvals"
	"remora/approvals/sqltext"
	"remora/locales"
	"remora/tools"
	"remora/tools/data/database"
)

const (
	// A result of more rows than shownRows goes to the person as a file.
	shownRows    = 50
	mostShown    = 200
	usualRowCap  = 100_000
	largestBytes = 200 << 20
)

type queryInput struct {
	target
	SQL     string `json:"sql" min:"1"`
	MaxRows int    `json:"max_rows,omitempty" min:"1" max:"1000000"`
	SaveAs  string `json:"save_as,omitempty" jsonschema:"a .csv, .xlsx or .json path, or a name for a DataFrame in the kernel"`
}

func (s *service) queryTool() *tools.Tool {
	return tools.New(tools.Spec[queryInput]{
		Name: "query", Capability: capability, Unlocked: true,
		Description: "Run one SQL statement. A CSV or xlsx file is queried as SQLite, with a table for each sheet, or one named after the file; " +
			"the first is also called data. Large results are sent to the user as a file.",
		Assess: s.assessQuery,
		Run:    s.query,
	})
}

func (s *service) assessQuery(_ context.Context, env *tools.Env, in queryInput, a *tools.Assessment) error {
	a.Subjects, a.Preview, a.PreviewLanguage = []string{in.ID}, in.SQL, "sql"
	a.Reason = sqltext.Check(in.SQL, s.dialect(env, in.target))
	if a.Reason.IsZero() {
		a.Title, a.Reason, a.Repeatable = locales.New("sql.read_title").Code("Database", in.ID), locales.New("sql.reads"), true
		if in.SaveAs != "" {
			a.Risk, a.Reason = approvals.Low, locales.New("sql.saves").Code("Name", in.SaveAs)
			a.Stores = true
		}
		if identifier.MatchString(in.SaveAs) && unconfined(env) {
			a.Risk, a.Reason, a.Warnings = approvals.High, locales.New("exec.unconfined"), []locales.Text{locales.New("exec.not_sandboxed")}
		}
		return nil
	}
	a.Risk, a.AlwaysAsks = approvals.High, true
	a.Title, a.Warnings = locales.New("sql.write_title").Code("Database", in.ID), []locales.Text{locales.New("sql.no_undo")}
	if connection, named := s.connection(env, in.target); !named || !connection.Writable {
		a.Refusal = locales.New("sql.read_only").Code("Database", in.ID).Nest("Reason", a.Reason)
	}
	return nil
}

func (s *service) query(ctx context.Context, env *tools.Env, in queryInput) (tools.Result, error) {
	if connection, _ := s.connection(env, in.target); !sqltext.Check(in.SQL, s.dialect(env, in.target)).IsZero() {
		changed, err := connection.Source.Write(ctx, in.SQL)
		return tools.Textf("Done; %d rows were affected.", changed), err
	}
	if identifier.MatchString(in.SaveAs) {
		return s.toFrame(ctx, env, in)
	}
	scratch, err := env.Workspace.Scratch()
	if err != nil {
		return tools.Result{}, err
	}
	defer os.RemoveAll(scratch)
	out, err := newExport(scratch, cmp.Or(in.SaveAs, "result.xlsx"))
	if err != nil {
		return tools.Result{}, err
	}
	rows := &collector{shown: database.Table{Limit: shownRows}, export: out, limit: cmp.Or(in.MaxRows, usualRowCap), always: in.SaveAs != ""}
	if in.MaxRows > 0 && in.MaxRows <= mostShown {
		rows.shown.Limit = in.MaxRows
	}
	notes, err := s.read(ctx, env, in.target, in.SQL, rows)
	if err = errors.Join(err, out.close()); err != nil {
		return tools.Result{}, err
	}
	result := tools.Result{Outside: true}
	notes = append(notes, rows.notes()...)
	if full := in.spillRoom(env, rows); full != nil {
		notes = append(notes, fmt.Sprintf("Only %d are shown, and the rest were not saved. %v", len(rows.shown.Rows), full))
	} else if rows.exporting {
		saved, err := in.keep(ctx, env, out)
		if err != nil {
			return tools.Result{}, err
		}
		result.Files = []tools.File{{Path: saved}}
		notes = append(notes, fmt.Sprintf("%d are shown; all %d are in %s, which is sent to the user.", len(rows.shown.Rows), rows.count, saved))
	}
	result.Text = withNotes(fmt.Sprintf("%d rows\n%s", rows.count, markdown(rows.shown)), notes)
	return result, nil
}

func (s *service) toFrame(ctx context.Context, env *tools.Env, in queryInput) (tools.Result, error) {
	reply, notes, err := s.queryToFrame(ctx, env, in.target, in.SQL, in.SaveAs, cmp.Or(in.MaxRows, usualRowCap))
	text := fmt.Sprintf("The result is the DataFrame %s.\n%s%s", in.SaveAs, noteRestart(reply), plain(reply.Outputs))
	return tools.Result{Text: withNotes(text, notes), Outside: true}, err
}

// spillRoom checks the quota for an export that nobody asked for, since the gate lets a plain read pass.
func (in queryInput) spillRoom(env *tools.Env, rows *collector) error {
	if !rows.exporting || in.SaveAs != "" {
		return nil
	}
	return env.Workspace.Room(0)
}

// keep moves an export into the workspace. One that nobody asked for lies with the other long results, and is no change to undo.
func (in queryInput) keep(ctx context.Context, env *tools.Env, out *export) (saved string, err error) {
	if in.SaveAs != "" {
		err = env.Publish(ctx, func() (err error) {
			saved, err = env.Workspace.Adopt(out.path, in.SaveAs)
			return err
		})
		return saved, err
	}
	_, err = env.Workspace.Record(ctx, "", func() (err error) {
		saved, err = env.Workspace.Whole().Adopt(out.path, path.Join(".remora/results", env.Call+env.Workspace.Marks(), "result.xlsx"))
		return err
	})
	return saved, err
}
