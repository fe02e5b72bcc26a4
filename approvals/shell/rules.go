package shell

import (
	"path"
	"strings"
)

// rule makes some uses of some programs high. Tests hold it to its examples.
type rule struct {
	programs string
	// when is nil if every use matches. A computed argument counts as the worst that it could be.
	when      func(arguments) bool
	reason    string
	match     []string
	mustAllow []string
}

func (r rule) matches(cmd command) bool {
	// mkfs.ext4 is mkfs.
	family, _, _ := strings.Cut(cmd.name, ".")
	named := among(cmd.name, r.programs) || family == "mkfs" && among(family, r.programs)
	return named && (r.when == nil || r.when(cmd.args))
}

func with(options string) func(arguments) bool {
	return func(args arguments) bool { return args.has(options) || args.computed() }
}

var rules = []rule{{
	programs:  "rm",
	when:      func(args arguments) bool { return args.has("-r -R --recursive") || !args.plain() },
	reason:    "shell.deletes_many",
	match:     []string{"rm -rf old", "rm old -R", "rm --rec old", "rm *.log", "rm a?", `rm "$f"`, "rm {-r,old}", "ls | xargs rm"},
	mustAllow: []string{"rm a.txt", "rm -f report", "rm '*'", "rmdir old", "echo rm -rf old"},
}, {
	programs:  "rsync",
	when:      func(args arguments) bool { return strings.Contains(" "+join(args), " --del") },
	reason:    "shell.deletes_many",
	match:     []string{"rsync -a --delete empty/ old/", "rsync --delete-after a b"},
	mustAllow: []string{"rsync -a a/ b/"},
}, {
	programs:  "find",
	when:      func(args arguments) bool { return args.holds("-delete "+findRunners) || args.computed() },
	reason:    "shell.find_acts",
	match:     []string{"find . -delete", `find . -exec cat {} \;`, "find . -okdir mv {} x +", "find . $action"},
	mustAllow: []string{"find . -name '*.go'", "find . -executable"},
}, {
	programs:  "dd mkfs mke2fs mkswap shred wipefs blkdiscard fdisk sfdisk parted",
	reason:    "shell.overwrites",
	match:     []string{"dd if=a of=b", "mkfs.ext4 disk.img", "shred notes.txt"},
	mustAllow: []string{"df -h", "cat dd", "./dd.sh"},
}, {
	programs:  "tee truncate",
	when:      func(args arguments) bool { return args.any(isDevice) },
	reason:    "shell.overwrites",
	match:     []string{"echo x | tee /dev/sda", "echo x > /dev/sda", "echo x >> //dev/./sda", "echo b > /proc/sysrq-trigger"},
	mustAllow: []string{"ls | tee /dev/stderr", "ls 2>/dev/null", "ls > dev/list", "head -c 9 < /dev/urandom"},
}, {
	programs: "cp mv install",
	when: func(args arguments) bool {
		operands := args.operands()
		return len(operands) > 0 && isDevice(operands[len(operands)-1])
	},
	reason:    "shell.overwrites",
	match:     []string{"cp disk.img /dev/sda"},
	mustAllow: []string{"cp /dev/null log.txt", "mv a b"},
}, {
	programs:  "sudo sudoedit doas su pkexec runuser chroot nsenter",
	reason:    "shell.privileged",
	match:     []string{"sudo ls", "su -c id", "/usr/bin/sudo -u ada id"},
	mustAllow: []string{"which sudo", "sum a"},
}, {
	programs:  "shutdown reboot halt poweroff init telinit",
	reason:    "shell.power",
	match:     []string{"shutdown -h now", "/sbin/reboot"},
	mustAllow: []string{"echo reboot", "git init"},
}, {
	programs:  "systemctl",
	when:      func(args arguments) bool { return args.holds("reboot poweroff halt kexec suspend") || args.computed() },
	reason:    "shell.power",
	match:     []string{"systemctl reboot"},
	mustAllow: []string{"systemctl status"},
}, {
	programs:  "chmod chown chgrp",
	when:      with("-R --recursive"),
	reason:    "shell.permissions",
	match:     []string{"chmod -R 777 .", "chown --recursive ada ."},
	mustAllow: []string{"chmod +x run.sh", "chmod -r secret"},
}, {
	programs:  "git",
	when:      gitRewritesRemote,
	reason:    "shell.rewrites_remote",
	match:     []string{"git push -f", "git -C app push --force-with-lease=main", "git push origin +main", "git push origin :old", "git push --mirror"},
	mustAllow: []string{"git push", "git push -u origin main", "git push --follow-tags", "git commit -m 'push -f'"},
}, {
	programs: "git",
	when:     gitDiscardsWork,
	reason:   "shell.discards_work",
	match: []string{
		"git reset --hard", "git clean -fdx", "git checkout -- .", "git restore ./", "git restore :/", "git checkout -f main",
		"git switch --discard-changes main", "git stash clear", "git restore -SW .", "git rm -rf .",
	},
	mustAllow: []string{"git reset HEAD~1", "git clean -n", "git checkout -b fix", "git checkout -bfix", "git restore a.go", "git restore --staged .", "git stash"},
}, {
	programs:  "git",
	when:      gitUnclear,
	reason:    "shell.unclear",
	match:     []string{"git $verb", "git -c alias.x='!rm -r old' x", "git --unheard-of push"},
	mustAllow: []string{"git -c user.name=Ada commit -m x", `git commit -m "$message"`, "git --version"},
}}

const findRunners = "-exec -execdir -ok -okdir"

// isDevice reports whether writing to w reaches hardware or the kernel.
func isDevice(w word) bool {
	name := path.Clean(w.text)
	if strings.HasPrefix(name, "../") {
		name = path.Clean("/" + name)
	}
	if among(name, "/dev/null /dev/zero /dev/stdout /dev/stderr /dev/tty") || among(path.Dir(name), "/dev/fd /dev/shm") {
		return false
	}
	return strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/sys/")
}
