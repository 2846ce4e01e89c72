package followed_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/state"
)

func TestMain(m *testing.M) {
	if os.Getenv(killVariable) != "" {
		syncUntilKilled()
		return
	}
	os.Exit(fleettest.Main(m))
}

// machine follows one folder, with every file in it.
type machine struct {
	*fleettest.Machine
	t      *testing.T
	folder followed.Folder
}

func newMachines(t *testing.T, names ...string) (machines []*machine, origin *fleettest.Machine) {
	f := fleettest.New(t, names...)
	for _, name := range names {
		m := f.Machine(name)
		machines = append(machines, &machine{Machine: m, t: t, folder: folderIn(m.Home)})
	}
	return machines, f.Origin()
}

func folderIn(home string) followed.Folder {
	return followed.Folder{
		Dir: filepath.Join(home, "skills"), HubDir: hub.MemoryDir + "/skills",
		Includes: func(string) bool { return true },
		Accept:   func(string, followed.File, followed.File) error { return nil },
		Merge: func(ctx context.Context, _, base, ours, theirs string) (string, bool, error) {
			merged, clean, err := git.Repo{Dir: home}.MergeLines(ctx, []byte(base), []byte(ours), []byte(theirs))
			return string(merged), clean, err
		},
	}
}

func (m *machine) choose(*hub.Hub) ([]followed.Folder, error) {
	return []followed.Folder{m.folder}, nil
}

func (m *machine) file(name string) string { return filepath.Join(m.folder.Dir, name) }

func (m *machine) save(name, content string) { m.Write(m.file(name), content) }

// interrupted runs before just before each attempt to push, and after once the remote has the commit.
type interrupted struct {
	state.Publisher
	before func()
	after  func() error
}

func (i interrupted) Publish(ctx context.Context, plan state.Plan) error {
	err := i.Publisher.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		set, err := plan(tip)
		if i.before != nil {
			i.before()
		}
		return set, err
	})
	if err != nil || i.after == nil {
		return err
	}
	return i.after()
}

var errKilled = errors.New("killed")

func (m *machine) sync() []state.Held { return m.syncWith(interrupted{}) }

// syncWith does what a push does for followed files.
func (m *machine) syncWith(remote interrupted) []state.Held {
	ctx, h := m.t.Context(), m.Hub()
	syncer, err := gitsync.Open(ctx, h)
	require.NoError(m.t, err)
	defer syncer.Close()
	remote.Publisher = syncer
	report, err := followed.Send(ctx, h, remote, m.choose)
	if errors.Is(err, errKilled) {
		return nil
	}
	require.NoError(m.t, err)
	require.NoError(m.t, syncer.Fetch(ctx))
	require.NoError(m.t, followed.Receive(ctx, h, m.choose, 0))
	return report.Held
}

func filesIn(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	if !files.IsDir(dir) {
		return all
	}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(content)
		return err
	}))
	return all
}

func (m *machine) has() map[string]string { return filesIn(m.t, m.folder.Dir) }

func (m *machine) recoverable() []string {
	return slices.Sorted(maps.Values(filesIn(m.t, filepath.Join(m.Hub().DataDir(), "replaced"))))
}

func TestFilesTravelByteForByteWhateverGitConverts(t *testing.T) {
	machines, _ := newMachines(t, "desk", "laptop")
	desk, laptop := machines[0], machines[1]
	desk.Git("config", "core.autocrlf", "input")
	laptop.Git("config", "core.autocrlf", "true")
	files := map[string]string{
		"crlf.md": "\ufeffone\r\ntwo\r\n", "lf.md": "one\ntwo", "empty.md": "", "deep/icon.png": "\x89PNG\x00\xff\r\n",
		"deep/run.sh": "ls " + desk.Home + "\n",
	}
	for name, content := range files {
		desk.save(name, content)
	}
	desk.sync()
	laptop.sync()
	require.Equal(t, files, laptop.has())
	laptop.MustRun("pull")
	require.Empty(t, laptop.Git("status", "--porcelain"))
	laptop.sync()
	desk.sync()
	require.Equal(t, files, desk.has())

	if runtime.GOOS != "windows" {
		require.NoError(t, os.Chmod(desk.file("deep/run.sh"), 0o755))
		desk.sync()
		laptop.sync()
		info, err := os.Stat(laptop.file("deep/run.sh"))
		require.NoError(t, err)
		require.NotZero(t, info.Mode()&0o100)
	}
}

