package secrets

import (
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAKeyIsJoinedWhereverItWasCut(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	key := strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte(randomKey(random, 3300))})))
	for _, value := range []string{key, randomKey(random, 4500)} {
		for cut := ShortestSplit; cut <= 4096; cut++ {
			first, rest := strings.TrimSpace(value[:cut]), strings.TrimSpace(value[cut:])
			if split := (Split{Value: first, Length: len(first)}); !split.Continues(rest) || split.Join(rest) != value {
				t.Fatalf("cut at %d, between %q and %q, it was not made whole", cut, first[len(first)-8:], rest[:8])
			}
		}
	}
}

func TestSentencesAreToldFromValues(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"hello", "Why not?", "resize it to 1920x1080", "open the report2024.pdf", "hola", "привет", "把视频剪到10秒并转成GIF", "سلام", "https://example.org/a1b2c3d4"},
		false: {"swordfish", "correct horse battery staple", "here it is: hunter2-plum", "4471", "пароль2024", "p@ss?", "https://ana:pw81@example.org", "/Zk81QpLm"},
	} {
		for _, text := range texts {
			if IsSentence(text) != want {
				t.Errorf("%q is a sentence: %v", text, !want)
			}
		}
	}
}
