package gitsync_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
)

// The quick run is a few fixed histories. `make soak` overrides both numbers.
func init() {
	for name, value := range map[string]string{"rapid.checks": "2", "rapid.seed": "2031", "rapid.steps": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// model knows what must end up on the remote after any history of three real clones.
type model struct {
	*world
	written  map[string]string // each record's id, and its file
	removed  map[string]bool   // on purpose
	commits  []string          // the files that users have committed on the branch
	sequence int
}

func TestRandomHistoriesLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{hub.TransportAuto, hub.TransportGit} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(r *rapid.T) {
				m := &model{world: newWorld(t, transport), written: map[string]string{}, removed: map[string]bool{}}
				defer os.RemoveAll(m.Dir)
				m.TB = failsRapid{t, r}
				m.prepare()
				r.Repeat(m.actions())
				m.finish(r)
			})
		})
	}
}

// failsRapid lets the helpers fail one history, which rapid then shrinks.
type failsRapid struct {
	testing.TB
	history *rapid.T
}

func (f failsRapid) Errorf(format string, args ...any) { f.history.Errorf(format, args...) }
func (f failsRapid) FailNow()                          { f.history.FailNow() }

func (m *model) prepare() {
	m.installDriver()
	m.share(candidates, "# Candidates\n\n")
	gamma := m.join("gamma")
	gamma.Git("config", "merge.hubsync.driver", m.beta.Git("config", "merge.hubsync.driver"))
	for _, machine := range m.Machines {
		machine.Write("code.txt", "edited on "+machine.Name)
		machine.Write("notes.txt", "untracked on "+machine.Name)
	}
}

func (m *model) actions() map[string]func(*rapid.T) {
	actions := map[string]func(*rapid.T){}
	for name, action := range map[string]func(*rapid.T, *fleettest.Machine){
		"append": m.append, "append more": m.append, "append again": m.append,
		"reset": m.reset, "commit work": m.commitWork, "switch": m.switchBranch, "git pull": m.gitPull,
		"commit state": func(_ *rapid.T, on *fleettest.Machine) { commitState(on) },
		"git push": func(_ *rapid.T, on *fleettest.Machine) {
			// Plain git redacts nothing, so a careful user looks first.
			sh(on, `git log -p -m origin/main..main | grep -q `+secret+` || git push -q origin main || true`)
		},
		"sync": func(r *rapid.T, on *fleettest.Machine) {
			run := on.Run(drawCommand(r)...)
			require.Contains(r, []int{0, 3}, run.Code, run.Stderr)
		},
		"push": func(r *rapid.T, on *fleettest.Machine) {
			run := on.Run("push")
			require.Contains(r, []int{0, 3}, run.Code, run.Stderr)
		},
		"crash": func(r *rapid.T, on *fleettest.Machine) {
			on.Wait(m.withGit(on, killAt(rapid.IntRange(3, 24).Draw(r, "step")), drawCommand(r)...))
		},
		"forget": func(_ *rapid.T, on *fleettest.Machine) { sh(on, "rm -rf .git/hubsync") },
	} {
		actions[name] = func(r *rapid.T) {
			action(r, m.Machine(rapid.SampledFrom([]string{"alpha", "beta", "gamma"}).Draw(r, "machine")))
		}
	}
	return actions
}

func drawCommand(r *rapid.T) []string {
	return strings.Fields(
		rapid.SampledFrom(
			[]string{"push", "push --state-only", "push --state-only --from-hook --and-pull", "pull"}).Draw(r, "command"),
	)
}

func (m *model) nextID() string {
	m.sequence++
	return fmt.Sprintf("id%04d", m.sequence)
}

func (m *model) append(r *rapid.T, on *fleettest.Machine) {
	id, path := m.nextID(), rapid.SampledFrom([]string{daily, signals, candidates}).Draw(r, "file")
	m.written[id] = path
	if rapid.IntRange(0, 3).Draw(r, "secrecy") == 3 {
		id += " " + secret
	}
	if path == candidates {
		on.Append(path, "- "+id+"\n")
	} else {
		on.Append(path, record(id))
	}
}

func (m *model) reset(r *rapid.T, on *fleettest.Machine) {
	content := on.Read(candidates)
	for id := range m.written {
		m.removed[id] = m.removed[id] || strings.Contains(content, id)
	}
	on.Write(candidates, "# Candidates\n\n")
	run := on.Run("push", "--state-only", "--allow-deletes")
	require.Zero(r, run.Code, run.Stderr)
}

func commitState(on *fleettest.Machine) {
	sh(on,
		"git add "+hub.StateDir+"; git diff --cached --quiet "+hub.StateDir+" || git commit -qm 'Record by hand' "+hub.StateDir)
}

func onMain(on *fleettest.Machine) bool { return on.Read(".git/HEAD") == "ref: refs/heads/main\n" }

func (m *model) commitWork(_ *rapid.T, on *fleettest.Machine) {
	if path := m.nextID() + ".txt"; onMain(on) {
		sh(on, fmt.Sprintf("echo work > %[1]s; git add %[1]s; git commit -qm %[1]s %[1]s", path))
		m.commits = append(m.commits, path)
	}
}

func (m *model) switchBranch(r *rapid.T, on *fleettest.Machine) {
	if onMain(on) {
		on.Git("switch", "--quiet", "--create", m.nextID())
		return
	}
	// Records that are left behind on a branch go only with a push from it.
	commitState(on)
	run := on.Run("push")
	require.Contains(r, []int{0, 3}, run.Code, run.Stderr)
	on.Git("switch", "--quiet", "main")
}

func (m *model) gitPull(r *rapid.T, on *fleettest.Machine) {
	if how := rapid.SampledFrom([]string{"--rebase", "--no-rebase"}).Draw(r, "how"); onMain(on) {
		// git would leave its autostash behind if an untracked file were in the way.
		sh(on, "git add "+hub.StateDir)
		on.Git("pull", "--quiet", "--no-edit", "--autostash", how)
		require.Empty(r, on.Git("stash", "list"))
	}
}

func (m *model) finish(r *rapid.T) {
	for _, on := range m.Machines {
		if !onMain(on) {
			m.switchBranch(r, on)
		}
		if result := on.Run("push", "--and-pull"); strings.Contains(result.Stderr, "is a merge") {
			sh(on, "git add "+hub.StateDir+"; git pull --quiet --rebase --autostash")
		}
		m.push(on, "--allow-deletes")
	}
	files := map[string]string{
		daily:      m.published(daily),
		signals:    m.published(signals),
		candidates: m.published(candidates),
	}
	for id, path := range m.written {
		if copies := strings.Count(files[path], id); copies > 1 || copies == 0 && !m.removed[id] {
			r.Fatalf("%s is in %s %d times:\n%s", id, path, copies, files[path])
		}
	}
	subjects := strings.Split(m.Origin().Git("log", "--format=%s"), "\n")
	for _, path := range m.commits {
		require.Len(r, slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool { return subject != path }), 1,
			path)
	}
	m.requireNoSecret()
	require.NotContains(r, m.Origin().Git("log", "--patch"), "<<<<<<<")
	require.NotContains(r, m.published("code.txt"), "edited")
	m.Origin().Git("fsck", "--strict")
	for _, on := range m.Machines {
		m.pull(on)
		require.Equal(r, " M code.txt\n?? notes.txt", status(on))
		require.Equal(r, "edited on "+on.Name+"untracked on "+on.Name, on.Read("code.txt")+on.Read("notes.txt"))
		on.Git("fsck", "--strict")
	}
}
