//go:build unix

package hooks_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/hub"
)

var (
	killSeed   = flag.Uint64("kill.seed", 1, "the seed of the first round of kills")
	killRounds = flag.Uint64("kill.rounds", 2, "how many rounds of kills to run")
)

// A round lets turns pile up, and kills the real process at random moments until it has recorded them all.
// Now and then a push takes records out of the outbox in between. Every other round keeps its turns unshared.
func TestKillsLoseAndDoubleNoRecord(t *testing.T) {
	const turns = 30
	for seed := *killSeed; seed < *killSeed+*killRounds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			c := newClone(t, []string{"machines: {alpha: {contributes: [corrections]}}\n", ""}[seed%2])
			c.send("SessionStart")
			c.options.StartFinishing = func() error { return nil }
			for i := range turns {
				c.say("Go on")
				c.use("Edit", fmt.Sprint(i, ".py"))
				c.use("Edit", fmt.Sprint(i, ".py"))
				c.send("Stop")
			}
			kills := 0
			for due := c.due(); due > 0; due = c.due() {
				process := c.Hubsync("finish-turns")
				require.NoError(t, process.Start())
				// Most of the process's time is its start. Waiting for one turn puts the kill into the work on the next.
				if random.IntN(4) > 0 {
					require.Eventually(t, func() bool { return c.due() < due }, time.Minute, 50*time.Microsecond)
				}
				time.Sleep(time.Duration(random.Int64N(int64(time.Millisecond))))
				_ = process.Process.Kill()
				if process.Wait() != nil {
					kills++
				}
				if c.due() < turns && random.IntN(8) == 0 {
					c.pushWithoutFinishing()
				}
			}
			c.MustRun("push")
			t.Logf("killed %d times", kills)

			all := c.Git("grep", "-h", "session_id", "origin/main", "--", hub.StateDir)
			unshared, _ := os.ReadFile(c.Path(".git/hubsync/sessions/unshared/session-signals/2031-03-04-alpha.jsonl"))
			var got, want []string
			for line := range strings.Lines(string(unshared) + all) {
				got = append(got, gjson.Get(line, "[tool_calls,files_edited.0,file,edit_sequence_id]").Raw)
			}
			for i := range turns {
				want = append(want, fmt.Sprintf(`[2,"%d.py"]`, i), fmt.Sprintf(`["%d.py",%d]`, i, 2*i+2))
			}
			require.ElementsMatch(t, want, got)
		})
	}
}

func (c testClone) due() (count int) {
	entries, err := os.ReadDir(c.sessionsFolder() + "/due")
	require.NoError(c.t, err)
	return len(entries)
}

// pushWithoutFinishing stands for a push that was already running when the turns became due.
func (c testClone) pushWithoutFinishing() {
	require.NoError(c.t, os.Rename(c.sessionsFolder(), c.sessionsFolder()+"-hidden"))
	c.MustRun("push")
	require.NoError(c.t, os.Rename(c.sessionsFolder()+"-hidden", c.sessionsFolder()))
}
