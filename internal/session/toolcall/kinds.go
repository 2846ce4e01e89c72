package toolcall

// Kind is a way in which calls go wrong. Its text is stored.
type Kind string

// The kinds that other code treats apart. The rest are only rows of the table below.
const (
	NoProgram    Kind = "no-program"
	NoSubcommand Kind = "no-subcommand"
	NoTask       Kind = "no-task"
	NoFlag       Kind = "no-flag"
	NoModule     Kind = "no-module"
	NoSkill      Kind = "no-skill"
	NoAgent      Kind = "no-agent"
	NoTool       Kind = "no-tool"
	NoFolder     Kind = "no-folder"
	NoFile       Kind = "no-file"
	NoSetting    Kind = "no-setting"
	NoBranch     Kind = "no-branch"
	NoField      Kind = "no-field"
	NotRunnable  Kind = "not-runnable"
	LargeFile    Kind = "large-file"
	WrongFolder  Kind = "wrong-folder"
	WrongRepo    Kind = "wrong-repository"
	StrayFiles   Kind = "stray-files"
	BareGlob     Kind = "bare-glob"
	Stub         Kind = "stub"
	IsFolder     Kind = "is-folder"
	NoEndpoint   Kind = "no-endpoint"
	Backslashes  Kind = "backslashes"
	Sandboxed    Kind = "sandboxed"
	Unformatted  Kind = "unformatted"
	BadWord      Kind = "bad-word" // an error in unforeseen words quotes a word of the call
	Unforeseen   Kind = "unforeseen"

	// End gives no call these two kinds, since it takes later calls to see that they are mistakes.

	Unprepared Kind = "unprepared" // a check failed until another command had run
	Refused    Kind = "refused"    // the user refuses the command
)

// description is all that is known of a kind.
type description struct {
	kind Kind
	// class is the error class that records give to a failure of this kind. Without one, errorClasses decides.
	class string
	// problem and advice are hubsync's own words, with places for {program} and {name}.
	// The advice is for when no session has shown what works.
	problem, advice string
	// mend is what a person can do about the cause.
	mend string
	// ofMachine marks what comes from a machine's set-up, whichever project meets it.
	ofMachine bool
	// blames is the program that says these words, or anyProgram. Without it, a mistake about no name has no program.
	blames string
	// wordings are how tools say it, in lower case and separated by "|". The name stands at {}.
	wordings string
}

const anyProgram = "*"

