# shellcheck shell=bash
# Shared by scripts/install and its steps. Keep to bash 3.2, which macOS ships.

# The same folders as programs.Path: a sandbox cannot see programs under a home folder.
PROGRAM_PATH=/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin

say() { printf 'remora: %s\n' "$*" >&2; }

# find_program NAME prints where the bot would find a program, or fails.
find_program() { PATH=$PROGRAM_PATH type -P "$1"; }

# can_be_root succeeds if as_root will work. On a terminal, sudo may ask for a password.
can_be_root() {
	[ "$(id -u)" = 0 ] && return
	command -v sudo >/dev/null || return
	sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }
}

# as_root COMMAND... runs a command with the rights to install.
as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}
