package office

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
	"remora/tools/office/internal/pdfedit"
	"remora/tools/office/pdf"
)

type pdfEditInput struct {
	Inputs    []string `json:"inputs" min:"1" max:"100" jsonschema:"one, or several to merge"`
	Operation string   `json:"operation" enum:"merge,extract,rotate,compress,to_pictures"`
	Pages     pageList `json:"pages,omitempty" types:"string,integer,array" items:"integer" jsonschema:"such as 1-3,7 or 10-, in the order wanted; default: all"`
	Angle     int      `json:"angle,omitempty" default:"90" min:"-270" max:"270" jsonschema:"clockwise"`
	Output    string   `json:"output,omitempty"`
}

func init() {
	tools.Register(tools.Spec[pdfEditInput]{
		Name: "pdf_edit", Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true, Programs: []string{"qpdf", "mutool", "pdftoppm", "vips"},
		Description: "Merge PDFs, or extract (also to drop or reorder), rotate, compress or make pictures of one's pages. The original stays.",
		Assess:      func(_ context.Context, _ *tools.Env, in pdfEditInput, _ *tools.Assessment) error { return in.check() },
		Run:         editPDF,
	})
}

func (in pdfEditInput) check() error {
	switch merges := in.Operation == "merge"; {
	case merges && len(in.Inputs) < 2:
		return errors.New("merge takes two or more inputs")
	case !merges && len(in.Inputs) > 1:
		return fmt.Errorf("%s takes one input; call it for each, or merge them first", in.Operation)
	case in.Pages != "" && (merges || in.Operation == "compress"):
		return fmt.Errorf("%s takes whole files; extract the pages first", in.Operation)
	case in.Pages == "" && in.Operation == "extract":
		return errors.New("give the pages to extract")
	case in.Angle%90 != 0:
		return errors.New("the angle must be 90, 180 or 270")
	}
	return nil
}

// output returns the result's path, by default "<input>.<operation>.pdf".
func (in pdfEditInput) output(env *tools.Env, input string) (string, error) {
	const longestStem = 150 // bytes; edits of edits keep adding to it
	stem := strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))
	name := strings.ToValidUTF8(stem[:min(len(stem), longestStem)], "")
	if in.Operation != "to_pictures" {
		name += "." + in.Operation
	}
	switch {
	case in.Output == "":
		return filepath.Join(filepath.Dir(input), name+".pdf"), nil
	case in.Output == "." || strings.HasSuffix(in.Output, "/"):
		return env.Workspace.Resolve(filepath.Join(in.Output, name+".pdf"))
	case in.Operation == "to_pictures":
		return env.Workspace.Resolve(in.Output)
	}
	return outputPath(env, in.Output, ".pdf")
}

func editPDF(ctx context.Context, env *tools.Env, in pdfEditInput) (tools.Result, error) {
	desk, err := pdfedit.NewDesk(env)
	if err != nil {
		return tools.Result{}, err
	}
	defer desk.Close()
	inputs := make([]pdfedit.PDF, len(in.Inputs))
	for i, name := range in.Inputs {
		if inputs[i], err = desk.Open(ctx, name); err != nil {
			return tools.Result{}, err
		}
	}
	first := inputs[0]
	path, err := in.output(env, first.Name)
	if err != nil {
		return tools.Result{}, err
	}
	pages, err := pdf.PageNumbers(string(in.Pages), first.Pages)
	if err != nil {
		return tools.Result{}, locales.New("pdf.no_pages").File("Name", first.Name).Code("Pages", string(in.Pages)).With("Last", strconv.Itoa(first.Pages))
	}
	var made pdfedit.Made
	var notes []locales.Text
	switch in.Operation {
	case "merge":
		made, err = desk.Merge(ctx, inputs)
	case "extract":
		made, err = desk.Extract(ctx, first, pages)
	case "rotate":
		made, err = desk.Rotate(ctx, first, pages, in.Angle)
	case "compress":
		made, err = desk.Compress(ctx, first)
		if err == nil && made.Size > first.Size*97/100 {
			return withNotes(env, tools.Result{}, locales.New("pdf.small_already").File("Name", first.Name).Size("Size", uint64(first.Size))), nil
		}
		notes = append(notes, locales.New("pdf.compressed").Size("Before", uint64(first.Size)).Size("After", uint64(made.Size)))
	default:
		return publishPictures(ctx, env, desk, first, pages, path)
	}
	if err != nil {
		return tools.Result{}, err
	}
	result, err := publishPDF(ctx, env, made, path)
	for i, input := range inputs {
		result.Consumed = append(result.Consumed, input.Name)
		if input.Bookmarks && (i > 0 || in.Operation == "extract") {
			notes = append(notes, locales.New("pdf.bookmarks_lost").Code("Name", filepath.Base(input.Name)))
		}
		if input.Signed {
			notes = append(notes, locales.New("pdf.signature_lost").Code("Name", filepath.Base(input.Name)))
		}
	}
	return withNotes(env, result, notes...), err
}

// withNotes tells the model, or whoever pressed a button.
func withNotes(env *tools.Env, result tools.Result, notes ...locales.Text) tools.Result {
	for _, note := range notes {
		result.Text = strings.TrimSpace(result.Text + "\n" + note.Error())
		result.Say = strings.TrimSpace(result.Say + "\n" + note.Markdown(env.Settings.Language))
	}
	return result
}

func describePDF(made pdfedit.Made, path string) tools.Result {
	text := fmt.Sprintf("Wrote %s (%s, pages: %d).", path, locales.Size(uint64(made.Size)).Error(), made.Pages)
	return tools.Result{Text: text, Files: []tools.File{{Path: path, AsDocument: true}}}
}

// publishPDF moves a PDF into the workspace, beside any file that has its name.
func publishPDF(ctx context.Context, env *tools.Env, made pdfedit.Made, path string) (tools.Result, error) {
	err := env.Publish(ctx, func() (err error) {
		path, err = env.Workspace.Adopt(made.Path, path)
		return err
	})
	return describePDF(made, path), err
}

// publishPictures names each after path and its page.
func publishPictures(ctx context.Context, env *tools.Env, desk *pdfedit.Desk, input pdfedit.PDF, pages []int, path string) (result tools.Result, err error) {
	pictures, err := desk.Pictures(ctx, input, pages)
	if err != nil {
		return result, err
	}
	var names []string
	stem, width := strings.TrimSuffix(path, filepath.Ext(path)), len(strconv.Itoa(slices.Max(pages)))
	err = env.Publish(ctx, func() error {
		for i, picture := range pictures {
			name, err := env.Workspace.Adopt(picture.Path, fmt.Sprintf("%s.page%0*d.jpg", stem, width, pages[i]))
			if err != nil {
				return err
			}
			names, result.Files = append(names, name), append(result.Files, tools.File{Path: name, Sample: true})
		}
		return nil
	})
	result.Text = "Made " + strings.Join(names, ", ") + "."
	return result, err
}
