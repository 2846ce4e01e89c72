package lesson

import "hubsync/internal/session/toolcall"

// teaching is what is said and assumed about one kind of mistake.
type teaching struct {
	// problem and advice are hubsync's own words, with places for {program}, {name}, {command} and {folder}.
	// The advice is for when no session has shown what works. A kind that has none is then stated as a fact.
	problem, advice string
	// mend is what a person can do about the cause.
	mend string
	// sessions is how many must make the mistake before it is told without a cure. With 0 it never is.
	sessions int
	// ofMachine marks what comes from a machine's set-up, whichever project meets it.
	ofMachine bool
	// ofCommand marks a mistake that is over once the same command works.
	ofCommand bool
	// prepared marks what another command can cure by running first.
	prepared bool
	// ofFolder marks what running in another folder can cure.
	ofFolder bool
	// incurable marks a guard, whose ways round are never taught, and what the advice says best.
	incurable bool
	// fitful marks what can come and go. Once it has come back after a success, successes no longer end it.
	fitful bool
	// together marks a kind whose mistakes make one lesson.
	together bool
}

var teachings = map[toolcall.Kind]teaching{
	toolcall.NoProgram: {
		problem:  "{name} is not installed, or not on the PATH",
		mend:     "Install {name}, or put it on the PATH that sessions get.",
		sessions: 1, ofMachine: true, ofCommand: true, prepared: true,
	},
	toolcall.Stub: {
		problem: "{name} is only a stub or shim here, which starts nothing", mend: "Install {name}, or remove its stub.",
		sessions: 1, ofMachine: true, prepared: true,
	},
	toolcall.NoSubcommand: {problem: "{program} has no subcommand {name}", sessions: 1},
	toolcall.NoTask: {
		problem: "{program} has no script or target {name} in {folder}", mend: "Add one named {name}.", sessions: 1,
	},
	toolcall.NoFlag: {problem: "{program} does not take the flag {name}", sessions: 1},
	toolcall.NoField: {
		problem: "{program} has no JSON field {name}", advice: "`--json` alone lists the fields.", sessions: 1,
	},
	toolcall.BadWord: {problem: "{program} fails on {name}", prepared: true},
	toolcall.NoSkill: {
		problem: "There is no skill {name}", mend: "Add a skill named {name}.",
		sessions: 1, ofMachine: true,
	},
	toolcall.NoAgent: {
		problem: "There is no agent type {name}", sessions: 1, ofMachine: true,
	},
	toolcall.NoTool: {problem: "There is no tool {name}", sessions: 2, ofMachine: true, incurable: true},
	toolcall.NoModule: {
		problem:  "{command} can fail for lack of the module {name}",
		sessions: 2, ofCommand: true, ofFolder: true, prepared: true, fitful: true,
	},
	toolcall.NoSetting: {
		problem:  "{command} can fail because the variable {name} is not set",
		mend:     "Set {name} for sessions, or say in the project's instructions where it comes from.",
		sessions: 1, ofCommand: true, prepared: true, fitful: true,
	},
	toolcall.StrayFiles: {
		problem:  "Tests pick up stray files under {name}, and fail on modules that are missing there",
		advice:   "Those failures are not from your change.",
		mend:     "Exclude {name} in the test runner's configuration.",
		sessions: 1, ofCommand: true, fitful: true, incurable: true,
	},
	toolcall.NoFile: {problem: "{name} does not exist", sessions: 2, prepared: true},
	toolcall.IsFolder: {
		problem: "{name} is a folder, which cannot be read as a file", sessions: 2, incurable: true,
	},
	toolcall.LargeFile: {
		problem: "{name} is too large to read whole", advice: "Search it, or read it with an offset and a limit.",
		sessions: 2, incurable: true,
	},
	toolcall.NotRunnable: {
		problem: "{name} is not executable", advice: "Start it through its interpreter.",
		mend: "Commit it as executable, with `git update-index --chmod=+x`.", sessions: 2,
	},
	toolcall.NoFolder: {
		problem: "`cd {bare}` fails when the shell is in {folder}",
		advice:  "The shell stays where the last call left it, so give `cd` an absolute path.", sessions: 2,
	},
	toolcall.WrongFolder: {problem: "{program} finds no project in {folder}", sessions: 2, fitful: true},
	toolcall.NoBranch: {
		problem: "There is no branch {name}", advice: "`git branch -a` lists the branches.", sessions: 2,
	},
	toolcall.WrongRepo: {
		problem: "{program} fails when the repository's owner or name is guessed",
		advice:  "Look them up with `gh repo view --json nameWithOwner`.", sessions: 1, incurable: true,
	},
	toolcall.NoEndpoint: {
		problem:  "{program} gives 404 when an endpoint's path is guessed",
		mend:     "Name the endpoints that sessions need in the project's instructions.",
		sessions: 2, incurable: true,
	},
	toolcall.Unformatted: {
		problem: "{program} fails when edited files are not formatted", advice: "Run the project's formatter first.",
		mend: "Add a hook that formats each file when an agent edits it.", sessions: 2, prepared: true, together: true,
	},
	toolcall.Unprepared: {problem: "{program} can fail", ofCommand: true, prepared: true, fitful: true},
	toolcall.Unforeseen: {problem: "{program} can fail", ofCommand: true, ofFolder: true, prepared: true},
	toolcall.Refused: {
		problem: "The user keeps refusing {program}", advice: "Do not run it unless the user asks for it.",
		sessions: 3, ofCommand: true, incurable: true,
	},
	toolcall.Sandboxed: {
		problem: "The sandbox, or the system, has not permitted {program}", advice: "If it stops you, ask the user.",
		mend:     "Decide whether the agent's sandbox should allow what {program} needs.",
		sessions: 1, ofMachine: true, incurable: true, fitful: true, together: true,
	},
	toolcall.BareGlob: {
		problem: "zsh stops {program} at a pattern that has no quotes", advice: "Quote arguments that hold `*`, `?` or `[`.",
		sessions: 1, ofMachine: true, incurable: true, together: true,
	},
	toolcall.Backslashes: {
		problem: "The shell is bash, which drops the backslashes of a Windows path",
		advice:  "Write paths with forward slashes, as in `/c/Users`.", sessions: 1, ofMachine: true, incurable: true,
	},
	"cd-drive": {
		problem: "The shell is bash, whose `cd` has no `/d`", advice: "Leave it out, and write paths as in `/c/Users`.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"zsh-equals": {
		problem:  "zsh stops at a word that starts with `=`, as in `echo ===` or `[ a == b ]`",
		advice:   "Put quotes around it.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"bad-substitution": {
		problem: "The shell lacks what bash 4 added, such as `${name,,}` and `declare -A`", advice: "Write POSIX shell.",
		sessions: 2, ofMachine: true, incurable: true,
	},
	"read-only-variable": {
		problem: "zsh reserves the variable `status`", advice: "Give shell variables other names.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"no-and-operator": {
		problem:  "This PowerShell does not know `&&` and `||`",
		advice:   "Separate commands with `;`, and test `$LASTEXITCODE`.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"scripts-disabled": {
		problem: "PowerShell's execution policy stops {program}", mend: "Decide whether PowerShell may run local scripts.",
		sessions: 1, ofMachine: true, incurable: true, ofCommand: true,
	},
	"bsd-sed": {
		problem: "This is BSD sed, whose `-i` needs a suffix", advice: "Write `sed -i ''`, or use the editing tool.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"console-encoding": {
		problem: "Python cannot handle Unicode in this machine's code page", advice: "Set `PYTHONUTF8=1` for the command.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"managed-python": {
		problem: "{program} may not install into the system's Python", advice: "Install into a virtual environment.",
		sessions: 1, ofMachine: true, incurable: true,
	},
	"needs-terminal": {
		problem: "{command} can wait for a terminal, and a session has none", sessions: 2, ofMachine: true, incurable: true,
	},
	"signing": {
		problem:  "Commit signing fails at times",
		advice:   "Do not retry, and leave signing on: ask the user to unlock the key.",
		mend:     "Unlock your signing key or its agent before a long session, or let it stay unlocked for longer.",
		sessions: 1, ofMachine: true, incurable: true, ofCommand: true, fitful: true,
	},
	"logged-out": {
		problem: "{program} is at times not logged in, or has no key", advice: "Retrying does not help: ask the user.",
		sessions: 1, ofMachine: true, incurable: true, ofCommand: true, fitful: true,
	},
	"daemon-down": {
		problem: "The Docker daemon is at times not running", advice: "Check with `docker info` first.",
		mend:     "Have Docker start when you log in.",
		sessions: 1, ofMachine: true, incurable: true, ofCommand: true, fitful: true,
	},
	"no-identity": {
		problem: "{program} does not know who commits", advice: "Ask the user to set `user.name` and `user.email`.",
		sessions: 1, ofMachine: true, incurable: true, ofCommand: true,
	},
	"no-upstream": {
		problem: "A new branch has no upstream", advice: "Push it with `git push -u origin HEAD`.",
		mend: "Run `git config push.autoSetupRemote true`.", sessions: 2, incurable: true,
	},
	"ignored-path": {
		problem: "`git add` fails on files that the project ignores",
		advice:  "Leave them out; `git check-ignore` tells which.",
		mend:    "If they belong in the repository, take them out of `.gitignore`.", sessions: 2, incurable: true,
	},
	"commit-message": {
		problem: "The project's hook turns down commit messages in another style",
		advice:  "Read its rules and `git log -5` first.", sessions: 1, incurable: true,
	},
	"protected-branch": {
		problem: "The remote's rules refuse some pushes, such as to a protected branch", sessions: 1, incurable: true,
	},
	"branch-in-worktree": {
		problem: "{program} fails when it switches to a branch that another worktree has checked out",
		advice:  "`git worktree list` tells which.", sessions: 2, incurable: true, together: true,
	},
	"own-pull-request": {
		problem: "`gh pr review` can only comment on the user's own pull requests", sessions: 1, incurable: true,
	},
	"projects-classic": {
		problem: "This `gh` is too old for {program}, which asks for classic Projects", mend: "Upgrade `gh`.",
		sessions: 1, ofMachine: true, ofCommand: true,
	},
	"port-taken": {
		problem: "The port that {command} wants is at times taken", advice: "Look whether the server is running already.",
		sessions: 2, incurable: true,
	},
}
