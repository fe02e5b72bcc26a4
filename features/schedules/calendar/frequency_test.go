package calendar

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func TestARulesFrequencyIsThatOfItsRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	field := func(size int) string {
		a, b := random.IntN(size), random.IntN(size)
		return []string{"*", "?", fmt.Sprint(a), fmt.Sprint(a, ",", b), fmt.Sprint(min(a, b), "-", max(a, b)), fmt.Sprint("*/", a+1), fmt.Sprint(a, "/", b+1)}[random.IntN(7)]
	}
	rules := []string{"@hourly", "@daily", "@every 1m", "@every 59m", "@every 3599s", "@every 60m", "@every 7h", "*/60 * * * *"}
	for range 100 {
		rules = append(rules, field(60)+" "+field(24)+" * * *")
	}
	start := time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)
	for _, text := range rules {
		rule, err := ParseRule(text, "en")
		if err != nil {
			t.Fatal(text, err)
		}
		runs, near := 0, false
		for at := rule.Next(start, start.Add(-time.Second), time.UTC); at.Before(start.Add(24 * time.Hour)); runs++ {
			next := rule.Next(at, at, time.UTC)
			at, near = next, near || next.Sub(at) < time.Hour
		}
		if rule.RunsADay() != runs || rule.WithinTheHour() != near {
			t.Errorf("%q is said to run %d times (within the hour: %v), but ran %d (%v)", text, rule.RunsADay(), rule.WithinTheHour(), runs, near)
		}
	}
}
