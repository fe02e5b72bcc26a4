package media

import (
	"cmp"
	"slices"
)

// reshapes reports whether a step would crop, turn or mirror words that are already in the picture, or put them in a wider frame.
func (s Step) reshapes() bool {
	return slices.Contains([]Operation{"reframe", "round", "flip", "rotate"}, s.Operation) ||
		s.Crop != "" || s.Rotate != 0 || s.Width > 0 && s.Height > 0 || destinations[s.Preset].width > 0
}

// partCaptions divides a step of captions into the captions and all else that it does.
func (s Step) partCaptions() (captions, rest Step) {
	captions = Step{Operation: s.Operation, Caption: s.Caption, Style: s.Style, Hearing: s.Hearing}
	captions.Text, s.Operation, s.Style, s.Hearing = "", "", "", Hearing{}
	return captions, s
}

func isCaptions(s Step) bool { return s.Operation == "captions" }

// captionLast has captions drawn after the last change of shape. They follow cuts and speed by themselves, but no reversal.
func captionLast(steps []Step) []Step {
	for i := len(steps) - 1; i >= 0; i-- {
		if !isCaptions(steps[i]) {
			continue
		}
		last := i
		for n := i + 1; n < len(steps) && steps[n].Operation != "reverse"; n++ {
			if steps[n].reshapes() {
				last = n
			}
		}
		if last > i {
			captions, rest := steps[i].partCaptions()
			steps = slices.Concat(steps[:i], []Step{rest}, steps[i+1:last+1], []Step{captions}, steps[last+1:])
		}
	}
	return steps
}

// Captioned reports whether steps draw what is said.
func Captioned(steps []Step) bool { return slices.ContainsFunc(expandShorts(steps), isCaptions) }

// Recaption takes the steps that made a clip, and some for that clip. If those would spoil or double its captions,
// it returns steps that make the wanted result from the original.
func Recaption(made, wanted []Step) (all []Step) {
	made, wanted = expandShorts(made), expandShorts(wanted)
	old, next := slices.IndexFunc(made, isCaptions), slices.IndexFunc(wanted, isCaptions)
	reversed := slices.ContainsFunc(made, func(s Step) bool { return s.Operation == "reverse" })
	if old < 0 || reversed || next < 0 && !slices.ContainsFunc(wanted, Step.reshapes) {
		return nil
	}
	if next >= 0 {
		was, now := made[old], &wanted[next]
		// Another language in another place is a second set. Any other takes the place of the first, and its look.
		if now.Translate == "" || now.Position == "" || now.Position == was.Position {
			_, made[old] = was.partCaptions()
			now.Style, now.Position, now.Color = cmp.Or(now.Style, was.Style), cmp.Or(now.Position, was.Position), cmp.Or(now.Color, was.Color)
			now.FontSize, now.Translate = cmp.Or(now.FontSize, was.FontSize), cmp.Or(now.Translate, was.Translate)
		}
	}
	return slices.Concat(made, wanted)
}