// kinds is in the order in which a line of error text is tried.
var kinds = [...]description{
	{
		kind: NoSkill, class: "unknown-skill",
		problem: "There is no skill {name}", ofMachine: true,
		advice:   "Do the work directly, without calling the skill {name}.",
		mend:     "Add a skill named {name}.",
		wordings: "unknown skill: {}|skill {} not found|unknown slash command: {}",
	},
	{
		kind: NoAgent, problem: "There is no agent type {name}", ofMachine: true,
		advice:   "Choose one of the agent types that the tool lists, not {name}.",
		wordings: "agent type {} not found",
	},
	{
		kind: NoTool, class: "unknown-tool",
		problem: "There is no tool {name}", ofMachine: true,
		advice:   "Choose one of the tools on offer, not {name}.",
		wordings: "no such tool available: {}|tool {} not found in registry|unsupported call: {}",
	},
	{
		kind: LargeFile, class: "too-large",
		problem:  "{name} is too large to read whole",
		advice:   "Search it first, and read it with an offset and a limit.",
		mend:     "Split the file.",
		wordings: "exceeds maximum allowed",
	},
	{kind: IsFolder, wordings: "illegal operation on a directory|path is a directory, not a file"},
	{kind: Sandboxed, blames: anyProgram, wordings: "operation not permitted|failed to verify certificate: x509: osstatus"},
	{kind: NoEndpoint, blames: "gh", wordings: "gh: not found (http 404)"},
	{kind: "zsh-equals", wordings: ": = not found|: == not found|: === not found|: ==== not found|: ===== not found"},
	{kind: "bad-substitution", wordings: ": bad substitution|declare: -a: invalid option"},
	{kind: "cd-drive", blames: "cd", wordings: "cd: too many arguments"},
	{kind: Backslashes},
	{kind: "branch-in-worktree", blames: anyProgram, wordings: "is already used by worktree at|is already checked out at"},
	{kind: "own-pull-request", blames: "gh", wordings: "can not approve your own pull|can not request changes on your own"},
	{kind: "projects-classic", blames: "gh", wordings: "projects (classic) is being deprecated"},
	{kind: "protected-branch", blames: "git", wordings: "error: gh006|error: gh013|not allowed to push code to protected"},
	{
		kind: Stub, class: "command-not-found",
		wordings: "{} was not found; run without|no version is set for command {}|no version is set for shim: {}",
	},
	{
		kind: WrongFolder, blames: anyProgram,
		class:   "wrong-folder",
		problem: "{program} is run in the wrong folder, where it finds no project",
		advice:  "Change to the folder that holds the project file of {program} first, by its absolute path.",
		wordings: "go.mod file not found|does not contain main module|cannot find main module|" +
			"could not find `cargo.toml`|could not read package.json|no package.json|couldn't find a package.json|" +
			"no_importer_manifest_found|no_pkg_manifest|no makefile found|no configuration file provided|" +
			"could not find a pyproject.toml|no `pyproject.toml` found|not a git repository|no pom in this directory|" +
			"error msb1003|could not locate gemfile|no justfile found|does not contain a gradle build|" +
			"error: no configuration files|no pubspec.yaml file found|could not find a mix.project",
	},
	{
		kind: WrongRepo, blames: "gh",
		problem:  "{program} is given a repository that does not exist",
		advice:   "Do not guess the owner and name: `gh repo view --json nameWithOwner` tells them.",
		wordings: "could not resolve to a repository",
	},
	{
		kind: "signing", blames: "git",
		problem: "Commit signing fails in {program}", ofMachine: true,
		advice: "Do not retry, and leave signing on. Ask the user to unlock the key.",
		mend:   "Unlock your signing key or its agent before a long session, or let it stay unlocked for longer.",
		wordings: "failed to sign the data|signing failed|failed to write commit object|" +
			"couldn't load public key",
	},
	{
		kind: "daemon-down", blames: "docker",
		problem: "The Docker daemon is not running when {program} is called", ofMachine: true,
		advice: "Check with `docker info` first. If it fails, Docker has to be started.",
		mend:   "Have Docker start when you log in.",
		wordings: "cannot connect to the docker daemon|docker daemon is not running|error during connect|" +
			"failed to connect to the docker api",
	},
	{
		kind: "managed-python", blames: anyProgram,
		problem: "{program} may not install into the system's Python", ofMachine: true,
		advice:   "Install into a virtual environment, made with `python3 -m venv .venv` or `uv venv`.",
		wordings: "error: externally-managed-environment|no virtual environment found",
	},
	{
		kind: "no-and-operator", problem: "This PowerShell does not know `&&` and `||`", ofMachine: true,
		advice:   "Separate commands with `;`, and test `$LASTEXITCODE` where one depends on another.",
		wordings: "is not a valid statement separator",
	},
	{
		kind: "scripts-disabled", blames: anyProgram,
		problem: "PowerShell's execution policy stops {program}", ofMachine: true,
		advice:   "Call the program's `.cmd` or `.exe` file, not its `.ps1` script.",
		wordings: "cannot be loaded because running scripts is disabled",
	},
	{
		kind: "bsd-sed", blames: "sed",
		problem: "`sed -i` is written for GNU sed, and this is BSD sed", ofMachine: true,
		advice: "Write `sed -i ''`, or use the editing tool.",
		wordings: "invalid command code|extra characters at the end of|undefined label|" +
			"-i may not be used with stdin",
	},
	{
		kind: "console-encoding", problem: "Python cannot handle Unicode in this machine's code page", ofMachine: true,
		advice:   "Set `PYTHONUTF8=1` for the command.",
		wordings: "'charmap' codec can't",
	},
	{
		kind: "needs-terminal", blames: anyProgram,
		problem: "{program} waits for a terminal, and a session has none", ofMachine: true,
		advice: "Run {program} in its non-interactive form, or leave it to the user.",
		wordings: "input device is not a tty|terminal is required to read the password|no tty present|" +
			"stdin is not a terminal|when not running interactively",
	},
	{
		kind: "logged-out", blames: anyProgram,
		problem: "{program} is not logged in", ofMachine: true,
		advice: "The user has to log in or load their key: retrying does not help.",
		wordings: "please run: gh auth login|please run:  gh auth login|permission denied (publickey|" +
			"could not read username for|authentication failed for|unable to locate credentials|http 401: bad credentials|" +
			"must be logged in to the server",
	},
	{
		kind: "no-identity", blames: "git",
		problem: "{program} does not know who commits", ofMachine: true,
		advice:   "The user has to set `user.name` and `user.email` with `git config`.",
		wordings: "author identity unknown",
	},
	{
		kind: "no-upstream", blames: "git",
		problem:  "{program} is run on a branch that has no upstream",
		advice:   "Push a new branch with `git push -u origin HEAD`.",
		mend:     "Run `git config push.autoSetupRemote true`.",
		wordings: "has no upstream branch",
	},
	{
		kind: "ignored-path", blames: "git",
		problem:  "{program} is asked to add files that the project ignores",
		advice:   "Leave ignored files out of commits. `git check-ignore` tells whether a file is one.",
		mend:     "If they belong in the repository, take them out of `.gitignore`.",
		wordings: "paths are ignored by one of your .gitignore",
	},
	{
		kind: "commit-message", blames: "git",
		problem:  "The project's hook turns down the commit messages that {program} is given",
		advice:   "Before you commit, read `git log -5` and the commit-msg hook's rules, and write the message that way.",
		wordings: "commit-msg script failed|commit-msg hook failed|commit-msg hook exited with code",
	},
	{
		kind: "port-taken", blames: anyProgram,
		problem:  "The port that {program} wants is taken",
		advice:   "Look whether the server is running already, and use that one or another port.",
		wordings: "address already in use|port is already allocated",
	},
	{
		kind: "read-only-variable", problem: "A variable that zsh reserves, such as `status`, is set", ofMachine: true,
		advice:   "Give shell variables other names than `status`.",
		wordings: "read-only variable: ",
	},
	{
		kind: BareGlob, problem: "zsh stops {program} at a pattern that has no quotes", ofMachine: true,
		advice:   "Put quotes around arguments of {program} that hold `*`, `?` or `[`.",
		wordings: "no matches found: {}",
	},
	{
		kind: NoField, problem: "{program} has no JSON field {name}", ofMachine: true,
		advice:   "Leave out {name}. `--json` with no value lists the fields.",
		wordings: "unknown json field: {}",
	},
	{
		kind: NoTask, class: "unknown-subcommand",
		problem: "{program} has no script or target {name}",
		advice:  "Do not call {name}. List the scripts or targets of {program} first.",
		mend:    "Add one named {name}.",
		wordings: "missing script: {}|script not found {}|no rule to make target {}|does not contain recipe {}|" +
			"no task {} found|task {} not found|task {} does not exist|don't know how to build task {}|" +
			"command {} not found.|could not find command {}|none of the selected packages has a {} script|" +
			"couldn't find a script named {}|task not found: {}|" +
			"could not find task {}|no such service: {}|no bin target named {}|no test target named {}",
	},
	{
		kind: NoProgram, class: "command-not-found",
		problem: "{name} is not installed, or not on the PATH", ofMachine: true,
		advice: "Do not call {name}. Find another way, or ask the user.",
		mend:   "Install {name}, or put it on the PATH that sessions get.",
		wordings: "command not found: {}|{}: command not found|{}: not found|command {} not found|" +
			"the term {} is not recognized|{} is not recognized as an internal|fish: unknown command: {}|" +
			"env: {}: no such file|make: {}: no such file|exec: {}: executable file not found|spawn {} enoent|" +
			"failed to spawn: {}|could not locate executable {}",
	},
	{
		kind: NoFlag, class: "unknown-option",
		problem: "{program} does not take the flag {name}", ofMachine: true,
		advice: "Call {program} without {name}.",
		wordings: "illegal option -- {}|invalid option -- {}|unknown option -- {}|unrecognized option {}|" +
			"unrecognized option: {}|unknown flag: {}|unknown shorthand flag: {}|unexpected argument {}|" +
			"found argument {} which wasn't expected|flag provided but not defined: {}|unrecognized arguments: {}|" +
			"unrecognized argument: {}|no such option: {}|no such option {}|unknown option: {}|unknown option {}|" +
			"unknown switch {}|bad option: {}|invalid option: {}|{}: invalid option|unknown predicate {}|" +
			"{}: unknown primary|cannot be found that matches parameter name {}|unknown argument: {}|" +
			"unrecognized flag {}|unknown compiler option {}|unknown options: {}",
	},
	{
		kind: NoSubcommand, class: "unknown-subcommand",
		problem: "{program} has no subcommand {name}", ofMachine: true,
		advice: "Do not call {program} with {name}. Its help lists the subcommands.",
		wordings: "unrecognized subcommand {}|unknown command: docker {}|unknown command {}|unknown command: {}|" +
			"{} is not a git command|{} is not a docker command|no such command: {}|no such command {}|" +
			"no such subcommand: {}|{}: unknown command|invalid choice: {}|unknown subcommand {}|" +
			"unknown subcommand: {}|unrecognized command {}|the command {} does not exist",
	},
	{
		kind: NoModule, class: "import-error",
		problem: "The module {name} cannot be found",
		advice:  "Check that the project's dependencies are installed, and its own environment is used, before you run it.",
		wordings: "no module named {}|cannot find module {}|cannot find package {}|can't resolve {}|" +
			"failed to resolve import {}|no required module provides package {}|can't find crate for {}|" +
			"missing go.sum entry for module providing package {}|cannot load such file -- {}|" +
			"specified module {} was not loaded",
	},
	{
		kind: StrayFiles, problem: "Tests pick up stray files under {name}, and fail on modules that are missing there",
		advice: "Give the test runner only the project's own folders, or exclude {name} in its configuration.",
	},
	{
		kind: NoSetting, problem: "The variable {name} is not set",
		advice: "Load the project's environment, which has to set {name}, before you run it.",
		wordings: "keyerror: {}|{}: unbound variable|{} is not set|{} not set|{} must be set|" +
			"{} environment variable is required|{} environment variable is not|{} environment variable not|" +
			"environment variable {} is not|environment variable not found: {}|" +
			"missing environment variable: {}|missing required environment variable: {}|missing {}|{} is required",
	},
	{
		kind: NoBranch, problem: "There is no branch {name}",
		advice: "Do not assume {name}: `git branch -a` lists the branches.",
		wordings: "fatal: ambiguous argument {}|couldn't find remote ref {}|error: src refspec {}|" +
			"error: pathspec {} did not match|invalid reference: {}|invalid upstream {}|not a valid object name {}",
	},
	{
		kind: NotRunnable, problem: "{name} is not executable",
		advice:   "Start {name} through its interpreter.",
		mend:     "Commit it as executable, with `git update-index --chmod=+x`.",
		wordings: "permission denied: {}|{}: permission denied",
	},
	{
		kind: NoFolder, problem: "`cd` finds no folder {name} where the shell is",
		advice: "The shell stays where the last command left it. Use an absolute path with `cd`.",
		wordings: "cd: {}: no such file|no such file or directory: {}|can't cd to {}|" +
			"set-location: cannot find path {}|set-location : cannot find path {}|cd : cannot find path {}",
	},
	{
		kind: NoFile, problem: "{name} does not exist",
		advice: "Search for the file instead of guessing that path.",
		wordings: "can't open file {}|can't read {}: no such|cannot access {}: no such|cannot open {} for reading|" +
			"no such file or directory: {}|no such file or directory, open {}|{}: no such file or directory|" +
			"file or directory not found: {}|cannot find path {}|file does not exist|path does not exist|" +
			"file not found",
	},
	{kind: Unformatted}, {kind: Unprepared}, {kind: Refused}, {kind: BadWord},
	{
		kind: Unforeseen, problem: "{program} keeps failing with the same error",
		mend: "See what the error asks for and how the session went on, and write that into the project's instructions.",
	},
}

func (k Kind) description() description {
	for i := range kinds {
		if kinds[i].kind == k {
			return kinds[i]
		}
	}
	return description{}
}

// OfMachine reports whether the kind comes from a machine's set-up, whichever project meets it.
func (k Kind) OfMachine() bool { return k.description().ofMachine }
