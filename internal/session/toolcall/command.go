package toolcall

import (
	"hash/crc32"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

const maxCommands = 32

// Command is one command of a shell call, reduced to names.
type Command struct {
	// Head is the first word: a program's name, or its path if it was written as one.
	Head string `json:",omitempty"`
	// Front and Spelled are the launcher and the rest as they were typed, with AnyValue and AnyFiles for some words.
	// They are empty for a command that only looks.
	Front, Spelled string `json:",omitempty"`
	// Word is the first argument, if it looks like a subcommand or is the folder of a cd. It may be anything,
	// so it is repeated only where an error has shown what stands in that place.
	Word   string `json:",omitempty"`
	Fields string `json:",omitempty"` // those that it asks for after --json, separated by spaces
	Cover  Cover  `json:",omitempty"`

	Launcher string `json:",omitempty"` // what starts the program: "uv run", "python3 -m", "bash"
	Program  string `json:",omitempty"` // without its folder; "" if it is no plain name
	Path     string `json:",omitempty"` // the program as it was written, if that was a path
	Script   string `json:",omitempty"` // the same, if it is a script
	Sub      string `json:",omitempty"` // its subcommands: "run test"
	Flags    string `json:",omitempty"` // separated by spaces, without their values
	Settings string `json:",omitempty"` // the names of the variables that were set for it
	Dir      string `json:",omitempty"` // where it ran
	File     string `json:",omitempty"` // the file that it printed
	Branch   string `json:",omitempty"` // the usual name of a main branch that git was given
	Args     uint32 `json:",omitempty"` // a checksum of the other words, or 0 if there are none
	Forced   bool   `json:",omitempty"` // one of its flags destroys something or switches off a safeguard

	Kind records.StepKind `json:",omitempty"`
}

// Shape returns the program with its subcommands, such as "npm run test".
func (c Command) Shape() string { return join(c.Program, c.Sub) }

// Typed returns what one types to run the command, arguments aside: "uv run pytest".
func (c Command) Typed() string {
	if c.Program == "source" && !files.IsAbsolute(c.File) && IsPath(c.File) {
		return "source " + c.File
	}
	return join(c.started(), c.Sub, c.mode())
}

// started returns the words up to the program, with its path if that holds on every machine: "./mvnw".
func (c Command) started() string {
	if c.Path != "" && !files.IsAbsolute(c.Path) && IsPath(c.Path) {
		return join(c.Launcher, c.Path)
	}
	return join(c.Launcher, c.Program)
}

// mode returns the flag that decides whether a formatter or linter changes files, or whether a command ever ends.
func (c Command) mode() string {
	if c.Flags == "" {
		return ""
	}
	for _, flag := range []string{"--check", "--verify-no-changes", "--fix", "--write"} {
		if hasWord(c.Flags, flag) {
			return flag
		}
	}
	if formatters[c.Program] && hasWord(c.Flags, "-w") {
		return "-w"
	}
	if hasWord(c.Sub, "up") && (hasWord(c.Flags, "-d") || hasWord(c.Flags, "--detach")) {
		return "-d"
	}
	return ""
}

// Shape returns what a shell line is for, in checked names such as "npm run test", or "" if it has none.
// Of several commands it takes the first that does more than look.
func Shape(line string) string {
	commands := parse(line, "", false)
	if len(commands) == 0 {
		return ""
	}
	if typed := commands[mainOf(commands)].Typed(); IsPhrase(typed) {
		return typed
	}
	return ""
}

// written is a command with its words, which are needed to read its error and are then dropped.
type written struct {
	Command
	words []string
}

// mainOf picks the command that a line was for.
func mainOf(commands []written) int {
	if i := slices.IndexFunc(commands, func(c written) bool { return c.Purpose() > Look }); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(commands, func(c written) bool { return c.Purpose() == Look }))
}

// fileReaders take the file to read as their last argument.
var fileReaders = setOf("cat head tail sed nl less wc type get-content source")

// parse returns the commands of a line that starts in dir.
func parse(line, dir string, powerShell bool) []written {
	simples, exported := split(line, powerShell), ""
	commands := make([]written, 0, min(len(simples), maxCommands))
	for _, simple := range simples {
		c := commandOf(simple.words)
		if simple.suspect && !isUsualProgram(c.Program) {
			commands = append(commands, written{Command: Command{Dir: dir}})
			continue
		}
		for _, name := range simple.settings {
			c.set(name)
		}
		if c.Program == "" && len(c.words) == 0 {
			exported = join(exported, c.Settings)
			continue
		}
		c.Dir, c.Settings, c.Cover = dir, join(exported, c.Settings), simple.cover
		if folder := c.namedFolder(); folder != "" {
			c.Dir = resolve(dir, folder)
		}
		target := c.lastArgument()
		switch {
		case text.OneOf(c.Program, "bash", "sh", "zsh") && len(c.words) == 3 && text.OneOf(c.words[1], "-c", "-lc"):
			commands = append(commands, c.inner(dir, false)...)
			continue
		case text.OneOf(c.Program, "pwsh", "powershell") && hasWord(strings.ToLower(c.Flags), "-command"):
			commands = append(commands, c.inner(dir, true)...)
			continue
		case c.ChangesFolder():
			dir = resolve(dir, target)
			if c.Word = files.CleanPath(target); files.IsAbsolute(c.Word) {
				c.Word = ""
			}
		case fileReaders[strings.ToLower(c.Program)]:
			if strings.Contains(target, ".") {
				c.File = resolve(dir, target)
			}
		}
		commands = append(commands, c)
	}
	return commands[:min(len(commands), maxCommands)]
}

