package site

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strings"

	"golang.org/x/image/colornames"

	"remora/internal/chat"
)

type colour [3]float64

// namedShades are the shades that people mean by the plainest names, and names that CSS lacks.
var namedShades = map[string]string{
	"red": "dc2626", "orange": "ea580c", "amber": "d97706", "yellow": "eab308", "green": "15803d", "emerald": "059669", "teal": "0f766e",
	"sky": "0284c7", "blue": "2563eb", "indigo": "4f46e5", "violet": "7c3aed", "purple": "9333ea", "pink": "db2777", "rose": "e11d48",
	"brown": "92572c", "slate": "475569",
}

func parseColour(given string) (colour, error) {
	name := normalizeKey(given)
	var r, g, b uint8
	if _, err := fmt.Sscanf(name, "rgb(%d,%d,%d)", &r, &g, &b); err == nil {
		return colour{float64(r), float64(g), float64(b)}, nil
	}
	digits := strings.TrimPrefix(name, "#")
	switch c, named := colornames.Map[name]; {
	case namedShades[name] != "":
		digits = namedShades[name]
	case named:
		return colour{float64(c.R), float64(c.G), float64(c.B)}, nil
	case len(digits) == 3:
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	parts, err := hex.DecodeString(digits)
	if err != nil || len(parts) != 3 && len(parts) != 4 {
		return colour{}, fmt.Errorf("accent must be a colour such as #b45309 or teal, not %q", chat.Clip(given, 40))
	}
	return colour{float64(parts[0]), float64(parts[1]), float64(parts[2])}, nil
}

func (c colour) String() string {
	return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2]))
}

// contrast is the ratio that WCAG defines.
func contrast(a, b colour) float64 {
	light := func(c colour) float64 {
		sum := 0.05
		for i, weight := range [3]float64{0.2126, 0.7152, 0.0722} {
			if v := c[i] / 255; v <= 0.04045 {
				sum += weight * v / 12.92
			} else {
				sum += weight * math.Pow((v+0.055)/1.055, 2.4)
			}
		}
		return sum
	}
	return max(light(a), light(b)) / min(light(a), light(b))
}

var white, black = colour{255, 255, 255}, colour{}

// legible moves c towards another colour until it stands out from the background by ratio.
func (c colour) legible(background, towards colour, ratio float64) colour {
	for contrast(c, background) < ratio {
		for i := range c {
			c[i] = math.Round(c[i] + (towards[i]-c[i])*0.05)
		}
	}
	return c
}

var accentLines = regexp.MustCompile(`(?s)--accent: .*?--accent-on-dark: [^;]*;`)

// variables are the lines of style.css that accentLines finds. Text stays readable whatever the accent.
func (c colour) variables() []byte {
	fill, ink := c, black
	if contrast(c, white) >= 3 {
		fill, ink = c.legible(white, black, 4.5), white
	}
	return fmt.Appendf(nil, "--accent: %s;\n  --accent-fill: %s;\n  --accent-ink: %s;\n  --accent-on-light: %s;\n  --accent-on-dark: %s;",
		c, fill, ink, c.legible(white, black, 5.5), c.legible(black, white, 8))
}
