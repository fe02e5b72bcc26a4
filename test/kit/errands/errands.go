// Package errands is the mix of requests that the soak and the cluster's storm make:
// what a person sends, what the model calls, and what must come of it.
package errands

import (
	"regexp"
	"strings"

	"remora/test/kit/modeltest"
)

// Errand is a kind of request. In its texts, NAME stands for the name of one request, such as encode7x12.
type Errand struct {
	Kind string
	// Upload is the extension of a file that the person sends, named after the request.
	Upload string
	// Tap is the button that they press for that file. They then say nothing, and the model has no part.
	Tap string
	// Steps are the model's calls, one after another.
	Steps []Step
	// Files is how many files with the request's name it leaves among the attachments.
	Files int
	// Delivery matches the text, or the file's name, of the one message that must come besides the answer.
	Delivery string
	// Slow means that the delivery may take a minute.
	Slow bool
}

// Step is a call. In Args, SITE is the address of the stand-in for websites.
type Step struct {
	Tool, Args string
	// Success matches its result.
	Success string
}

// StopWatching is the button under a watch's news.
const StopWatching = "Stop watching"

// Features has an errand for each kind of work that needs no program but ffmpeg and libvips.
var Features = []Errand{
	{Kind: "encode", Upload: ".mp4", Files: 2, Delivery: `^NAME\b.*\.mp4$`, Steps: []Step{
		{"media_edit", `{"input":"attachments/NAME.mp4","operation":"trim","start":"0.3","end":"1"}`, "Made "},
	}},
	{Kind: "picture", Upload: ".png", Files: 2, Delivery: `^NAME\b.*\.png$`, Steps: []Step{
		{"image_edit", `{"input":"attachments/NAME.png","steps":[{"operation":"rotate","rotate":90},{"operation":"grayscale"}]}`, "Made "},
	}},
	{Kind: "gif", Upload: ".mp4", Tap: "GIF", Files: 2, Delivery: `^NAME\b.*\.(gif|mp4)$`},
	{Kind: "enhance", Upload: ".png", Tap: "Enhance", Files: 2, Delivery: `^NAME\b.*\.png$`},
	{Kind: "reminder", Delivery: `^⏰ NAME\s*($|🕓 Late)`, Steps: []Step{
		{"schedule_create", `{"text":"NAME","in":"2s"}`, "Scheduled:"},
	}},
	// Had the word rule let the gossip in, it would be the first story.
	{Kind: "digest", Delivery: `(?m)^1\. .*Tides of NAME\b`, Steps: []Step{
		{"schedule_create", `{"digest":{"sources":[{"platform":"rss","query":"SITE/feed/NAME"}],"exclude":["gossip"]},"in":"2s"}`, "Scheduled:"},
	}},
	{Kind: "watch", Slow: true, Delivery: `(?s)^🔔 .*NAME\b.*It no longer says`, Steps: []Step{
		{"schedule_create", `{"watch":{"url":"SITE/shop/NAME","gone":["sold out"]},"cron":"* * * * *"}`, "Scheduled:"},
	}},
	{Kind: "recall", Steps: []Step{
		{"remember", `{"note":"NAME opens the shed"}`, "Saved"},
		{"recall", `{"query":"NAME"}`, "NAME opens the shed"},
	}},
	{Kind: "document", Files: 1, Delivery: `^NAME\.docx$`, Steps: []Step{
		{"write_docx", `{"path":"attachments/NAME.docx","markdown":"# Minutes\n\nWe agreed on NAME."}`, "Wrote "},
		{"read_docx", `{"path":"attachments/NAME.docx"}`, "agreed on NAME"},
	}},
}

func matches(pattern, name, text string) bool {
	return regexp.MustCompile(strings.ReplaceAll(pattern, "NAME", name)).MatchString(text)
}

// IsDelivery reports whether a message's text, or its file's name, is what a request was to bring.
func (e Errand) IsDelivery(name, text, file string) bool {
	return e.Delivery != "" && (matches(e.Delivery, name, text) || matches(e.Delivery, name, file))
}

// Ask comes before a request's name, and so tells it from those in recalled notes and in news.
const Ask = "please do "

var asked = regexp.MustCompile(Ask + `(\w+)`)

// Progress returns the newest request's name, if any, and the results since. A digest's note may have come after it.
func Progress(req modeltest.Request) (name string, results []string) {
	for _, msg := range req.Messages {
		if named := asked.FindAllStringSubmatch(msg.Text(), -1); named != nil {
			name, results = named[len(named)-1][1], nil
			continue
		}
		for _, result := range msg.Results {
			results = append(results, result.Text)
		}
	}
	return name, results
}

// Next returns the model's next call for a request. With none left to make, ok says whether all succeeded.
func (p *Props) Next(e Errand, name string, results []string) (call *modeltest.Reply, ok bool) {
	made := min(len(results), len(e.Steps))
	if made > 0 && (!matches(e.Steps[made-1].Success, name, results[made-1]) || strings.Contains(results[made-1], "was not sent")) {
		return nil, false
	}
	if made == len(e.Steps) {
		p.inStock.Store(name, true)
		return nil, true
	}
	args := strings.NewReplacer("NAME", name, "SITE", p.site).Replace(e.Steps[made].Args)
	return new(modeltest.Call(e.Steps[made].Tool, args)), true
}
