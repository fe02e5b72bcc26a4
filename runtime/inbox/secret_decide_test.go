package inbox

import (
	"fmt"
	"testing"
)

func TestANameIsToldFromAValue(t *testing.T) {
	for written, want := range map[string]string{
		"github token":                   "github_token||false",
		"home wifi Password":             "home_wifi_Password||false",
		"OpenAI API key":                 "OpenAI_API_key||false",
		"github token: ghp_9aK2":         "github_token|ghp_9aK2|false",
		"wifi password swordfish":        "wifi_password||true",
		"wifi password=swordfish":        "wifi_password|swordfish|false",
		"wifi swordfish":                 "wifi||true",
		"wifi мой пароль":                "wifi||true",
		"DB=postgres":                    "DB|postgres|false",
		"DB = my key":                    "DB|my key|false",
		"KEY keyboard7":                  "KEY|keyboard7|false",
		"KEY xKqLmZpw":                   "KEY|xKqLmZpw|false",
		"KEY hunter2 key":                "KEY|hunter2 key|false",
		"KEY correct horse battery tree": "KEY|correct horse battery tree|false",
	} {
		if name, value, unclear := splitName(written); fmt.Sprint(name, "|", value, "|", unclear) != want {
			t.Errorf("%q gave %q, %q, %v", written, name, value, unclear)
		}
	}
}
