package toolcall

import (
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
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

// harmful are the words of commands, flags and variables that destroy something or switch off a safeguard.
var harmful = strings.Fields(`force hard reset clean clear drop purge prune delete remove rm rmdir del rd wipe nuke
	destroy down kill pkill killall uninstall overwrite truncate sudo chown dd discard skip ignore insecure unsafe
	dangerously break bypass disable allow legacy no noverify husky privileged unauthorized yes mirror admin override
	confirm accept trust sandbox prod production unprotect anyway sure really`)

// harmlessFlags only sound harmful.
var harmlessFlags = setOf("--noEmit --no-pager --no-color --no-edit")

// preparing are the words of subcommands and scripts that install, generate or start something.
var preparing = strings.Fields(`install ci sync restore tidy download vendor generate gen codegen fix fmt format setup
	bootstrap deps prepare migrate up start login init use activate`)

var readingGitCommands = setOf(`status log diff show blame grep ls-files ls-tree rev-parse rev-list describe list
	get-url`)

// Purpose returns what the command is for, as far as its names tell.
func (c Command) Purpose() Purpose {
	program := strings.ToLower(c.Program)
	// A script's name says as much as a subcommand does: run_tests.sh.
	named := c.Sub
	if strings.Contains(program, ".") {
		named = c.Shape()
	}
	switch {
	case program == "" || scaffolding[program]:
		return Scaffold
	case c.looks():
		return Look
	case text.OneOf(program, "git", "gh", "glab"):
		if text.OneOf(c.Sub, "fetch", "pull", "submodule update", "submodule init", "lfs pull") {
			return Prepare
		}
		return Act
	case text.OneOf(c.mode(), "--check", "--verify-no-changes"), program == "gofmt" && c.mode() == "":
		return Check
	case c.mode() != "", formatters[program]:
		return Prepare
	case mentions(named, "check") && mentions(named, "fmt", "format"):
		return Check
	case mentions(named, preparing...) && !mentions(named, "test", "lint"):
		return Prepare
	case mentions(named, "fix") || c.Sub == "i" || program == "source" || strings.HasPrefix(program, "activate"):
		return Prepare
	case testRunners[c.Program], linters[c.Program],
		mentions(named, "test", "tests", "nextest", "lint", "vet", "clippy", "typecheck", "check", "verify", "e2e"):
		return Check
	case mentions(named, "build", "compile") || text.OneOf(program, "make", "cmake", "ninja") && c.Sub == "":
		return Build
	case text.OneOf(program, "yarn", "bundle") && c.Args == 0:
		return Prepare
	}
	return Act
}

// Formats reports whether the command rewrites files to suit a formatter or a linter.
func (c Command) Formats() bool {
	return c.Purpose() == Prepare && (text.OneOf(c.mode(), "--fix", "--write", "-w") || formatters[c.Program] ||
		mentions(c.Shape(), "fmt", "format", "fix"))
}

// Installs reports whether the command adds a named package or program, which is done once and for all.
func (c Command) Installs() bool {
	fromFile := c.HasFlag("-r") || c.HasFlag("-e") || c.Word == "." || c.Program == "playwright"
	return mentions(c.Sub, "install", "add", "i", "get") && !fromFile && !taskRunners[c.Program] && c.Program != "git" &&
		(c.Word != "" || strings.HasSuffix(c.Spelled, ">") && !strings.Contains(c.Spelled, "--filter"))
}

// readingVerbs are the subcommands with which tools only show something.
var readingVerbs = setOf("view list ls diff checks status ps logs images inspect get describe show version doc")

func (c Command) looks() bool {
	switch last := c.Sub[strings.LastIndex(c.Sub, " ")+1:]; {
	case viewers[strings.ToLower(c.Program)]:
		return c.Program != "sed" || !strings.Contains(c.Flags, "-i")
	case c.Flags == "--version" || c.Flags == "--help":
		return true
	case c.Program == "git":
		return readingGitCommands[last] || c.Sub == "remote"
	case text.OneOf(c.Program, "gh", "glab", "docker", "podman", "kubectl", "npm", "pip", "pip3", "go"):
		return readingVerbs[last]
	}
	return false
}

// IsHarmful reports whether the command destroys something or switches off a safeguard. Such a one is never advised.
func (c Command) IsHarmful() bool {
	return c.Forced || mentions(join(c.Launcher, c.Program, c.Sub, c.Settings), harmful...)
}

func (c Command) isHarmfulFlag(flag string) bool {
	flag, _, _ = strings.Cut(flag, "=")
	if !strings.HasPrefix(flag, "-") || harmlessFlags[flag] {
		return false
	}
	// A single letter may stand for force, delete, insecure, no-verify or yes.
	isShort := len(flag) <= 4 && !strings.HasPrefix(flag, "--")
	return mentions(flag, harmful...) || isShort && c.Purpose() != Look && c.Purpose() != Check &&
		strings.ContainsAny(flag, "fFDkny")
}

// openEnded usually only read, but with other arguments they run or write whatever they are given.
var openEnded = setOf("find fd awk sed sort uniq yq xxd tree rg ag less date command")

// IsSafeToAllow reports whether what Shape returned only reads, tests or lints, whatever arguments follow it.
// A permission rule matches a prefix, so `git remote` would allow `git remote set-url`, and `ruff check` its --fix.
func IsSafeToAllow(shape string) bool {
	c := commandOf(strings.Fields(shape)).Command
	switch {
	case c.IsHarmful(), c.Shape() == "git remote", c.Shape() == "git grep",
		openEnded[c.Program]:
		return false
	case c.Kind == records.KindTest:
		return c.Script == ""
	}
	return c.Purpose() == Look || readingLinters[c.Program] || c.Shape() == "go vet"
}