func TestChangesMergeByLineOrBothAreKept(t *testing.T) {
	machines, _ := newMachines(t, "desk", "laptop")
	desk, laptop := machines[0], machines[1]
	desk.save("apart.md", "a\nb\nc\n")
	desk.save("same.md", "a\n")
	desk.sync()
	laptop.sync()
	desk.save("apart.md", "A\nb\nc\n")
	desk.save("same.md", "desk\n")
	laptop.save("apart.md", "a\nb\nC\n")
	laptop.save("same.md", "laptop\n")
	desk.sync()
	laptop.syncWith(interrupted{after: func() error { return errKilled }})
	require.NoError(t, followed.Receive(t.Context(), laptop.Hub(), laptop.choose, 0))
	held := laptop.sync()
	desk.sync()

	want := map[string]string{"apart.md": "A\nb\nC\n", "same.md": "desk\n", "same.md.conflict-laptop": "laptop\n"}
	require.Equal(t, want, desk.has())
	require.Equal(t, want, laptop.has())
	require.Len(t, held, 1)
	require.Contains(t, held[0].Reason, "two machines changed same.md")
}

func TestARemovalFollowsAndCanBeUndoneFor30Days(t *testing.T) {
	machines, _ := newMachines(t, "desk", "laptop")
	desk, laptop := machines[0], machines[1]
	desk.save("Only.md", "Mine.\n")
	desk.sync()
	laptop.sync()
	// Wine ignores a renaming that changes only the case.
	require.NoError(t, os.Rename(desk.file("Only.md"), desk.file("aside.md")))
	require.NoError(t, os.Rename(desk.file("aside.md"), desk.file("only.md")))
	require.Empty(t, desk.sync())
	laptop.sync()
	require.Equal(t, map[string]string{"only.md": "Mine.\n"}, laptop.has())

	require.NoError(t, os.Remove(desk.file("only.md")))
	desk.sync()
	laptop.sync()
	require.Empty(t, laptop.has())
	for _, m := range machines {
		m.Now = m.Now.AddDate(0, 0, 30)
		m.sync()
		require.Contains(t, m.recoverable(), "Mine.\n")
		m.Now = m.Now.AddDate(0, 0, 1)
		m.sync()
		require.Empty(t, m.recoverable())
	}
}

func TestFilesThatCannotTravelAreNamedAndHarmNoOther(t *testing.T) {
	machines, origin := newMachines(t, "desk", "laptop")
	desk, laptop := machines[0], machines[1]
	desk.save("grown.md", "Small.\n")
	desk.save("Case.md", "Upper.\n")
	desk.sync()
	desk.save("grown.md", strings.Repeat("Large.\n", 40_000))
	desk.save("secret.md", "DB_PASSWORD=Xy7kQp2Lm9Rt\n")
	laptop.save("case.md", "Lower.\n")
	require.Regexp(t, `grown.md over the limit of 256 KB.*secret.md it holds`, fmt.Sprint(desk.sync()))
	require.Regexp(t, `case.md its name clashes with Case.md`, fmt.Sprint(laptop.sync()))
	require.Equal(t, ".claude/memory/skills/Case.md\n.claude/memory/skills/grown.md",
		origin.Git("ls-tree", "-r", "--name-only", "main", hub.MemoryDir))
	require.Equal(t, "Small.\n", laptop.has()["grown.md"])
	require.Equal(t, "Lower.\n", laptop.has()["case.md"])
}

func TestAFileThatWindowsCouldNotStoreIsHeld(t *testing.T) {
	fleettest.NeedUnix(t, "a name that Windows forbids")
	machines, origin := newMachines(t, "desk")
	desk := machines[0]
	desk.save("aux.md", "A device.\n")
	desk.save("plan.md", "One.\n")
	require.Contains(t, fmt.Sprint(desk.sync()), "aux.md Windows reserves")
	require.Equal(t, ".claude/memory/skills/plan.md", origin.Git("ls-tree", "-r", "--name-only", "main", hub.MemoryDir))
}

func TestAnIncomingFileWaitsUntilItIsAccepted(t *testing.T) {
	machines, _ := newMachines(t, "desk", "laptop")
	desk, laptop := machines[0], machines[1]
	accept := laptop.folder.Accept
	laptop.folder.Accept = func(string, followed.File, followed.File) error { return errors.New("it runs code") }
	desk.save("run.sh", "true\n")
	desk.sync()
	laptop.sync()
	require.Equal(t, "it runs code", laptop.sync()[0].Reason)
	require.Empty(t, laptop.has())
	laptop.folder.Accept = accept
	laptop.sync()
	require.Equal(t, desk.has(), laptop.has())
}

func TestAFileThatAKilledRunHadRenamedIsPutBack(t *testing.T) {
	machines, _ := newMachines(t, "desk", "laptop")
	desk, laptop := machines[0], machines[1]
	desk.save("plan.md", "One.\n")
	desk.sync()
	require.NoError(t, os.Remove(desk.file("plan.md")))
	desk.save(".plan.md.hubsync-old.tmp", "One.\nWritten at the last moment.\n")
	desk.save(".hubsync-1.tmp", "Half a cop")
	require.NoError(t, os.Chtimes(desk.file(".hubsync-1.tmp"), time.Time{}, time.Now().Add(-2*time.Hour)))
	desk.sync()
	laptop.sync()
	require.Equal(t, map[string]string{"plan.md": "One.\nWritten at the last moment.\n"}, laptop.has())
	require.Equal(t, laptop.has(), desk.has())
}
