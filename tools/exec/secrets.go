package exec

import (
	"context"
	"strings"

	"remora/locales"
	"remora/tools"
)

func briefSecrets(_ context.Context, env *tools.Env) string {
	names := env.Secrets.Names(env.Chat)
	if len(names) == 0 {
		return ""
	}
	return "[Saved secrets: " + strings.Join(names, ", ") + ". You never see their values; run_shell gets those named in secrets as variables.]"
}

// assessSecrets makes a call that is given secrets ask in every mode, since a command can print them in any disguise.
func assessSecrets(env *tools.Env, a *tools.Assessment, names []string) error {
	if len(names) == 0 {
		return nil
	}
	pairs, err := env.Secrets.Variables(env.Chat, names)
	var given []string
	for _, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		given = append(given, name)
	}
	MakeHigh(a, locales.New("secret.reason"))
	a.AlwaysAsks, a.Repeatable = true, false
	a.Warnings = append(a.Warnings, locales.New("secret.given").Code("Names", strings.Join(given, ", ")))
	return err
}
