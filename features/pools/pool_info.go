// Package pools holds the tools for a pool's message board. Its folder is reached with vfs_execute.
package pools

import (
	"context"
	"path"

	"remora/tools"
)

type poolInfo struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Role        string            `json:"your_role"`
	Profiles    map[string]string `json:"profiles"`
	Folder      string            `json:"folder_in_vfs_execute"`
	Writable    []string          `json:"you_may_write"`
}

func init() {
	tools.RegisterCapability(tools.Capability{Name: "pool", Summary: "a board shared with other agents"})
	tools.Register(tools.Spec[struct{}]{
		Name: "pool_info", Capability: "pool", Repeatable: true,
		Description: "The pools that you are in: your role, the other profiles and the shared folder.",
		Run:         describe,
	})
}

func describe(_ context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
	var all []poolInfo
	for _, seat := range Seats(env) {
		info := poolInfo{
			Name: seat.Name, Description: seat.Description, Role: seat.Role.String(), Profiles: map[string]string{},
			Folder: "/pools/" + seat.Name, Writable: []string{},
		}
		for name, role := range seat.Roles() {
			info.Profiles[name] = role.String()
		}
		for _, dir := range seat.Writable() {
			info.Writable = append(info.Writable, path.Join(info.Folder, dir))
		}
		all = append(all, info)
	}
	if len(all) == 0 {
		_, none := Find(env, "")
		return tools.Result{Text: none.Error()}, nil
	}
	return tools.JSON(all)
}
