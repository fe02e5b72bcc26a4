package app

import (
	"slices"

	_ "remora/features/downloads"
	_ "remora/features/pools"
	_ "remora/features/remote"
	_ "remora/features/schedules"
	// Importing a capability registers its tools.
	_ "remora/tools/core"
	_ "remora/tools/exec"
	_ "remora/tools/fs"
	_ "remora/tools/office"
	_ "remora/tools/site"
	_ "remora/tools/vfs"
)

// features are wired in this order for every command. None may use the network or start a process.
var features = []func(*App) error{
	wireRuntime,
	wireLimits,
	wireSkills,
	wireArtifacts,
	wireMedia,
	wireSandbox,
	wireExec,
	wireBrowser,
	wireModels,
	wireWeb,
	wireDownloads,
	wireMoney,
	wireHosted,
	wireDatabases,
	wireConnected,
	wireSchedules,
	wireMemory,
	wireMachines,
	wireIntrospection,
	wirePools,
	wireOrchestration,
}

// platforms are wired after the features, to serve or to be checked. None may use the network yet.
var platforms = append([]func(*App) error{wireConsole, wireLinks}, wirePlatforms()...)

var commands = slices.Concat([]Command{
	{"serve", "", "run the bot", serve},
	{"setup", "", "ask for tokens and a model key, check them and write .env", setup},
	{"doctor", "", "check the tokens, the model, the programs and the sandbox", runDoctor},
	{"backup", "FILE", "save the data folder to an archive, also while the bot runs", backUp},
	{"restore", "FILE", "fill an empty data folder from such an archive", restore},
	{"salvage", "", "rebuild a damaged database from what can be read, and say what was lost", salvage},
	{"version", "", "print the version", printVersion},
}, platformCommands(), []Command{
	{"mcp", "[--session URL | --workspace DIR]", "serve the tools over stdio: a running bot's, or on a folder", serveMCP},
	{"session", "add NAME [--chat CHAT] | list | revoke ID", "let another program use a chat's tools, over MCP or HTTP", manageSessions},
	{"tools", "[--json]", "list the tools", listTools},
	{"tool", "NAME --workspace DIR --args JSON [--explain]", "run one tool, or only say how risky the call is", runTool},
})
