#!/usr/bin/env bash
# Makes the venv with yt-dlp, gallery-dl and Deno, the JavaScript runtime that YouTube needs.
# internal/download looks in the same two places, and installs the same packages to update.
set -uo pipefail
. scripts/lib.sh

shared=/usr/local/lib/remora/downloaders
venv=${XDG_DATA_HOME:-$HOME/.local/share}/remora/downloaders
[ -e "$shared/ready" ] || [ -e "$venv/ready" ] && exit 0
[ "$(id -u)" != 0 ] || venv=$shared

python=
for dir in ${PROGRAM_PATH//:/ }; do
	"$dir/python3" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null && python=$dir/python3 && break
done
[ -n "$python" ] || { say "downloads need Python 3.10 or later" && exit 1; }

say "installing yt-dlp and gallery-dl in $venv"
add() { "$venv/bin/python" -m pip install -q --disable-pip-version-check --only-binary :all: "$@"; }
"$python" -m venv --clear "$venv" && add 'yt-dlp[default]' gallery-dl || exit 1
add 'yt-dlp[curl-cffi,deno]' || say "no Deno or curl-cffi for this system; YouTube and TikTok may not work"
touch "$venv/ready"
