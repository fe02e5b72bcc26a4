package wire

import "testing"

func TestSchema(t *testing.T) {
	for full, want := range map[string]string{
		`true`: `{"type":"object","properties":{}}`,
		`{"type":"object","$schema":"x","title":"T","additionalProperties":false,"required":["path","gone"],"properties":{"path":{"type":"string","format":"uri"},"any":true}}`: `{"type":"object","properties":{"path":{"type":"string"},"any":{}},"required":["path"]}`,
		`{"properties":{"n":{"type":["null","integer"],"description":"Lines","default":5,"maximum":9}}}`:                                                                        `{"type":"object","properties":{"n":{"type":"integer","description":"Lines (default 5, max 9)"}}}`,
		`{"properties":{"a":{"const":"x"},"b":{"type":"integer","enum":[1,2]},"c":{"type":"array"}}}`:                                                                           `{"type":"object","properties":{"a":{"type":"string","enum":["x"]},"b":{"type":"integer","description":"(one of [1,2])"},"c":{"type":"array","items":{}}}}`,
		`{"properties":{"v":{"oneOf":[{"type":"string"},{"type":"number"},{"type":"null"}]},"m":{"type":"object","additionalProperties":{"type":"string"}}}}`:                   `{"type":"object","properties":{"v":{"anyOf":[{"type":"string"},{"type":"number"}]},"m":{"type":"object","additionalProperties":{"type":"string"}}}}`,
		`{"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}},"properties":{"tree":{"$ref":"#/$defs/node"}}}`:                                      `{"type":"object","properties":{"tree":{"type":"object","properties":{"next":{"type":"object"}}}}}`,
	} {
		if got := string(Schema([]byte(full))); got != want {
			t.Errorf("%s\n got %s\nwant %s", full, got, want)
		}
	}
}