// inner returns the commands of the line that a shell is given as its last argument.
func (c written) inner(dir string, powerShell bool) []written {
	commands := parse(c.lastArgument(), dir, powerShell)
	for i := range commands {
		commands[i].Cover = max(commands[i].Cover, c.Cover)
	}
	return commands
}

// ChangesFolder reports whether the command is a cd.
func (c Command) ChangesFolder() bool {
	return text.OneOf(strings.ToLower(c.Program), "cd", "pushd", "chdir", "set-location", "push-location")
}

// namedFolder returns the folder that a command is told to work in, as by `make -C`, or "".
func (c written) namedFolder() string {
	if len(c.words) < 3 || !text.OneOf(c.words[1], "-C", "--prefix", "--cwd", "--dir", "--directory") ||
		!text.OneOf(c.Program, "git", "make", "go", "npm", "pnpm", "yarn", "bun", "uv", "poetry") {
		return ""
	}
	return c.words[2]
}

func (c written) lastArgument() string {
	if len(c.words) < 2 {
		return ""
	}
	return c.words[len(c.words)-1]
}

// resolve returns a path as seen from dir, or "" if only the shell could tell.
func resolve(dir, file string) string {
	if strings.ContainsAny(file, "$*?") || file == "-" || dir == "" && !files.IsAbsolute(file) {
		return ""
	}
	return files.Place{Cwd: dir}.Relative(file)
}

