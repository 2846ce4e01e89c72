package followed_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
)

// names is how many files the users share.
const names = 4

// model is three machines whose users add lines, rename files and remove them.
type model struct {
	t        *testing.T
	random   *rand.Rand
	machines []*machine
	written  []string        // every line
	removed  map[string]bool // lines that were in a file when a user removed it
	// unseen are lines that a user may have written over without having read them. They must be recoverable.
	unseen map[string]bool
	origin *fleettest.Machine
	kills  int
}

func TestThreeMachinesConvergeAndLoseNoLine(t *testing.T) {
	seeds := uint64(3)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{
				t: t, random: rand.New(rand.NewPCG(seed, 0)), removed: map[string]bool{}, unseen: map[string]bool{},
			}
			m.machines, m.origin = newMachines(t, "desk", "laptop", "server")
			for range 70 {
				m.step(m.machines[m.random.IntN(len(m.machines))])
			}
			m.check()
		})
	}
}

func (m *model) step(on *machine) {
	switch m.random.IntN(17) {
	case 0, 1:
		on.sync()
	case 2: // killed between the push and the writes here
		on.syncWith(interrupted{after: func() error { return errKilled }})
	case 3: // killed before the bases are recorded
		dir := on.Hub().SharedPrivate("followed")
		before := filesIn(m.t, dir)
		on.sync()
		require.NoError(m.t, os.RemoveAll(dir))
		for name, content := range before {
			on.Write(filepath.Join(dir, name), content)
		}
	case 4: // a session writes during the push
		on.syncWith(interrupted{before: func() { m.edit(on) }})
	case 5: // another machine pushes first
		other := m.machines[(slices.Index(m.machines, on)+1)%len(m.machines)]
		m.edit(other)
		on.syncWith(interrupted{before: sync.OnceFunc(func() { other.sync() })})
	case 6:
		from, to := m.name(), m.name()
		if files.Exists(on.file(from)) && !files.Exists(on.file(to)) {
			require.NoError(m.t, os.Rename(on.file(from), on.file(to)))
		}
	case 7:
		name := m.name()
		if content, found := on.has()[name]; found {
			for line := range strings.Lines(content) {
				m.removed[line] = true
			}
			require.NoError(m.t, os.Remove(on.file(name)))
		}
	case 8, 9, 10: // a process is killed, while the hub has news for it
		other := m.machines[(slices.Index(m.machines, on)+1)%len(m.machines)]
		m.edit(other)
		other.sync()
		m.wait(on, on.startSync(m.moment()))
	case 11: // all machines sync at once, and a session writes meanwhile
		var running []*exec.Cmd
		for _, each := range m.machines {
			m.edit(each)
		}
		name := m.name()
		m.markUnseen(on, name)
		read := on.has()[name]
		for _, each := range m.machines {
			running = append(running, each.startSync(m.moment()))
		}
		time.Sleep(time.Duration(m.random.IntN(60)) * time.Millisecond)
		require.NoError(m.t, files.Write(on.file(name), []byte(m.withNewLine(on, read)), 0o644))
		for i, each := range m.machines {
			m.wait(each, running[i])
		}
	default:
		m.edit(on)
	}
}

func (m *model) name() string { return fmt.Sprintf("note-%d.md", m.random.IntN(names)) }

// moment chooses when a process is killed. Writing this machine's files is the shortest phase, and gets the most.
func (m *model) moment() moment {
	if m.random.IntN(3) == 0 {
		return moment{afterStart, time.Duration(m.random.IntN(80_000)) * time.Microsecond}
	}
	return moment{afterFirstWrite, time.Duration(m.random.IntN(900)) * time.Microsecond}
}

// wait notes what a killed process has left missing for now, since a user may write a new file of that name.
func (m *model) wait(on *machine, sync *exec.Cmd) {
	if err := sync.Wait(); err != nil {
		require.Empty(m.t, fmt.Sprint(sync.Stderr), "the process failed, and was not killed")
		m.kills++
	}
	for i := range names {
		if name := fmt.Sprintf("note-%d.md", i); !files.Exists(on.file(name)) {
			m.markUnseen(on, name)
		}
	}
}

// markUnseen notes the lines that a sync could put into a machine's file, and that it does not have now.
func (m *model) markUnseen(on *machine, name string) {
	versions := m.origin.Wait(m.origin.Command("git", "show", "main:"+on.folder.HubDir+"/"+name)).Stdout
	for _, other := range m.machines {
		has := other.has()
		versions += has[name] + has["."+name+".hubsync-old.tmp"]
	}
	read := on.has()[name]
	for line := range strings.Lines(versions) {
		m.unseen[line] = m.unseen[line] || !strings.Contains(read, line)
	}
}

func (m *model) edit(on *machine) {
	name := m.name()
	on.save(name, m.withNewLine(on, on.has()[name]))
}

// withNewLine adds a line that no other edit has, anywhere in a file's content.
func (m *model) withNewLine(on *machine, content string) string {
	line, lines := fmt.Sprintf("line %d from %s\n", len(m.written), on.Name), slices.Collect(strings.Lines(content))
	m.written = append(m.written, line)
	return strings.Join(slices.Insert(lines, m.random.IntN(len(lines)+1), line), "")
}

func (m *model) check() {
	for _, on := range slices.Concat(m.machines, m.machines) {
		on.sync()
	}
	// What a killed process had staged stays for an hour.
	filesOn := func(on *machine) map[string]string {
		has := on.has()
		maps.DeleteFunc(has, func(name, _ string) bool { return strings.HasPrefix(name, ".hubsync-") })
		return has
	}
	final, recoverable := filesOn(m.machines[0]), ""
	for _, on := range m.machines {
		require.Equal(m.t, final, filesOn(on), on.Name)
		recoverable += strings.Join(on.recoverable(), "")
	}
	all, strict := strings.Join(slices.Collect(maps.Values(final)), ""), 0
	for _, line := range m.written {
		switch {
		case m.removed[line]:
		case m.unseen[line]:
			require.Contains(m.t, all+recoverable, line)
		default:
			require.Contains(m.t, all, line)
			strict++
		}
	}
	m.t.Logf("%d lines written, %d of them required in the files; %d processes killed", len(m.written), strict, m.kills)
}
