package habits_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

// These are findings that docs/findings.md judges, each with what makes it true and its fix specific. If they change,
// read the findings again.
func TestRealSessionsGiveTheFindingsThatWereJudged(t *testing.T) {
	fleettest.Need(t, "tar")
	const sample = "../../../../shared/samples/real-sessions.tar.xz"
	if _, err := os.Stat(sample); err != nil {
		t.Skip("needs " + sample)
	}
	dir := t.TempDir()
	require.NoError(t, exec.Command("tar", "xf", sample, "-C", dir).Run())
	const formatOnEdit = ".*PostToolUse hook"
	t.Setenv("PATH", "") // Whether a program is installed here says nothing about these people.
	for person, want := range map[string][]string{
		"a": {
			"slow-hook: Every Edit takes 5.0 s.*719 runs.*`/hooks`",
			"repeated-mistake: `cat`.*`-A`.* 15 .*Use `cat -v",
			"run-first: `bun run lint`.*Run `bun run lint:fix`" + formatOnEdit,
			"repeated-mistake: `rtk` has no subcommand `bun`.* 63 .*Run `bun` directly",
			"repeated-mistake: .*stray files under `tmp/`.*Exclude `tmp/`",
			"repeated-mistake: There is no skill `commit`: in 10 sessions",
			"repeated-mistake: `find -name`.*`rtk`.*keep `find`.*`grep`",
		},
		"b": {
			"slow-hook: The Stop hook `entire` takes 4.0 s.*async",
			"repeated-mistake: .*`CLICKHOUSE_URL` is not set.*`doppler run",
			"run-first: .*`@chkit/core`.*bun run build",
			"run-first: `bun run typecheck`.*Run `bun install`",
		},
		"c": {
			"slow-hook: The Stop hook `entire` takes 11.8 s",
			"repeated-mistake: Commit signing fails.*Unlock",
			"repeated-mistake: `gh`.*owner.*`gh repo view",
			"run-first: `pnpm lint`.*`npx eslint --fix" + formatOnEdit,
			"repeated-mistake: `docker` is not installed.*Install `docker`",
			"repeated-mistake: .*operations.rs` is too large",
		},
		"d": {
			"cold-return: .*11 times in 10 sessions.*`/compact`",
			"slow-hook: The Stop hook `entire` takes 4.1 s",
			"repeated-mistake: `go` finds no project.*`src/`",
			"repeated-mistake: `cd src` fails.*absolute path",
		},
		"e": {
			"cold-return: .*10 times in 9 sessions",
			"repeated-mistake: `gh api`.*404.*Name the endpoints",
			"repeated-mistake: `.golangci.yml` does not exist.*Use `.golangci.yaml`",
		},
		"f": {
			"repeated-mistake: There is no skill `commit`",
			"repeated-refusal: You refused `mise run test:ci` 4 times in 4 sessions.*not to run `mise run test:ci`",
			"repeated-refusal: You refused `mise run test:integration` 3 times",
			"repeated-mistake: .*checkpoint_test.go` is too large",
		},
	} {
		env := hub.Env{
			Hostname:  "alpha",
			Variables: map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(dir, "real-sessions", person)},
			Now:       func() time.Time { return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC) },
		}
		found, err := pipeline.FindInsights(t.Context(), env, nil, index.Filter{})
		require.NoError(t, err)
		var got []string
		for _, f := range found.Findings {
			got = append(got, f.Rule+": "+f.Summary+". "+f.Fix)
			assert.Regexp(t, "^[0-9a-f]{8}$", f.ID)
			assert.NotRegexp(t, "(?i)see what the error|`gh` is not installed|--force|--no-verify|sudo", got[len(got)-1])
		}
		all := strings.Join(got, "\n")
		assert.Len(t, got, len(want), "%s has\n%s", person, all)
		for _, pattern := range want {
			assert.Regexp(t, "(?m)^"+pattern, all, person)
		}
	}
}
