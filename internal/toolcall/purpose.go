package toolcall

import (
	"strings"

	"hubsync/internal/records"
	"hubsync/internal/text"
)

// Purpose is what a command is for.
type Purpose int

// The purposes, from the least telling.
const (
	Scaffold Purpose = iota // cd, echo and the like
	Look                    // only reads
	Act                     // anything else
	Prepare                 // installs, generates or formats
	Build
	Check // tests or lints
)

const (
	// harmful are the words of commands, flags and variables that destroy something or switch off a safeguard.
	harmful = "force hard reset clean clear drop purge prune delete remove rm rmdir del rd wipe nuke destroy down " +
		"kill pkill killall uninstall overwrite truncate sudo chown dd discard skip ignore insecure unsafe " +
		"dangerously break bypass disable allow legacy no noverify husky privileged unauthorized yes mirror"
)

// Purpose returns what the command is for, as far as its names tell.
func (c Command) Purpose() Purpose {
	program := strings.ToLower(c.Program)
	// A script's name says as much as a subcommand does: run_tests.sh.
	named := c.Sub
	if strings.Contains(program, ".") {
		named = c.Shape()
	}
	switch {
	case program == "" || text.Among(program, scaffolding):
		return Scaffold
	case c.looks():
		return Look
	case text.Among(program, "git gh glab"):
		if text.Among(strings.ReplaceAll(c.Sub, " ", "_"), "fetch pull submodule_update submodule_init lfs_pull") {
			return Prepare
		}
		return Act
	case text.Among(c.mode(), "--check --verify-no-changes"), program == "gofmt" && c.mode() == "":
		return Check
	case c.mode() != "", text.Among(program, formatters):
		return Prepare
	case mentions(named, "check") && mentions(named, "fmt format"):
		return Check
	case mentions(named, "install ci sync restore tidy download vendor generate gen codegen fix fmt format setup "+
		"bootstrap deps prepare migrate up start login init use activate") && !mentions(named, "test lint"):
		return Prepare
	case mentions(named, "fix") || c.Sub == "i" || program == "source" || strings.HasPrefix(program, "activate"):
		return Prepare
	case text.Among(c.Program, testRunners), text.Among(c.Program, linters),
		mentions(named, "test tests nextest lint vet clippy typecheck check verify e2e"):
		return Check
	case mentions(named, "build compile") || text.Among(program, "make cmake ninja") && c.Sub == "":
		return Build
	case text.Among(program, "yarn bundle") && c.Args == 0:
		return Prepare
	}
	return Act
}

func (c Command) looks() bool {
	switch last := c.Sub[strings.LastIndex(c.Sub, " ")+1:]; {
	case text.Among(strings.ToLower(c.Program), viewers):
		return c.Program != "sed" || !strings.Contains(c.Flags, "-i")
	case c.Flags == "--version" || c.Flags == "--help":
		return true
	case c.Program == "git":
		const reading = "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe list get-url"
		return text.Among(last, reading) || c.Sub == "remote"
	case text.Among(c.Program, "gh glab docker podman kubectl npm pip pip3 go"):
		return text.Among(last, "view list ls diff checks status ps logs images inspect get describe show version doc")
	}
	return false
}

// IsHarmful reports whether the command destroys something or switches off a safeguard. Such a one is never advised.
func (c Command) IsHarmful() bool {
	return c.Forced || mentions(join(c.Launcher, c.Program, c.Sub, c.Settings), harmful)
}

func (c Command) isHarmfulFlag(flag string) bool {
	flag, _, _ = strings.Cut(flag, "=")
	if !strings.HasPrefix(flag, "-") || text.Among(flag, "--noEmit --no-pager --no-color --no-edit") {
		return false
	}
	// A single letter may stand for force, delete, insecure, no-verify or yes.
	isShort := len(flag) <= 4 && !strings.HasPrefix(flag, "--")
	return mentions(flag, harmful) || isShort && c.Purpose() != Look && c.Purpose() != Check &&
		strings.ContainsAny(flag, "fFDkny")
}

// IsSafeToAllow reports whether what Shape returned only reads, tests or lints, whatever arguments follow it.
// A permission rule matches a prefix, so `git remote` would allow `git remote set-url`, and `ruff check` its --fix.
func IsSafeToAllow(shape string) bool {
	c := commandOf(strings.Fields(shape)).Command
	switch {
	case c.IsHarmful(), c.Shape() == "git remote", c.Shape() == "git grep",
		text.Among(c.Program, "find fd awk sed sort uniq yq xxd tree rg ag less date command"):
		return false
	case c.Kind == records.KindTest:
		return c.Script == ""
	}
	return c.Purpose() == Look || text.Among(c.Program, readingLinters) || c.Shape() == "go vet"
}
