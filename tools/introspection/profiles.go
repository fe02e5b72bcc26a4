package introspection

import (
	"context"

	"remora/approvals/profile"
	"remora/tools"
)

type profileInfo struct {
	profile.Profile
	// Callable is what is left once the chat's and the starter's bounds are applied.
	Callable []string `json:"callable_tools"`
}

func init() {
	tools.Register(fact("profile_info", "This run's profile, and the tools that it may call.", func(_ context.Context, env *tools.Env) (profileInfo, error) {
		info := profileInfo{Profile: env.Profile}
		for _, tool := range env.Scope {
			info.Callable = append(info.Callable, tool.Name)
		}
		return info, nil
	}))
}

func listProfiles(profiles *profile.Set) tools.Spec[struct{}] {
	return fact("list_profiles", "The profiles that the operator has defined.", func(context.Context, *tools.Env) ([]profile.Profile, error) {
		all := profiles.All()
		for i, p := range all {
			// Instructions and file names may be meant for other chats.
			all[i] = profile.Profile{Name: p.Name, Description: p.Description, Model: p.Model, Mode: p.Mode, Tools: p.Tools}
		}
		return all, nil
	})
}
