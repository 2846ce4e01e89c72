package habits_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/elliotchance/pie/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/pipelinetest"
)

const noPytest = "$ pytest -q => bash: pytest: command not found"

func TestAMistakeInThreeSessionsGetsTheFixThatWorked(t *testing.T) {
	for name, c := range map[string]struct {
		script       []string
		subject, fix string
	}{
		"python": {
			[]string{noPytest, "$ ruff check . => zsh: command not found: ruff", "$ uv run ruff check .",
				"$ uv run pytest -q", noPytest},
			"pytest", "Run it through `uv run`.",
		},
		"rust": {
			[]string{"$ cargo test 2>&1 | tail -> error: could not find `Cargo.toml` in `/srv/shop`", "$ ls",
				"$ cd engine && cargo test"},
			"cargo (wrong folder)", "Run it in the project's folder `engine/`.",
		},
		"docker": {
			[]string{"$ docker-compose up -d => sh: 1: docker-compose: not found", "$ docker compose up -d"},
			"docker-compose", "Use `docker compose` instead.",
		},
		"powershell": {
			[]string{"PS python .\\tools\\gen.py => python : The term 'python' is not recognized as the name of a cmdlet",
				"PS py .\\tools\\gen.py"},
			"python", "Use `py` instead.",
		},
		"make": {
			[]string{"$ make test => make: *** No rule to make target 'test'.  Stop.", "Read Makefile", "$ make check"},
			"make test", "Use `make check` instead.",
		},
		"a file": {
			[]string{"Read lib/tax.js => File does not exist.", "Read lib/tax.ts"},
			"lib/tax.js", "Use `lib/tax.ts` instead.",
		},
		"a build that needs a variable": {
			[]string{"$ cargo build => " + strings.Repeat("   Compiling a v1.0\n", 9) +
				"error: the system library `ssl` is out of reach",
				"$ OPENSSL_DIR=/opt/ssl cargo build"},
			"cargo build", "Set the variable `OPENSSL_DIR` for it.",
		},
		"unforeseen words": {
			[]string{"$ shopctl migrate => shopctl: no tenant chosen for run 17", "$ SHOP_TENANT=acme shopctl migrate"},
			"shopctl migrate", "Set the variable `SHOP_TENANT` for it.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.run(2, c.script...)
			require.Empty(t, f.insights(), "two sessions are no pattern")
			f.run(1, c.script...)
			found := f.only("repeated-mistake")
			assert.Contains(t, found.Subject, c.subject)
			assert.Equal(t, c.fix+" That worked in 3 sessions.", found.Fix)
			assert.Equal(t, "shop", found.Project)
			assert.Equal(t, 3, found.Sessions)
			assert.Regexp(t, `^s1:\d+$`, found.Evidence[0])
		})
	}
}

func TestOrdinaryWorkGivesNoFinding(t *testing.T) {
	f := newFleet(t)
	f.run(6,
		"> commit and push", "> what does this function do?", "> yes, go ahead",
		"Read NOTES.md => File does not exist.", "Edit NOTES.md",
		"$ ls *.lock => zsh: no matches found: *.lock",
		"$ pytest => ModuleNotFoundError: No module named 'shop.vat'", "Edit shop/vat.py", "$ pytest",
		"$ cargo test => assertion failed: total == 3", "Edit src/lib.rs", "$ cargo fmt", "$ cargo test",
		"$ go test ./... => panic: runtime error: slice bounds\n\tcart.go:12 +0x1d", "Edit cart.go", "$ go test ./...",
		"Edit a.py => "+refusal, "Edit a.py => String to replace not found in file.",
		"$ git push => ! [rejected] main -> main (fetch first)", "$ git pull", "$ git push",
		"Stop ./guard.sh => [./guard.sh]: write the tests first",
		"Edit a.py ~3s", "Edit a.py ~9s", "Edit a.py ~25s", "Edit a.py ~70s",
	)
	assert.Empty(t, f.insights())
}

func TestForceIsNoFixAndNoFixIsNoFinding(t *testing.T) {
	const stale = "$ shopctl deploy => shopctl: the lease is stale"
	f := newFleet(t)
	f.run(3, stale, "$ shopctl deploy --force")
	assert.Empty(t, f.insights())

	f.run(1, stale, "$ shopctl deploy --renew")
	assert.Contains(t, f.only("repeated-mistake").Fix, "`--renew`")
}

func TestTheInstructionThatCausesAMistakeIsCited(t *testing.T) {
	f := newFleet(t)
	f.dir = f.Dir
	f.Write(".claude/skills/ship/SKILL.md", "# Ship\r\n\r\nDo not call `pytest` on CI.\r\n```\r\npytest -q\r\n```\r\n")
	f.Write("AGENTS.md", "We test with pytest, as in `uv run pytest`.\n")
	f.machine = "alpha"
	f.run(3, noPytest, "$ uv run pytest -q")
	assert.Contains(t, f.only("repeated-mistake").Fix, ".claude/skills/ship/SKILL.md:5 tells sessions otherwise")
}

func TestAMissingInstallIsOneFindingWhateverItBreaks(t *testing.T) {
	f := newFleet(t)
	f.run(3, "$ npm test => Error: Cannot find module 'zod'", "$ npm ci", "$ npm test")
	f.run(3, "$ npm run lint => sh: eslint: command not found", "$ npm ci && npm run lint")
	found := f.only("run-first")
	assert.Equal(t, "npm ci", found.Subject)
	assert.Equal(t, 6, found.Sessions)
	assert.Contains(t, found.Summary, "for lack of `zod` or `eslint`")
}

