package office

import (
	"context"

	"remora/tools"
	"remora/tools/office/internal/pptx"
	"remora/tools/office/ooxml"
)

func init() {
	tools.Register(tools.Spec[pathInput]{
		Name: "read_pptx", Capability: capability, Repeatable: true,
		Description: "Read every slide of a PowerPoint deck, with its tables, charts' values and notes.",
		Run: tools.Whole(pathInput.path, func(ctx context.Context, env *tools.Env, in pathInput) (tools.Result, error) {
			return readPackage(env, in.Path, "pptx", func(pkg *ooxml.Package) (string, error) { return pptx.Read(ctx, pkg) })
		}),
	})
}
