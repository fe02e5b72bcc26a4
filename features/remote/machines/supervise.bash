# Arguments: a mark, seconds, bytes of output, the command.
# The command gets a process group, which is killed at either limit.
note=${TMPDIR:-/tmp}/$1
echo "[$1 began]"
exec </dev/null 2>/dev/null
{
	set -m
	bash -c 'echo $$; exec bash -lc -- "$0"' "$4" 2>&1 &
	wait $!
} | {
	read -r job
	echo "$job" >"$note"
	[ -e "$note.stop" ] && kill -KILL -- "-$job"
	set -m
	{ sleep "$2" >/dev/null && echo "[$1 late]" && kill -KILL -- "-$job"; } &
	watch=$!
	head -c "$3"
	read -r -d '' -n 1 && echo "[$1 full]" && kill -KILL -- "-$job"
	kill -KILL -- "-$watch"
	rm -f "$note" "$note.stop"
}
exit "${PIPESTATUS[0]}"
