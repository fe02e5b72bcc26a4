package digests

import "testing"

func TestAShortenedFigureTakesThePluralOfItsScale(t *testing.T) {
	var line Line
	line.Unit, line.Figure = "views", 21_001
	if got := line.figure("ru").Plain("ru"); got != "21 тыс. просмотров" {
		t.Error(got)
	}
}
