package followed_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
)

// model is three machines whose users add lines, rename files and remove them.
type model struct {
	t        *testing.T
	random   *rand.Rand
	machines []*machine
	written  []string        // every line
	removed  map[string]bool // lines that were in a file when a user removed it
}

func TestThreeMachinesConvergeAndLoseNoLine(t *testing.T) {
	seeds := uint64(3)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{t: t, random: rand.New(rand.NewPCG(seed, 0)), removed: map[string]bool{}}
			m.machines, _ = newMachines(t, "desk", "laptop", "server")
			for range 70 {
				m.step(m.machines[m.random.IntN(len(m.machines))])
			}
			m.check()
		})
	}
}

func (m *model) step(on *machine) {
	switch m.random.IntN(12) {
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
	default:
		m.edit(on)
	}
}

func (m *model) name() string { return fmt.Sprintf("note-%d.md", m.random.IntN(4)) }

// edit adds a line that no other edit has, anywhere in a file.
func (m *model) edit(on *machine) {
	name, line := m.name(), fmt.Sprintf("line %d from %s\n", len(m.written), on.Name)
	lines := slices.Collect(strings.Lines(on.has()[name]))
	on.save(name, strings.Join(slices.Insert(lines, m.random.IntN(len(lines)+1), line), ""))
	m.written = append(m.written, line)
}

func (m *model) check() {
	for _, on := range slices.Concat(m.machines, m.machines) {
		on.sync()
	}
	final := m.machines[0].has()
	for _, on := range m.machines[1:] {
		require.Equal(m.t, final, on.has(), on.Name)
	}
	all := strings.Join(slices.Collect(maps.Values(final)), "")
	for _, line := range m.written {
		if !m.removed[line] {
			require.Contains(m.t, all, line)
		}
	}
}
