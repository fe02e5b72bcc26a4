package downloads

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"remora/approvals"
	"remora/features/digests"
	"remora/features/digests/trending"
	"remora/locales"
	"remora/tools"
	"remora/tools/outside"
)

type trendingInput struct {
	Platform    string `json:"platform,omitempty" jsonschema:"one, or a comma list, of google (a country's trends), hackernews, github, bluesky, mastodon, rss, youtube, x, tiktok, instagram; by default the first five"`
	Region      string `json:"region,omitempty" jsonschema:"country code, such as DE; by default the chat's"`
	Count       int    `json:"count,omitempty" min:"1" max:"30" jsonschema:"stories a source"`
	Query       string `json:"query,omitempty" jsonschema:"a feed's URL, an @creator, or words to search for"`
	Download    bool   `json:"download,omitempty" jsonschema:"also send the top videos"`
	MaxDownload int    `json:"max_download,omitempty" default:"3" min:"1" max:"10"`
}

func init() {
	tools.Register(tools.Spec[trendingInput]{
		Name: "social_trending", Capability: "social", Risk: approvals.Low, Repeatable: true, Unlocked: true,
		Description: "What is trending now, with links and figures. Creators and searches on YouTube and TikTok need no key, and are ranked by views an hour.",
		Assess:      assessTrending,
		Run:         runTrending,
	})
}

func (in trendingInput) spec(env *tools.Env) (digests.Digest, error) {
	platforms := in.Platform
	if (platforms == "" || platforms == "all") && !strings.Contains(in.Query, "://") {
		platforms = "google,hackernews,github,bluesky,mastodon"
	}
	spec := digests.Digest{Region: in.Region}
	for platform := range strings.SplitSeq(platforms, ",") {
		spec.Sources = append(spec.Sources, trending.Source{Platform: platform, Query: in.Query})
	}
	return digests.Check(spec, env.Settings.Zone)
}

func assessTrending(ctx context.Context, env *tools.Env, in trendingInput, a *tools.Assessment) error {
	spec, err := in.spec(env)
	if err != nil {
		return err
	}
	if in.Download {
		if env.Scope.Find("social_download") == nil {
			return errors.New("downloads are not available here; call again without download")
		}
		a.Subjects, a.Stores = append(a.Subjects, "download"), true
	}
	for _, source := range spec.Sources {
		if source.Platform != "rss" {
			a.Subjects = append(a.Subjects, cmp.Or(source.Query, source.Platform))
			continue
		}
		feed, err := outside.Parse(source.Query)
		if err != nil {
			return err
		}
		if err := outside.Assess(ctx, env, a, feed, false); err != nil {
			return err
		}
	}
	return nil
}

func runTrending(ctx context.Context, env *tools.Env, in trendingInput) (tools.Result, error) {
	spec, err := in.spec(env)
	if err != nil {
		return tools.Result{}, err
	}
	charts, err := tools.Service[*trending.Sources](env.Services).Fetch(ctx, spec.Sources, spec.Region)
	if err != nil {
		return tools.Result{}, err
	}
	issue := digests.Snapshot(charts, cmp.Or(in.Count, max(5, 10/len(charts))))
	result := tools.Result{Text: issue.Plain(), Say: issue.Markdown(env.Settings.Language), Failed: !issue.Read, Outside: len(issue.Sections) > 0}
	if issue.Read && len(issue.Sections) == 0 {
		result.Text += locales.New("digest.no_match").Error()
	}
	if in.Download && len(issue.Sections) > 0 {
		attachVideos(ctx, env, issue.Videos(in.MaxDownload), &result)
	}
	return result, ctx.Err()
}

// attachVideos adds what it can fetch; the list is worth having without the rest.
func attachVideos(ctx context.Context, env *tools.Env, urls []string, result *tools.Result) {
	if len(urls) == 0 {
		result.Text += "None of these is a video, so nothing was downloaded.\n"
	}
	for _, url := range urls {
		got, err := runDownload(ctx, env, downloadInput{URL: url, MaxItems: 1}, progress{once: true})
		if err != nil {
			got.Text = err.Error()
		}
		result.Text += url + ": " + got.Text + "\n"
		result.Files = append(result.Files, got.Files...)
		if result.Commit == nil {
			result.Commit = got.Commit
		}
	}
}