// commandOf looks past the settings and launchers that words start with, to the program.
func commandOf(words []string) (c written) {
	words = c.takeSettings(words)
	c.words = words
	if len(words) > 0 {
		if c.Head = programOf(words[0]); strings.ContainsAny(words[0], `/\`) && c.Head != "" {
			c.Head = files.Slashed(words[0][:min(len(words[0]), maxPathBytes+1)])
		}
	}
	for len(words) > 1 {
		taken, shown := launcherOf(words)
		if taken == 0 {
			break
		}
		if shown != "" {
			c.Launcher, c.Front = join(c.Launcher, shown), join(c.Front, spellLauncher(words[:taken], shown))
		}
		words = c.takeSettings(words[taken:])
	}
	if len(words) == 0 {
		return c
	}
	c.Program = programOf(words[0])
	if strings.ContainsAny(words[0], `/\`) && len(words[0]) <= maxPathBytes {
		c.Path = files.Slashed(words[0])
	}
	if IsScript(words[0]) && !windowsWrapped[c.Program] {
		c.Script = words[0]
	}
	if c.Program == "source" && len(words) > 1 && IsScript(words[1]) && !strings.HasSuffix(words[1], "activate") {
		c.Script = words[1]
	}
	c.takeArguments(words[1:])
	c.Kind = kindOf(c.Command, words[1:])
	c.Forced = slices.ContainsFunc(words[1:], c.isHarmfulFlag)
	if c.Program != "" && !viewers[c.Program] && !scaffolding[c.Program] {
		c.Spelled = c.spell(words[1:min(len(words), maxSpelledBytes)])
	}
	return c
}

func (c *written) takeSettings(words []string) []string {
	for len(words) > 0 {
		name, _, isAssigned := strings.Cut(words[0], "=")
		if !isAssigned {
			break
		}
		c.set(name)
		words = words[1:]
	}
	return words
}

func (c *written) set(variable string) {
	if isSetting(variable) {
		c.Settings = join(c.Settings, variable)
	}
}

// launcherFlags take no value, so what follows them is still the program.
var launcherFlags = setOf("-y --yes --no-project --quiet --frozen -- -u -x -eu -B -File -NoProfile")

// launcherOptions are those of uv's that take one value.
var launcherOptions = setOf("--with --python --project --extra --group --package --env-file")

// wrapperOf recognises a program that nobody foresaw, which runs a well-known one after --.
func wrapperOf(name string, words []string) (taken int, shown string) {
	const maxWrapperWords = 8
	at := slices.Index(words[:min(len(words)-1, maxWrapperWords)], "--")
	if at < 0 || name == "" || isUsualProgram(name) && !text.OneOf(name, "mise", "fnm") {
		return 0, ""
	}
	if next := programOf(words[at+1]); !toolboxes[next] && !testRunners[next] && !IsInterpreter(next) && next != "npx" {
		return 0, ""
	}
	if text.OneOf(words[1], "run", "exec") {
		name += " " + words[1]
	}
	return at + 1, name
}

// launcherOf returns how many words only start the next program, and which of them are worth repeating.
func launcherOf(words []string) (taken int, shown string) {
	name := programOf(words[0])
	if taken, shown := wrapperOf(name, words); taken > 0 {
		return taken, shown
	}
	afterFlags := func(at int) int {
		for at < len(words) {
			switch {
			case name == "uv" && at+2 < len(words) && launcherOptions[words[at]]:
				at += 2
			case launcherFlags[words[at]] && (name != "sudo" && name != "env" || words[at] == "--"):
				at++
			default:
				return at
			}
		}
		return at
	}
	isWord := func(at int) bool { return at < len(words) && !strings.HasPrefix(words[at], "-") }
	first := afterFlags(1)
	if first == len(words) {
		return 0, ""
	}
	next, second := words[first], afterFlags(first+1)
	more := isWord(second)
	spelled := name
	if file := files.Slashed(words[0]); !files.IsAbsolute(file) && IsPath(file) {
		spelled = file
	}
	switch {
	case IsInterpreter(name) && next == "-m" && more:
		return second, spelled + " -m"
	case strings.HasPrefix(next, "-"):
		return 0, ""
	case text.OneOf(name, "env", "time", "nice", "nohup", "exec", "command"):
		return first, ""
	case text.OneOf(name, "timeout", "gtimeout") && more:
		return second, ""
	case text.OneOf(name, "sudo", "npx", "uvx", "bunx", "pnpx"),
		name == "corepack" && packageManagers[next]:
		return first, name
	case text.OneOf(name, "uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "rye") && next == "run" && more,
		text.OneOf(name, "bundle", "pnpm", "npm", "yarn") && next == "exec" && more:
		return second, name + " " + next
	case IsInterpreter(name) && (strings.Contains(path.Base(next), ".") || IsScript(next)) && !strings.Contains(next, "$"):
		return first, spelled
	}
	return 0, ""
}

// leadingFlags come with their value before a subcommand.
var leadingFlags = setOf("-C -c -f --filter --prefix --cwd --dir --project --workspace")

// takeArguments sorts the words after the program into subcommands, flags and the checksum of the rest.
func (c *written) takeArguments(args []string) {
	open := true // a subcommand may still follow
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case strings.HasPrefix(word, "-"):
			if flag := flagOf(c.Program, word); !hasWord(c.Flags, flag) {
				c.Flags = join(c.Flags, flag)
			}
			if word == "--json" && c.Program == "gh" && i+1 < len(args) {
				c.Fields = strings.ReplaceAll(args[i+1], ",", " ")
			}
			switch {
			case takesSecret(word):
				i++ // its value, even if that starts with a dash
				open = false
			case open && leadingFlags[word]:
				i++ // its value
			default:
				open = false // the next word may be its value
			}
			continue
		case open && isSubcommand(c.Program, c.Sub, word):
			c.Sub = join(c.Sub, word)
		default:
			if open && len(word) <= maxNameBytes && IsName(word) && word == strings.ToLower(word) && !viewers[c.Program] {
				c.Word = word
			}
			open = false
		}
		if c.Program == "git" && c.Branch == "" {
			c.Branch = mainBranchIn(word)
		}
		c.Args = crc32.Update(c.Args, crc32.IEEETable, []byte(word+" "))
	}
}

// mainBranchIn returns the branch that a revision or range starts with, if that is a usual name for the main one.
func mainBranchIn(revision string) string {
	branch, _, _ := strings.Cut(strings.TrimPrefix(revision, "origin/"), "..")
	if !text.OneOf(branch, "main", "master", "develop", "dev", "trunk") {
		return ""
	}
	return branch
}

// verbs are the words that count as a subcommand of any program.
var verbs = setOf(`build test lint check fmt format fix install generate gen run start stop deploy migrate sync init
	update upgrade publish release list show status login up down apply plan clean reset setup bootstrap
	prepare seed unlock refresh renew auth connect pull fetch verify validate compile serve`)

// commandGroups are the subcommands, after their program, that have subcommands of their own.
var commandGroups = setOf(`docker_compose podman_compose go_mod go_work uv_pip git_stash git_worktree git_submodule
	git_lfs git_remote dotnet_ef dotnet_tool flutter_pub dart_pub`)

// isSubcommand tells a subcommand from an argument, which could be anything private. In doubt it is an argument.
func isSubcommand(program, before, word string) bool {
	if !IsName(word) || word[0] < 'a' || word[0] > 'z' || strings.ContainsAny(word, ".@") {
		return false
	}
	switch {
	case before == "" && toolboxes[program]:
		return true
	case before == "":
		return verbs[word] && !IsLookup(program) && !scaffolding[strings.ToLower(program)] && !fileChangers[program]
	case strings.Contains(before, " "):
		return false
	case packageManagers[program] && toolboxes[before]:
		return true
	case before == "run" || before == "task":
		return text.OneOf(program, "npm", "pnpm", "yarn", "bun", "deno", "mise", "turbo", "composer", "gh")
	case text.OneOf(program, "gh", "glab"):
		return before != "api"
	}
	return commandGroups[program+"_"+before]
}

// ProgramOf returns the program in what Shape returned: pytest for "uv run pytest".
func ProgramOf(shape string) string { return commandOf(strings.Fields(shape)).Program }
