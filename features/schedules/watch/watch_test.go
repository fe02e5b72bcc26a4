package watch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/internal/panics"
)

func TestNoiseIsNoChangeAndNewsIs(t *testing.T) {
	then := time.Date(2027, 1, 5, 23, 31, 7, 0, time.UTC)
	now := then.Add(30 * time.Minute)
	for _, c := range []struct {
		before, after string
		news          bool
	}{
		{"It is 23:31:07", "It is 00:01:07", false},
		{"Berlin 00:31", "Berlin 01:01", false},
		{"Tehran ۰۳:۰۱", "Tehran ۰۳:۳۱", false},
		{"New York 6:31 PM", "New York 7:01 PM", false},
		{"Tuesday, 5 January 2027", "Wednesday, 6 January 2027", false},
		{"Today is 2027-01-05", "Today is 2027-01-06", false},
		{"Posted 5 minutes ago by Ana", "Posted an hour ago by Ana", false},
		{"hace 3 horas", "hace 4 horas", false},
		{"2 часа назад", "3 часа назад", false},
		{"۵ دقیقه پیش", "۳۵ دقیقه پیش", false},
		{"5分钟前", "35分钟前", false},
		{"1,204 views", "1,219 views", false},
		{"Last updated: 3 Jan", "Last updated: 4 Jan", false},
		{"Page generated in 0.031 s", "Page generated in 0.027 s", false},
		{"Open 9:00 to 17:00", "Open 9:30 to 17:00", true},
		{"Doors at 19:00", "Doors at 20:00", true},
		{"Concert on 12 March 2027", "Concert on 19 March 2027", true},
		{"Deadline 2027-02-05", "Deadline 2027-02-06", true},
		{"€4.20", "€4.50", true},
		{"3 left", "2 left", true},
		{"Sold out · last updated 10:00", "In stock · last updated 11:00", true},
		{"Updated: the road is closed", "Updated: the road is open", true},
		{"Updated: 3 lanes are closed", "Updated: 3 lanes are open", true},
	} {
		removed, added := difference([]string{"Bakery", c.before}, then, []string{c.after, "Bakery"}, now)
		if got := len(removed)+len(added) > 0; got != c.news {
			t.Errorf("%q to %q: news is %v", c.before, c.after, got)
		}
	}
}

func TestADifferenceIsExactlyWhatWasChanged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var before []string
		for range 1 + random.IntN(30) {
			before = append(before, fmt.Sprint("item ", random.IntN(10)))
		}
		gone := random.IntN(len(before))
		after := append(slices.Delete(slices.Clone(before), gone, gone+1), "fresh")
		random.Shuffle(len(after), func(i, j int) { after[i], after[j] = after[j], after[i] })
		removed, added := difference(before, time.Now(), after, time.Now())
		if !slices.Equal(removed, before[gone:gone+1]) || !slices.Equal(added, []string{"fresh"}) {
			t.Fatalf("%q to %q gave -%q +%q", before, after, removed, added)
		}
	}
}

func TestTheNumberIsTheOneMeant(t *testing.T) {
	for _, c := range []struct {
		watch Watch
		body  string
		want  string
	}{
		{Watch{Near: "price"}, `<p>Model 3000</p><p>Price: <del>$1,499</del> $1,299.50</p>`, "1299.5"},
		{Watch{Near: "Preis"}, `<html lang=de><dl><dt>Preis<dd>1.299 €</dl>`, "1299"},
		{Watch{Near: "Preis"}, `<html lang=de><p>Preis 1,299 €/l`, "1.299"},
		{Watch{Near: "Цена"}, `<p>Цена: 12&nbsp;990,50 ₽`, "12990.5"},
		{Watch{Near: "قیمت"}, `<p>قیمت ۱٬۲۰۰٬۰۰۰ تومان`, "1.2e+06"},
		{Watch{Near: "left"}, `<p>Only 3 left</p><p>Ships in 10 days`, "3"},
		{Watch{Near: "PM2.5"}, `<table><tr><td>PM10<td>40<tr><td>PM2.5<td>17</table>`, "17"},
		{Watch{Near: "Oslo"}, `<p>Oslo: −4.5 °C`, "-4.5"},
		{Watch{Selector: ".now"}, `<p>Was 90 <b class=now>79<sup>.99</sup></b>`, "79.99"},
		{Watch{}, `<script type="application/ld+json">{"offers":{"price":"249.00"}}</script><p>4.5 stars of 120`, "249"},
		{Watch{Near: "bitcoin.usd"}, `{"bitcoin":{"eur":61000,"usd":67123.456}}`, "67123.456"},
		{Watch{}, `42`, "42"},
		{Watch{}, `<p>Rye 4.20<p>Wheat 3.90`, "several numbers"},
		{Watch{Near: "spelt"}, `<p>Rye 4.20`, "has no spelt"},
		{Watch{Near: "rye"}, `<p>Rye: ask us`, "no number"},
		{Watch{}, `<div id=app></div><script>draw()</script>`, "until its scripts run"},
	} {
		text, err := c.watch.read(page{text: c.body, mime: "text/html"})
		var found reading
		if err == nil {
			found, err = c.watch.number(text)
		}
		if got := fmt.Sprint(found.value); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v; want %s", c.body, got, err, c.want)
		}
	}
}

func TestAPageIsReadInItsOwnEncoding(t *testing.T) {
	late := "<p>" + strings.Repeat("plain ", 300) + "café"
	for body, mime := range map[string]string{"<p>caf\xe9": "text/html; charset=latin1", "<meta charset=utf-8><p>café": "text/html", late: "text/html"} {
		if got := decode([]byte(body), mime); !strings.HasSuffix(got, "café") {
			t.Errorf("%s gave %q", mime, got[len(got)-8:])
		}
	}
}

type panickingTransport struct{}

func (panickingTransport) RoundTrip(*http.Request) (*http.Response, error) { panic("a fault") }

func TestAPanicInReadingAPageIsOnlyItsError(t *testing.T) {
	if _, err := NewPages(panickingTransport{}).get(t.Context(), "http://page.test", Version{}); !errors.Is(err, panics.ErrCaught) {
		t.Errorf("got %v", err)
	}
}
