package shell

import "testing"

func TestWhatNeedsNoRoom(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"rm -rf node_modules", "cd a && rm *.mp4; ls", "du -sh * 2>/dev/null | sort -h", "find . -name '*.log' -delete 2>&1",
			"find . -size +1M -exec rm {} +", "ls | xargs rm", `for f in *.mp4; do rm "$f"; done`, "mv a b", "sh -c 'rm a'",
		},
		false: {
			"rm a; cat b > c", "ls >> log", "ls &> log", "ls >& log", "ls > $f", "cp a b", "rm a && python3 x.py", "rm $(make)", "./rm a",
			"find . -exec cp {} x ;", "find . -fprintf a x", "ls | xargs gzip", "sort -o a b", "ls | tee a", "sh -c 'ls > a'", "$x a",
		},
	} {
		for _, command := range commands {
			if Classify(command).AddsNothing() != want {
				t.Errorf("%s: want %v", command, want)
			}
		}
	}
}
