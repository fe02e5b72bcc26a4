package trending

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"remora/locales"
)

func hackerNews(ctx context.Context, s *Sources, _ Query) ([]Story, error) {
	var ids []int64
	if err := s.getJSON(ctx, s.settings.HackerNews, "/v0/topstories.json", &ids); err != nil {
		return nil, err
	}
	ids = ids[:min(len(ids), Depth)]
	stories, errs := make([]Story, len(ids)), make([]error, len(ids))
	var wg sync.WaitGroup
	for i, id := range ids {
		wg.Go(func() {
			var item struct {
				Title, URL, Type string
				Score            count
				Dead, Deleted    bool
			}
			errs[i] = s.getJSON(ctx, s.settings.HackerNews, fmt.Sprintf("/v0/item/%d.json", id), &item)
			if item.Dead || item.Deleted || item.Type == "job" {
				return
			}
			thread := fmt.Sprint("https://news.ycombinator.com/item?id=", id)
			stories[i] = Story{ID: thread, Title: html.UnescapeString(item.Title), URL: cmp.Or(item.URL, thread), Figure: int64(item.Score), Unit: Points}
		})
	}
	wg.Wait()
	if slices.Contains(errs, nil) {
		return stories, nil
	}
	return nil, cmp.Or(errs...)
}

// GitHub has no chart, so this is the past week's new repositories by stars.
func github(ctx context.Context, s *Sources, q Query) ([]Story, error) {
	search := strings.TrimSpace(q.Query + " created:>" + time.Now().UTC().AddDate(0, 0, -7).Format(time.DateOnly))
	var reply struct {
		Items []struct {
			Name        string `json:"full_name"`
			URL         string `json:"html_url"`
			Description string
			Stars       count `json:"stargazers_count"`
		}
	}
	query := url.Values{"q": {search}, "sort": {"stars"}, "per_page": {fmt.Sprint(Depth)}}
	err := s.getJSON(ctx, s.settings.GitHub, "/search/repositories?"+query.Encode(), &reply)
	var stories []Story
	for _, repo := range reply.Items {
		stories = append(stories, Story{Title: repo.Name, Note: repo.Description, URL: repo.URL, Figure: int64(repo.Stars), Unit: Stars})
	}
	return stories, err
}

func bluesky(ctx context.Context, s *Sources, _ Query) ([]Story, error) {
	var reply struct {
		Trends []struct {
			Topic, DisplayName, Link, Status string
			PostCount                        count
		}
	}
	err := s.getJSON(ctx, s.settings.Bluesky, "/xrpc/app.bsky.unspecced.getTrends?limit=25", &reply)
	var stories []Story
	for _, t := range reply.Trends {
		if strings.HasPrefix(t.Link, "/") {
			t.Link = "https://bsky.app" + t.Link
		}
		stories = append(stories, Story{ID: t.Topic, Title: cmp.Or(t.DisplayName, t.Topic), URL: t.Link, Figure: int64(t.PostCount), Unit: Posts, Hot: t.Status == "hot"})
	}
	return stories, err
}

// mastodon mixes the most shared links with the most used tags; a server may offer only one kind.
func mastodon(ctx context.Context, s *Sources, _ Query) ([]Story, error) {
	var stories []Story
	var failure error
	for _, kind := range []string{"links", "tags"} {
		var trends []struct {
			Name, Title, URL string
			History          []struct{ Accounts count }
		}
		failure = cmp.Or(failure, s.getJSON(ctx, s.settings.Mastodon, "/api/v1/trends/"+kind+"?limit=20", &trends))
		for _, t := range trends {
			story := Story{Title: t.Title, URL: t.URL, Unit: People}
			if t.Name != "" {
				story.Title = "#" + t.Name
			}
			// Today has only begun, so yesterday counts too.
			for _, day := range t.History[:min(len(t.History), 2)] {
				story.Figure += int64(day.Accounts)
			}
			stories = append(stories, story)
		}
	}
	if len(stories) == 0 {
		return nil, failure
	}
	return byFigure(stories), nil
}

// xPlaces maps countries to X's place ids. Any other gets the world's trends.
var xPlaces = map[string]int{
	"AE": 23424738, "AR": 23424747, "AU": 23424748, "BR": 23424768, "CA": 23424775, "DE": 23424829, "ES": 23424950,
	"FR": 23424819, "GB": 23424975, "ID": 23424846, "IN": 23424848, "IT": 23424853, "JP": 23424856, "KR": 23424868,
	"MX": 23424900, "NG": 23424908, "NL": 23424909, "PL": 23424923, "RU": 23424936, "SA": 23424938, "SE": 23424954,
	"TR": 23424969, "UA": 23424976, "US": 23424977, "ZA": 23424942,
}

func xTrends(ctx context.Context, s *Sources, q Query) ([]Story, error) {
	if s.settings.XKey == "" {
		return nil, locales.New("trending.no_key").Code("Key", "X_BEARER_TOKEN")
	}
	var reply struct {
		Data []struct {
			Name  string `json:"trend_name"`
			Posts count  `json:"tweet_count"`
		}
	}
	path := fmt.Sprint("/2/trends/by/woeid/", cmp.Or(xPlaces[q.Region], 1))
	err := s.getJSON(ctx, s.settings.X, path, &reply, "Authorization", "Bearer "+s.settings.XKey)
	var stories []Story
	for _, t := range reply.Data {
		stories = append(stories, Story{Title: t.Name, URL: "https://x.com/search?q=" + url.QueryEscape(t.Name), Figure: int64(t.Posts), Unit: Posts})
	}
	return stories, err
}
