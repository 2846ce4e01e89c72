package projectnotes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/fleettest"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/projectnotes"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const config = "version: 1\nprimary: desk\nredact: {patterns: [quillon]}\nprojects: {webapp: {memory: true}}\n"

// machine has had a session in webapp.
type machine struct {
	*fleettest.Machine
	t     *testing.T
	notes string
}

func newMachines(t *testing.T) (desk, laptop machine, origin *fleettest.Machine) {
	f := fleettest.New(t, "desk", "laptop")
	follow := func(name string) machine {
		m := machine{f.Machine(name), t, filepath.Join(f.Machine(name).Home, "memory")}
		m.Write(hub.ConfigFile, config)
		require.NoError(t, projectnotes.Follow(t.Context(), m.Hub(), "webapp", m.notes))
		return m
	}
	return follow("desk"), follow("laptop"), f.Origin()
}

// sync does what a push does for the notes.
func (m machine) sync() []hint.Notice {
	syncer, err := gitsync.Open(m.t.Context(), m.Hub())
	require.NoError(m.t, err)
	defer syncer.Close()
	skipped, err := projectnotes.Send(m.t.Context(), m.Hub(), syncer)
	require.NoError(m.t, err)
	_, err = syncer.Pull(m.t.Context())
	require.NoError(m.t, err)
	require.NoError(m.t, projectnotes.Receive(m.t.Context(), m.Hub(), syncer))
	return skipped
}

func (m machine) save(name, content string) { m.Write(filepath.Join(m.notes, name), content) }

func (m machine) has() map[string]string {
	entries, err := os.ReadDir(m.notes)
	require.NoError(m.t, err)
	all := map[string]string{}
	for _, entry := range entries {
		all[entry.Name()] = m.Read(filepath.Join(m.notes, entry.Name()))
	}
	return all
}

func stamped(session, body string) string {
	return fmt.Sprintf("---\nname: db\nmetadata:\n  type: project\n  originSessionId: %s\n  modified: %[1]s\n---\n\n%s\n",
		session, body)
}

func TestANoteTravelsRedactedAndItsWriterKeepsTheOriginal(t *testing.T) {
	desk, laptop, origin := newMachines(t)
	private := "Ask quillon about " + laptop.Home + "/db.\n"
	laptop.save("db.md", private)
	laptop.sync()
	desk.sync()
	require.Regexp(t, `^Ask \S*REDACTED\S* about ~/db.\n$`, desk.has()["db.md"])

	desk.save("db.md", desk.has()["db.md"]+"Use port 5433.\n")
	desk.sync()
	laptop.sync()
	require.Equal(t, private+"Use port 5433.\n", laptop.has()["db.md"])
	history := origin.Git("log", "--patch", "main")
	require.NotContains(t, history, "quillon")
	require.NotContains(t, history, laptop.Home)

	laptop.sync()
	desk.sync()
	require.Equal(t, history, origin.Git("log", "--patch", "main"), "machines that agree publish nothing")
}

func TestNotesWrittenOnTwoMachinesAtOnceAreBothKept(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	desk.save("db.md", stamped("1", "Use port 5433."))
	desk.save("MEMORY.md", "- [Port](db.md)\n")
	laptop.save("db.md", stamped("2", "Migrate first."))
	laptop.save("ci.md", "Slow.\n")
	laptop.save("MEMORY.md", "- [Migrations](db.md)\n- [CI](ci.md)\n")
	desk.sync()
	laptop.sync()
	desk.sync()

	want := map[string]string{
		"db.md": stamped("1", "Use port 5433."), "db-laptop.md": stamped("2", "Migrate first."), "ci.md": "Slow.\n",
		"MEMORY.md": "- [Port](db.md)\n- [CI](ci.md)\n- [Migrations](db-laptop.md)\n",
	}
	require.Equal(t, want, desk.has())
	require.Equal(t, want, laptop.has())
}

func TestEqualNotesWithOtherMetadataAreNotDoubled(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	desk.save("db.md", stamped("1", "Ask quillon."))
	laptop.save("db.md", "\ufeff"+strings.ReplaceAll(stamped("2", "Ask quillon."), "\n", "\r\n"))
	desk.sync()
	laptop.sync()
	desk.sync()
	require.Len(t, desk.has(), 1)
	require.Len(t, laptop.has(), 1)
	require.Contains(t, laptop.has()["db.md"], "quillon")
}

func TestARemovalTravelsUnlessTheNoteWasEditedOrTheFolderLost(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	desk.save("old.md", "Old.\n")
	desk.save("edited.md", "One.\n")
	desk.save("MEMORY.md", "- old\n- edited\n")
	desk.sync()
	laptop.sync()

	require.NoError(t, os.Remove(filepath.Join(desk.notes, "old.md")))
	require.NoError(t, os.Remove(filepath.Join(desk.notes, "edited.md")))
	desk.save("MEMORY.md", "- edited\n")
	desk.sync()
	laptop.save("edited.md", "Two.\n")
	laptop.save("MEMORY.md", "- old\n- edited\n- new\n")
	laptop.sync()
	require.NoError(t, os.RemoveAll(desk.notes))
	desk.sync()

	want := map[string]string{"edited.md": "Two.\n", "MEMORY.md": "- edited\n- new\n"}
	require.Equal(t, want, desk.has())
	require.Equal(t, want, laptop.has())
}

func TestANoteThatCannotTravelIsNamedAndHarmsNoOther(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	desk.save("grown.md", "Small.\n")
	desk.sync()
	desk.save("grown.md", strings.Repeat("Large.\n", 40_000))
	desk.save("quillon.md", "A client.\n")
	desk.save("fine.md", "Fine.\n")
	skipped := desk.sync()
	require.Len(t, skipped, 2)
	require.Contains(t, skipped[0].Message, "grown.md of webapp stays where it is: over the limit of 256 KB")
	laptop.sync()
	require.Equal(t, map[string]string{"grown.md": "Small.\n", "fine.md": "Fine.\n"}, laptop.has())
}

func TestNotesStayOnceTheProjectNoLongerAsksForThem(t *testing.T) {
	desk, _, origin := newMachines(t)
	desk.Write(hub.ConfigFile, strings.Replace(config, "memory: true", "memory: false", 1))
	desk.save("db.md", "Mine.\n")
	desk.sync()
	require.Equal(t, "README.md", origin.Git("ls-tree", "-r", "--name-only", "main"))
}
