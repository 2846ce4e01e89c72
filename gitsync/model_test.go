package gitsync_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

var (
	modelOperations = flag.Int64("model.operations", 100, "how many operations the random histories make in all")
	modelFor        = flag.Duration("model.for", 0, "start no history after this time")
	modelSeed       = flag.Uint64("model.seed", 1, "the seed of the first history; each further one adds 1")
	modelBinary     = flag.String("model.binary", "", "test this program, named hubsync, such as an earlier release")
)

const maxHistoryLength = 250

// TestRandomHistoriesLoseAndDoubleNothing lets three real clones record, sync, crash and use plain git, also
// at the same moment. A seed fixes the operations, but not how those that run at once interleave.
func TestRandomHistoriesLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	var started, passed atomic.Int64
	var seeds atomic.Uint64
	begun := time.Now()
	length := min(maxHistoryLength, *modelOperations/2)
	goesOn := func() bool {
		return !t.Failed() && (*modelFor == 0 || time.Since(begun) < *modelFor) &&
			started.Add(length)-length < *modelOperations
	}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for goesOn() {
				seed := *modelSeed + seeds.Add(1) - 1
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					made := runHistory(t, seed, int(length))
					t.Logf("%d operations have passed in %s", passed.Add(int64(made)), time.Since(begun).Round(time.Second))
				})
			}
		})
	}
	workers.Wait()
}

// model knows what must be on the remote at the end of a history.
type model struct {
	*world
	random  *rand.Rand
	clones  []*clone
	records map[string]*written // by their id
	work    []string            // the files that users have committed
	done    []string            // the operations so far
	ids     int
}

// written is one record.
type written struct {
	folder string
	fields map[string]any // that it must have; none for a candidate
	// mayBeGone is for another program's record that the user threw away before a push, or one that was used up.
	mayBeGone bool
}

// clone is one machine, and what its user has open.
type clone struct {
	*fleettest.Machine
	onTopic     bool
	hasTopic    bool
	worktree    string     // the folder of a linked one, or ""
	unpublished []*written // other programs' records since the last push
}

func runHistory(t *testing.T, seed uint64, length int) (operations int) {
	transport := hub.TransportAuto
	if seed%4 == 2 {
		transport = hub.TransportGit
	}
	m := &model{
		world:   &world{TB: t, Fleet: fleettest.NewIn(t, memoryDir(t)), transport: transport},
		random:  rand.New(rand.NewPCG(seed, 0)),
		records: map[string]*written{},
	}
	defer func() {
		if t.Failed() {
			t.Logf("the history:\n%s", strings.Join(m.done, "\n"))
		}
	}()
	m.prepare()
	for len(m.done) < length {
		m.step(pick(m, m.clones...))
	}
	operations = len(m.done)
	m.finish()
	return operations
}

// memoryDir returns a folder in memory if the system has one. That of a failed history is kept.
func memoryDir(t *testing.T) string {
	if runtime.GOOS != "linux" {
		return t.TempDir()
	}
	dir, err := os.MkdirTemp("/dev/shm", "hubsync-model")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the clones are in %s", dir)
		} else {
			_ = os.RemoveAll(dir)
		}
	})
	return dir
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) nextID() string {
	m.ids++
	return fmt.Sprintf("id%04d", m.ids)
}

func (m *model) note(on *clone, operation string) { m.done = append(m.done, on.Name+": "+operation) }

func (m *model) installDriverOn(machine *fleettest.Machine) {
	_, err := gitsync.InstallDriver(m.Context(), machine.Hub(), false)
	require.NoError(m, err)
}

func (m *model) prepare() {
	m.Binary = *modelBinary
	m.alpha = m.Clone("alpha")
	m.alpha.Hubsync() // builds it, so that git finds its merge driver
	m.alpha.Write(hub.ConfigFile, m.config(""))
	m.alpha.Write(".gitignore", hub.LocalConfigFile+"\n"+hub.SessionsDir+"\n")
	m.alpha.Write("code.txt", "as it was\n")
	m.alpha.Write(daily, "")
	m.alpha.Write(candidates, "# Candidates\n\n")
	m.installDriverOn(m.alpha)
	m.alpha.Commit("Start the hub")
	m.alpha.Git("push", "--quiet", "--set-upstream", "origin", "main")
	for _, machine := range []*fleettest.Machine{m.alpha, m.Clone("beta"), m.Clone("gamma")} {
		on := &clone{Machine: machine}
		m.clones = append(m.clones, on)
		m.installDriverOn(machine)
		on.Write("code.txt", on.edit())
		on.Write("notes.txt", on.edit())
	}
}

// edit is what the user has in one tracked and one untracked file, and never commits.
func (c *clone) edit() string { return "edited on " + c.Name }

// finish brings every clone to rest, and compares the remote with the model.
func (m *model) finish() {
	for _, on := range m.clones {
		m.note(on, "finish")
		if on.has(".git/hubsync/checkout.json") {
			require.NoError(m, m.hubsync(on, "pull"))
		}
		sh(on.Machine, commitState+`
			git switch -q main 2>/dev/null || true
			! git rev-parse -q --verify topic >/dev/null || git merge -q --autostash --no-edit topic
			git pull -q --rebase --autostash`)
		require.Equal(m, "main", on.Git("branch", "--show-current"))
		require.NoError(m, m.hubsync(on, "push"))
	}
	m.checkRecords()
	history := m.Origin().Git("log", "--patch", "-m")
	for _, private := range []string{secret, "<<<<<<<", "edited on"} {
		require.NotContains(m, history, private)
	}
	m.Origin().Git("fsck", "--strict")
	for _, on := range m.clones {
		require.NoError(m, m.hubsync(on, "pull"))
		require.Equal(m, " M code.txt\n?? notes.txt", status(on.Machine), on.Name)
		require.Equal(m, m.tip(), on.Git("rev-parse", "HEAD"))
		require.Zero(m, m.waiting(on.Machine))
		m.checkEdits(on)
		for _, file := range m.work {
			require.Equal(m, file+"\n", on.Read(file))
		}
	}
}

func (m *model) checkEdits(on *clone) {
	require.Equal(m, on.edit()+on.edit(), on.Read("code.txt")+on.Read("notes.txt"))
}

func (m *model) checkRecords() {
	copies := map[string]int{}
	for file := range strings.FieldsSeq(m.Origin().Git("ls-tree", "-r", "--name-only", "main", hub.StateDir)) {
		content := m.published(file)
		if file == candidates {
			for id := range m.records {
				copies[id] += strings.Count(content, id)
			}
			continue
		}
		for decoder := json.NewDecoder(strings.NewReader(content)); decoder.More(); {
			var fields map[string]any
			require.NoError(m, decoder.Decode(&fields), "a record in %s is torn:\n%s", file, content)
			id := fmt.Sprint(fields["session_id"])
			require.Contains(m, m.records, id, "%s has a record that nobody wrote: %v", file, fields)
			require.Equal(m, m.records[id].folder, path.Dir(file))
			require.Subset(m, fields, m.records[id].fields, "%s has changed", id)
			copies[id]++
		}
	}
	for id, record := range m.records {
		require.LessOrEqual(m, copies[id], 1, "%s in %s is doubled", id, record.folder)
		require.True(m, copies[id] == 1 || record.mayBeGone, "%s in %s is lost", id, record.folder)
	}
}
