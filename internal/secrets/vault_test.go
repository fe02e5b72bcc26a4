package secrets

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	v := NewVault(t.TempDir())
	for name, value := range map[string]string{
		"key": `p@ss "word"`, "key2": `p@ss "word" and more`,
		"cookies.txt": "# Cookies\r\n.example.org\tTRUE\t/\tTRUE\t0\tsession\tabc123def456\r\n", "dotenv": "USER=ana\nTOKEN='tok-12345678'\n",
	} {
		if err := v.Put("a", name, []byte(value)); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		`p@ss "word" and more, p@ss "word"`: "[secret KEY2], [secret KEY]",
		`?k=p%40ss+%22word%22`:              "?k=[secret KEY]",
		`{"k":"p@ss \"word\""}`:             `{"k":"[secret KEY]"}`,
		"cEBzcyAid29yZCIK":                  "[secret KEY]",
		"Cookie: session=abc123def456":      "Cookie: session=[secret COOKIES_TXT]",
		"ana has tok-12345678":              "ana has [secret DOTENV]",
	} {
		if got := v.Mask("a", text); got != want {
			t.Errorf("%q became %q", text, got)
		}
		if got := v.Mask("b", text); got != text {
			t.Errorf("another chat's output became %q", got)
		}
	}
}

func TestAFullVaultTakesOnlyReplacements(t *testing.T) {
	v := NewVault(t.TempDir())
	for i := range mostSecrets {
		if err := v.Put("a", "K"+strings.Repeat("A", i), []byte("value")); err != nil {
			t.Fatal(err)
		}
	}
	if err := v.Put("a", "MORE", []byte("value")); err == nil || !strings.Contains(err.Error(), "50") {
		t.Error(err)
	}
	if err := v.Put("a", "K", []byte("other")); err != nil {
		t.Error(err)
	}
}

func TestWhatCannotBeASecretIsRefused(t *testing.T) {
	v := NewVault(t.TempDir())
	for _, name := range []string{"", "../a", "a/b", "1A", "ключ", "path", "LD_PRELOAD", "BASH_ENV", "https_proxy", strings.Repeat("A", 65)} {
		if v.Put("a", name, []byte("value")) == nil {
			t.Errorf("the name %q was taken", name)
		}
	}
	for _, value := range []string{" ab \n", strings.Repeat("a", Largest+1)} {
		if v.Put("a", "KEY", []byte(value)) == nil {
			t.Errorf("a value of %d bytes was taken", len(value))
		}
	}
	if err := v.Put("a", "KEY", []byte("bin\x00ary")); err != nil {
		t.Fatal(err)
	}
	if _, err := v.Variables("a", []string{"KEY"}); err == nil {
		t.Error("a binary secret became a variable")
	}
}