func TestAFormatterThatCuresACheckComesFirst(t *testing.T) {
	f := newFleet(t)
	f.run(3, "$ cargo fmt --check => Diff in src/lib.rs:4:", "$ cargo fmt", "$ cargo fmt --check")
	found := f.only("run-first")
	assert.Contains(t, found.Summary, "`cargo fmt --check` fails when edited files are not formatted")
	assert.Contains(t, found.Fix, "Run `cargo fmt` first.")
}

func TestAMachinesMistakeIsOneFindingAcrossProjects(t *testing.T) {
	f := newFleet(t)
	script := []string{"$ python a.py => python: command not found", "$ python3 a.py"}
	f.run(4, script...)
	f.dir = "/srv/blog"
	f.run(3, script...)
	f.machine = "gamma"
	f.run(1, "$ python a.py")
	found := f.only("repeated-mistake")
	assert.Equal(t, []any{"shop", 7, []string{"beta"}}, []any{found.Project, found.Sessions, found.Machines})
	assert.Contains(t, found.Summary, "blog")
}

func TestSlowHooks(t *testing.T) {
	f := newFleet(t)
	f.run(19, "Stop $CLAUDE_PROJECT_DIR/.claude/hooks/sum.sh --key hunter2 ~3s", "Stop notify-send done ~100ms")
	require.Empty(t, f.insights())
	f.run(1, "Stop $CLAUDE_PROJECT_DIR/.claude/hooks/sum.sh --key hunter2 ~3s")
	found := f.only("slow-hook")
	assert.Contains(t, found.Summary, "The Stop hook `sum.sh` takes 3.0 s each time: 1 minute of waiting over 20 runs")
	f.run(1, "Stop $CLAUDE_PROJECT_DIR/.claude/hooks/sum.sh --key hunter2 ~100ms")
	assert.Equal(t, found.Evidence, f.only("slow-hook").Evidence, "a quick run is no evidence")

	f = newFleet(t)
	f.run(2, slices.Repeat([]string{"Read a.py", "Edit a.py ~4s"}, 10)...)
	assert.Contains(t, f.only("slow-hook").Summary, "Every Edit takes 4.0 s")
}

func TestAFailingHook(t *testing.T) {
	f := newFleet(t)
	f.run(3, "$ ls", "Stop python3 hooks/log.py => Failed with non-blocking status code: no such table")
	found := f.only("failing-hook")
	assert.Contains(t, found.Summary, "The Stop hook `python3 hooks/log.py` fails")
	assert.Contains(t, found.Fix, "hubsync sessions show s3:3")
}

func TestACommandThatIsMostlyRefused(t *testing.T) {
	f := newFleet(t)
	f.run(3, "$ cargo fmt && cargo bench => "+refusal, "$ git push => "+refusal)
	f.run(10, "$ git push")
	assert.Contains(t, f.only("repeated-refusal").Summary, "You refused `cargo bench` 3 times in 3 sessions")
}

// approve records three sessions in which the user approved each of the shell lines twice.
func (f *fleet) approve(lines ...string) {
	approved, err := json.Marshal(pie.Map(lines, func(line string) records.Approval {
		return records.Approval{Tool: "Bash", Command: toolcall.Shape(line), Times: 2}
	}))
	require.NoError(f.t, err)
	for i := range 3 {
		f.Append(hub.SignalsDir+"/2031-03-04-beta.jsonl", fmt.Sprintf(`{"v":1,"id":"t%d","ts":"2031-03-04T10:00:00Z",`+
			`"event":"turn","session_id":"a%[1]d","machine":"beta","project":"shop","approved":%s}`, i, approved))
	}
}

func TestAHarmlessCommandThatKeepsNeedingApproval(t *testing.T) {
	f := newFleet(t)
	f.approve("cargo test", "git push", "find . -name a")
	assert.Contains(t, f.only("repeated-approval").Fix, "`Bash(cargo test:*)`")
	assert.Equal(t, []string{"Sessions keep waiting for permission to run cargo test"}, pipelinetest.Titles(f.Learn()))
}

// An allow rule matches the start of a command, so it would also allow `git remote set-url`, `gofmt -w`,
// `ruff check --fix` and the like.
func TestNoAllowRuleIsAdvisedThatWouldAlsoAllowWriting(t *testing.T) {
	for _, line := range []string{
		"git remote -v", "gofmt -l .", "ruff check", "eslint .", "prettier --check .", "git branch --list", "git tag -l",
		"git stash list; git stash", "sed -n 1p a", "golangci-lint run", "cargo clippy", "npm run lint", "git config -l",
	} {
		f := newFleet(t)
		f.approve(line)
		assert.Empty(t, f.insights(), line)
	}
}

func TestAFailingHookIsQuotedUntilItHasBeenMended(t *testing.T) {
	f := newFleet(t)
	f.run(3, "Stop ./notify.sh => Failed with non-blocking status code: starting\nnotify: no bell")
	f.run(9, "Stop ./notify.sh")
	assert.Contains(t, f.only("failing-hook").Summary, `fails ("notify: no bell")`)
	f.run(1, "Stop ./notify.sh")
	assert.Empty(t, f.insights())
}

func TestOneLongWaitForAPersonIsNotTheCostOfAMistake(t *testing.T) {
	f := newFleet(t)
	f.run(3, noPytest+" ~10s", "$ uv run pytest -q")
	f.run(1, noPytest+" ~4m", "$ uv run pytest -q")
	assert.InDelta(t, 1, f.only("repeated-mistake").Minutes, 0.01)
	assert.Contains(t, f.Learn().Markdown(), "; it cost 1 minute (repeated-mistake")
}
