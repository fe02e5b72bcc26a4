# shellcheck shell=bash
# The Python libraries that tests read Office files back with. Debian has no python-pptx.
set -eu
. scripts/lib.sh

venv=$HOME/.cache/remora/office-readers
[ -e "$venv/ready" ] && exit
python=$(need_program python3)
say "installing python-docx, python-pptx and openpyxl in $venv"
"$python" -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check openpyxl==3.1.5 python-docx==1.2.0 python-pptx==1.0.2
touch "$venv/ready"
