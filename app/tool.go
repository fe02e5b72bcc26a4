package app

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"remora/features/api"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/gate"
)

func listTools(_ context.Context, args []string, _ Options) error {
	flags := flag.NewFlagSet("tools", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print an array with each tool's schema")
	if _, err := parse(flags, args); err != nil {
		return err
	}
	list := api.ViewTools(unconfigured().Catalog.Tools())
	if *asJSON {
		return printJSON(list)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, t := range list {
		summary, _, _ := strings.Cut(t.Description, ". ")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.Name, t.Capability, t.Risk, chat.Clip(summary, 80))
	}
	return table.Flush()
}

func printJSON(value any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

func runTool(ctx context.Context, args []string, _ Options) error {
	flags := flag.NewFlagSet("tool", flag.ContinueOnError)
	folder := flags.String("workspace", ".", "the `folder` that the tool works in")
	arguments := flags.String("args", "{}", "the tool's arguments, as a `JSON` object")
	explain := flags.Bool("explain", false, "run nothing; print the call's risk and the reason")
	rest, err := parse(flags, args, "a tool's name")
	if err != nil {
		return err
	}
	b, err := offline(ctx, *folder)
	if err != nil {
		return err
	}
	defer b.Close()
	call := transcript.Call{Name: rest[0], Args: *arguments}
	if *explain {
		return explainCall(b.Gate.JudgeAsOperator(ctx, operatorChat, call))
	}
	out := b.Gate.RunAsOperator(ctx, operatorChat, call)
	fmt.Println(strings.TrimSuffix(out.Text, "\n"))
	if out.Failed {
		return errReported
	}
	return nil
}

func explainCall(v gate.Verdict) error {
	if v.Digest == "" {
		return v.Err
	}
	reason := v.Reason
	if reason.IsZero() {
		reason = locales.New("risk.usual").Code("Tool", v.Tool.Name)
	}
	return printJSON(struct {
		Risk   string `json:"risk"`
		Reason string `json:"reason"`
	}{v.Risk.String(), reason.Plain(locales.English)})
}
