package digests

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"

	"remora/features/digests/trending"
	"remora/internal/panics"
)

const (
	pagesAtOnce = 8
	// A post that is shorter than this says no more than a summary would.
	shortestPost = 200
	gistLength   = 200
)

// depth is how fully a story is told.
type depth struct {
	wish   string
	length int
}

var (
	briefly = depth{"one or two short sentences, under 45 words", 320}
	fully   = depth{"five to eight sentences", 1800}
)

// summary is a story as a model tells it.
type summary struct {
	headline, text, gist string
	// of is the discussion that gist is of.
	of trending.Thread
}

func (l Line) asSent() SentStory {
	story := SentStory{Title: l.Title, URL: l.URL, Thread: l.Discussion}
	if l.Whole || l.Video {
		story.Text = cmp.Or(l.Text, l.Title)
	}
	return story
}

// summariseAll leaves a story that cannot be read or summarised as it is.
func (e *editor) summariseAll(ctx context.Context, lines []Line, lang string, retitle bool) {
	var wg sync.WaitGroup
	for i := range lines {
		wg.Go(func() {
			_ = panics.Catch(func() error {
				line := &lines[i]
				told := e.tell(ctx, line.asSent(), lang, briefly)
				if line.Summary, line.Gist = told.text, told.gist; retitle {
					line.Headline = told.headline
				}
				return nil
			})
		})
	}
	wg.Wait()
}

// tell returns what can be had of a story's summary. With no model that is the article's own opening.
func (e *editor) tell(ctx context.Context, story SentStory, lang string, d depth) summary {
	if !e.hasModel() {
		article, _ := e.article(ctx, story)
		return summary{text: trending.Opening(strings.ReplaceAll(article.Text, "\n", " "), d.length)}
	}
	// A shared summary rests only on what its key names, so that no chat's feed can put words into another's digest.
	key := keyOf(lang, d.wish, story.URL)
	if story.Text != "" {
		key = keyOf(lang, d.wish, story.Title, story.Text)
	}
	told, _ := e.summaries.get(ctx, key, func() (summary, error) {
		article, err := e.article(ctx, story)
		if err != nil {
			return summary{}, err
		}
		return e.write(ctx, article, story.Thread, lang, d)
	})
	// The article may have come first from a source with no discussion of it.
	if told.of != story.Thread {
		told.gist = ""
		if story.Thread.ID != "" && (told.text != "" || story.Text != "") {
			talk, _ := e.summaries.get(ctx, keyOf(lang, story.Thread.Site, story.Thread.ID), func() (summary, error) {
				return e.write(ctx, trending.Article{}, story.Thread, lang, d)
			})
			told.gist = talk.gist
		}
	}
	return told
}

var errNothingToTell = errors.New("there is nothing to summarise")

func (e *editor) article(ctx context.Context, story SentStory) (trending.Article, error) {
	switch {
	case len(story.Text) >= shortestPost:
		return trending.Article{Title: story.Title, Text: story.Text}, nil
	case story.Text != "" || story.URL == "":
		return trending.Article{}, errNothingToTell
	}
	return e.articles.get(ctx, story.URL, func() (trending.Article, error) {
		err := e.checkRules(ctx, e.chat, e.settings, e.run.Starter, e.job, trending.Source{Site: trending.Feed, Query: story.URL})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return trending.Article{}, errors.Join(errOwn, err)
		}
		if err := e.reading.Acquire(ctx, 1); err != nil {
			return trending.Article{}, err
		}
		defer e.reading.Release(1)
		return e.sources.Article(ctx, story.URL)
	})
}

var labelled = regexp.MustCompile(`(?im)^[\s*#-]*(title|summary|discussion)[\s*]*[:：][ *]*`)

// write has a model tell of an article, its discussion, or both.
func (e *editor) write(ctx context.Context, article trending.Article, thread trending.Thread, lang string, d depth) (summary, error) {
	var form, text string
	unlabelled := "discussion"
	if article.Text != "" {
		form = "\nTitle: the article's title, translated if need be\nSummary: what it says, in " + d.wish
		text, unlabelled = article.Title+"\n\n"+article.Text, "summary"
	}
	comments, _ := e.sources.Comments(ctx, thread)
	if len(comments) > 0 {
		form += "\nDiscussion: the gist of the comments, in one short sentence"
		text += "\n\nComments:\n- " + strings.Join(comments, "\n- ")
	}
	if text == "" {
		return summary{}, errNothingToTell
	}
	reply, err := e.ask(ctx, "Write plain text for a news digest, in the language with the code "+lang+". Use only what you are given."+untrusted+
		" If it is only a notice about cookies, a login or an error, answer NONE. Otherwise answer in these lines, with their labels in English:"+form, strings.TrimSpace(text))
	if err != nil || strings.Trim(reply, " \n.*") == "NONE" {
		return summary{}, err
	}
	reply = relabel(reply, form)
	pieces := labelled.Split(reply, -1)
	parts := map[string]string{unlabelled: pieces[0]}
	for i, label := range labelled.FindAllStringSubmatch(reply, -1) {
		parts[strings.ToLower(label[1])] = pieces[i+1]
	}
	told := summary{headline: tidy(parts["title"], 2*lineRoom), text: tidy(parts["summary"], d.length), of: thread}
	if len(comments) > 0 {
		told.gist = tidy(parts["discussion"], gistLength)
	}
	return told, nil
}

var anyLabel = regexp.MustCompile(`(?m)^[ *#-]*[\pL\p{Cf}]{1,20}[ *]*[:：][ *]*`)

// relabel puts a form's labels back in a reply that has translated them.
func relabel(reply, form string) string {
	labels := anyLabel.FindAllString(form, -1)
	if labelled.MatchString(reply) || len(anyLabel.FindAllString(reply, -1)) != len(labels) {
		return reply
	}
	return anyLabel.ReplaceAllStringFunc(reply, func(string) (label string) {
		label, labels = labels[0], labels[1:]
		return label
	})
}
