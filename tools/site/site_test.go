package site_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/rig"
	_ "remora/tools/site"
)

type report struct {
	Pages, Written, Skipped, Notes []string
	TodoMarkers                    int `json:"todo_markers"`
	Complete                       bool
}

func call[T any](t *testing.T, r *rig.Rig, tool string, args any) (result T) {
	t.Helper()
	out := r.Tool(tool, args)
	_, body, _ := strings.Cut(out.Text, "\n{")
	if err := json.Unmarshal([]byte("{"+body), &result); out.Failed || err != nil {
		t.Fatalf("%s: %s", tool, out.Text)
	}
	return result
}

func build(t *testing.T, r *rig.Rig, args string) report {
	t.Helper()
	return call[report](t, r, "scaffold_site", args)
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %s", part, text)
		}
	}
}

func TestFieldsDecideTheType(t *testing.T) {
	r := rig.New(t)
	for kind, section := range map[string]string{
		"hero": `{"headline":"X1","cta":"Go"}`, "features": `{"items":["X1"]}`, "stats": `{"items":[{"value":3,"label":"X1"}]}`,
		"steps": `{"steps":["X1"]}`, "catalog": `{"title":"X1","items":[{"name":"a","price":1}]}`, "gallery": `{"images":[{"caption":"X1"}]}`,
		"testimonials": `{"items":[{"quote":"X1"}]}`, "pricing": `{"plans":[{"name":"X1","price":1}]}`, "faq": `{"items":[{"q":"a","a":"X1"}]}`,
		"cta": `"hero",{"text":"X1","button_text":"Go"}`, "about": `"X1"`, "team": `{"items":[{"name":"X1","role":"b"}]}`, "contact": `{"phone":"X1"}`,
		"cart": `{"cart":{"title":"X1"}}`, "dashboard": `{"rows":[{"a":"X1"}]}`, "html": `{"html":"<b>X1</b>"}`,
	} {
		got := build(t, r, `{"name":"s","pages":[{"title":"Home","sections":[`+section+`]}]}`)
		holds(t, r.Read("s/index.html"), `class="section `+kind, "X1")
		if !got.Complete {
			t.Errorf("%s: %+v", kind, got)
		}
	}
}

func TestTitlesAloneInEachLanguage(t *testing.T) {
	r := rig.New(t)
	for lang, titles := range map[string][3]string{
		"en": {"Home", "Our Shop", "The classic"}, "es": {"Inicio", "Tienda", "El clásico"}, "fa": {"خانه", "فروشگاه", "کلاسیک"},
		"ru": {"Главная", "Каталог", "Классика"}, "zh": {"首页", "商店", "经典款"},
	} {
		got := build(t, r, fmt.Sprintf(`{"name":%q,"lang":%[1]q,"pages":[%q,{"title":%q,"slug":"x"},"Pricing","Team","Reviews","Gallery","Dashboard","About","Contact","Cart"]}`, lang, titles[0], titles[1]))
		holds(t, r.Read(lang+"/data/x.catalog.js"), titles[2])
		if got.Complete || got.TodoMarkers != 16 || len(got.Notes) != 1 {
			t.Errorf("%s: %+v", lang, got)
		}
	}
	holds(t, r.Read("fa/index.html"), `lang="fa" dir="rtl"`)
}

func TestPricesAsPeopleWriteThem(t *testing.T) {
	r := rig.New(t)
	for _, c := range [][3]string{{"en", "$1,200.50", "1200.5,"}, {"en", "1.250", "1.25,"}, {"es", "1.250 €", "1250,"}, {"ru", "1 200,50 ₽", "1200.5,"}, {"fa", "۱۲۰٬۰۰۰ تومان", "120000,"}} {
		build(t, r, fmt.Sprintf(`{"name":"s","lang":%q,"pages":[{"title":"Home","products":[{"name":"a","price":%q,"text":"b"}]}]}`, c[0], c[1]))
		holds(t, r.Read("s/data/index.catalog.js"), `"price": `+c[2])
	}
}

func TestALaterCallReplacesOnlyItsPagesAndLosesNoEdit(t *testing.T) {
	r := rig.New(t)
	build(t, r, `{"name":"s","tagline":"Kept","accent":"#123456","pages":["Home","Shop","About"]}`)
	got := build(t, r, `{"name":"s","pages":[{"title":"Shop","sections":["Closed"]},"Contact"]}`)
	if fmt.Sprint(got.Pages, got.Written) != "[s/index.html s/shop.html s/about.html s/contact.html] [s/contact.html s/contact.js s/data/site.js s/shop.html s/shop.js]" {
		t.Errorf("%+v", got)
	}
	holds(t, r.Read("s/data/site.js"), "Kept")
	if _, err := os.Stat(filepath.Join(r.Workspace().Dir(), "s/data/shop.catalog.js")); err == nil {
		t.Error("the old catalogue is still there")
	}
	build(t, r, `{"name":"s","pages":["Shop"]}`)
	holds(t, r.Read("s/shop.html"), "Closed")
	r.Write("s/about.html", "mine")
	r.Write("s/style.css", r.Read("s/style.css")+"/* mine */")
	const again = `{"name":"s","accent":"#654321","pages":[{"title":"About","sections":["New"]}]`
	got = build(t, r, again+"}")
	if !slices.Equal(got.Skipped, []string{"s/about.html"}) || r.Read("s/about.html") != "mine" {
		t.Errorf("%+v", got)
	}
	build(t, r, again+`,"overwrite":true}`)
	holds(t, r.Read("s/about.html")+r.Read("s/style.css"), "<p>New</p>", "/* mine */", "--accent: #654321;")
}

func TestBadInputWritesNothing(t *testing.T) {
	r := rig.New(t)
	for args, want := range map[string]string{
		`"pages":["a"],"accent":"red;}body{display:none"`: "accent must be", `"pages":["a"],"lang":"\"><b>"`: "lang must be",
		`"pages":["a"],"dir":"../out"`: "outside", `"pages":["a b","A-B"]`: "two pages", `"pages":[{}]`: "no title",
	} {
		out := r.Tool("scaffold_site", `{"name":"s",`+args+`}`)
		if left, _ := os.ReadDir(r.Workspace().Dir()); !out.Failed || !strings.Contains(out.Text, want) || len(left) > 0 {
			t.Errorf("%s: %s; left %v", args, out.Text, left)
		}
	}
}
