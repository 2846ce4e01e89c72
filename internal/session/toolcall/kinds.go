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

// description is how a kind is recognised. What is said about it is in package lesson.
type description struct {
	kind Kind
	// class is the error class that records give to a failure of this kind. Without one, errorClasses decides.
	class string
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
		wordings: "unknown skill: {}|skill {} not found|unknown slash command: {}",
	},
	{kind: NoAgent, wordings: "agent type {} not found"},
	{
		kind: NoTool, class: "unknown-tool",
		wordings: "no such tool available: {}|tool {} not found in registry|unsupported call: {}",
	},
	{kind: LargeFile, class: "too-large", wordings: "exceeds maximum allowed"},
	{kind: IsFolder, wordings: "illegal operation on a directory|path is a directory, not a file"},
	{
		kind: Sandboxed, blames: anyProgram, wordings: "operation not permitted|failed to verify certificate: x509: osstatus",
	},
	{kind: NoEndpoint, blames: "gh", wordings: "gh: not found (http 404)"},
	{kind: "zsh-equals", wordings: ": = not found|: == not found|: === not found|: ==== not found|: ===== not found"},
	{kind: "bad-substitution", wordings: ": bad substitution|declare: -a: invalid option"},
	{kind: "cd-drive", blames: "cd", wordings: "cd: too many arguments"},
	{kind: Backslashes},
	{kind: "branch-in-worktree", blames: anyProgram, wordings: "is already used by worktree at|is already checked out at"},
	{
		kind: "own-pull-request", blames: "gh", wordings: "can not approve your own pull|can not request changes on your own",
	},
	{kind: "projects-classic", blames: "gh", wordings: "projects (classic) is being deprecated"},
	{kind: "protected-branch", blames: "git", wordings: "error: gh006|error: gh013|not allowed to push code to protected"},
	{
		kind: Stub, class: "command-not-found",
		wordings: "{} was not found; run without|no version is set for command {}|no version is set for shim: {}",
	},
	{
		kind: WrongFolder, blames: anyProgram,
		class: "wrong-folder",
		wordings: "go.mod file not found|does not contain main module|cannot find main module|" +
			"could not find `cargo.toml`|could not read package.json|no package.json|couldn't find a package.json|" +
			"no_importer_manifest_found|no_pkg_manifest|no makefile found|no configuration file provided|" +
			"could not find a pyproject.toml|no `pyproject.toml` found|not a git repository|no pom in this directory|" +
			"error msb1003|could not locate gemfile|no justfile found|does not contain a gradle build|" +
			"error: no configuration files|no pubspec.yaml file found|could not find a mix.project",
	},
	{kind: WrongRepo, blames: "gh", wordings: "could not resolve to a repository"},
	{
		kind: "signing", blames: "git",
		wordings: "failed to sign the data|signing failed|failed to write commit object|" +
			"couldn't load public key",
	},
	{
		kind: "daemon-down", blames: "docker",
		wordings: "cannot connect to the docker daemon|docker daemon is not running|error during connect|" +
			"failed to connect to the docker api",
	},
	{
		kind: "managed-python", blames: anyProgram,
		wordings: "error: externally-managed-environment|no virtual environment found",
	},
	{kind: "no-and-operator", wordings: "is not a valid statement separator"},
	{kind: "scripts-disabled", blames: anyProgram, wordings: "cannot be loaded because running scripts is disabled"},
	{
		kind: "bsd-sed", blames: "sed",
		wordings: "invalid command code|extra characters at the end of|undefined label|" +
			"-i may not be used with stdin",
	},
	{kind: "console-encoding", wordings: "'charmap' codec can't"},
	{
		kind: "needs-terminal", blames: anyProgram,
		wordings: "input device is not a tty|terminal is required to read the password|no tty present|" +
			"stdin is not a terminal|when not running interactively",
	},
	{
		kind: "logged-out", blames: anyProgram,
		wordings: "please run: gh auth login|please run:  gh auth login|permission denied (publickey|" +
			"could not read username for|authentication failed for|unable to locate credentials|http 401: bad credentials|" +
			"must be logged in to the server",
	},
	{kind: "no-identity", blames: "git", wordings: "author identity unknown"},
	{kind: "no-upstream", blames: "git", wordings: "has no upstream branch"},
	{kind: "ignored-path", blames: "git", wordings: "paths are ignored by one of your .gitignore"},
	{
		kind: "commit-message", blames: "git",
		wordings: "commit-msg script failed|commit-msg hook failed|commit-msg hook exited with code",
	},
	{kind: "port-taken", blames: anyProgram, wordings: "address already in use|port is already allocated"},
	{kind: "read-only-variable", wordings: "read-only variable: "},
	{kind: BareGlob, wordings: "no matches found: {}"},
	{kind: NoField, wordings: "unknown json field: {}"},
	{
		kind: NoTask, class: "unknown-subcommand",
		wordings: "missing script: {}|script not found {}|no rule to make target {}|does not contain recipe {}|" +
			"no task {} found|task {} not found|task {} does not exist|don't know how to build task {}|" +
			"command {} not found.|could not find command {}|none of the selected packages has a {} script|" +
			"couldn't find a script named {}|task not found: {}|" +
			"could not find task {}|no such service: {}|no bin target named {}|no test target named {}",
	},
	{
		kind: NoProgram, class: "command-not-found",
		wordings: "command not found: {}|{}: command not found|{}: not found|command {} not found|" +
			"the term {} is not recognized|{} is not recognized as an internal|fish: unknown command: {}|" +
			"env: {}: no such file|make: {}: no such file|exec: {}: executable file not found|spawn {} enoent|" +
			"failed to spawn: {}|could not locate executable {}",
	},
	{
		kind: NoFlag, class: "unknown-option",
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
		wordings: "unrecognized subcommand {}|unknown command: docker {}|unknown command {}|unknown command: {}|" +
			"{} is not a git command|{} is not a docker command|no such command: {}|no such command {}|" +
			"no such subcommand: {}|{}: unknown command|invalid choice: {}|unknown subcommand {}|" +
			"unknown subcommand: {}|unrecognized command {}|the command {} does not exist",
	},
	{
		kind: NoModule, class: "import-error",
		wordings: "no module named {}|cannot find module {}|cannot find package {}|can't resolve {}|" +
			"failed to resolve import {}|no required module provides package {}|can't find crate for {}|" +
			"missing go.sum entry for module providing package {}|cannot load such file -- {}|" +
			"specified module {} was not loaded",
	},
	{kind: StrayFiles},
	{
		kind: NoSetting,
		wordings: "keyerror: {}|{}: unbound variable|{} is not set|{} not set|{} must be set|" +
			"{} environment variable is required|{} environment variable is not|{} environment variable not|" +
			"environment variable {} is not|environment variable not found: {}|" +
			"missing environment variable: {}|missing required environment variable: {}|missing {}|{} is required",
	},
	{
		kind: NoBranch,
		wordings: "fatal: ambiguous argument {}|couldn't find remote ref {}|error: src refspec {}|" +
			"error: pathspec {} did not match|invalid reference: {}|invalid upstream {}|not a valid object name {}",
	},
	{kind: NotRunnable, wordings: "permission denied: {}|{}: permission denied"},
	{
		kind: NoFolder,
		wordings: "cd: {}: no such file|no such file or directory: {}|can't cd to {}|" +
			"set-location: cannot find path {}|set-location : cannot find path {}|cd : cannot find path {}",
	},
	{
		kind: NoFile,
		wordings: "can't open file {}|can't read {}: no such|cannot access {}: no such|cannot open {} for reading|" +
			"no such file or directory: {}|no such file or directory, open {}|{}: no such file or directory|" +
			"file or directory not found: {}|cannot find path {}|file does not exist|path does not exist|" +
			"file not found",
	},
	{kind: Unformatted},
	{kind: BadWord},
	{kind: Unforeseen},
	{kind: Unprepared},
	{kind: Refused},
}

func (k Kind) description() description {
	for i := range kinds {
		if kinds[i].kind == k {
			return kinds[i]
		}
	}
	return description{}
}
