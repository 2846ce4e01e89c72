package archive_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// archivedPair has two transcripts in its archive, of which beta has since deleted the old one.
func archivedPair(t *testing.T, settings string) *pair {
	p := builtinPair(t)
	p.alpha.Write(".gitignore", hub.LocalConfigFile+"\n")
	p.alpha.Commit("Set up")
	p.override(settings)
	p.write("p/old.jsonl", "old\n")
	p.write("p/new.jsonl", "new\n")
	p.pull()
	require.NoError(t, os.Remove(p.source("p/old.jsonl")))
	return p
}

func bothTranscripts() map[string]string {
	return map[string]string{"p/old.jsonl": "old\n", "p/new.jsonl": "new\n"}
}

func (p *pair) inspect() archive.Health { return archive.Inspect(p.Context(), p.alpha.Hub()) }

// isRefused requires every command to stop, and none to begin a new archive.
func (p *pair) isRefused(problem string) {
	p.Helper()
	h := p.alpha.Hub()
	_, err := archive.Pull(p.Context(), h, archive.PullOptions{})
	assert.ErrorContains(p, err, problem)
	_, err = archive.Verify(p.Context(), h, archive.VerifyOptions{})
	assert.ErrorContains(p, err, problem)
	assert.Contains(p, hint.Next(err), "verify --accept")
	require.Len(p, p.inspect().Problems, 1)
	assert.Contains(p, p.inspect().Problems[0].Message, problem)
	assert.NoDirExists(p, h.ArchivePath())
}

func (p *pair) move(dir string) archive.MoveResult {
	p.Helper()
	result, err := archive.Move(p.Context(), p.alpha.Hub(), dir)
	require.NoError(p, err)
	return result
}

func TestTheArchiveSurvivesGitCleanWhereItIs(t *testing.T) {
	for name, settings := range map[string]string{
		"by default": "{}", "elsewhere in the checkout": "{dir: kept}", "named in the local config": "{dir: ~/kept}",
	} {
		t.Run(name, func(t *testing.T) {
			p := archivedPair(t, settings)
			dir := p.alpha.Hub().ArchivePath()
			assert.Empty(t, p.alpha.Git("status", "--porcelain"))
			p.alpha.Git("clean", "-fdx")
			assert.Equal(t, dir, p.alpha.Hub().ArchivePath())
			p.pull()
			p.holds(bothTranscripts())
		})
	}
}

func TestAnArchiveOfAnEarlierReleaseIsProtectedWithoutACopy(t *testing.T) {
	p := archivedPair(t, "{}")
	require.NoError(t, os.RemoveAll(p.alpha.Path(hub.ArchiveDir+"/.git")))
	require.NoError(t, archive.Protect(t.Context(), p.alpha.Hub()))
	p.alpha.Git("clean", "-fdx")
	p.holds(bothTranscripts())
}

func TestAnArchiveBehindASymlinkThatGitCleanDeletedIsStillFound(t *testing.T) {
	p := archivedPair(t, "{}")
	require.NoError(t, os.Rename(p.alpha.Path(hub.ArchiveDir), p.alpha.Home+"/disk"))
	fleettest.Symlink(t, p.alpha.Home+"/disk", p.alpha.Path(hub.ArchiveDir))
	p.pull()
	p.alpha.Git("clean", "-fdx")
	p.pull()
	p.holds(bothTranscripts())
}

func TestADeletedArchiveIsBegunAgainOnlyOnPurpose(t *testing.T) {
	p := archivedPair(t, "{}")
	require.NoError(t, os.RemoveAll(p.alpha.Path(hub.ArchiveDir)))
	p.isRefused("the archive has vanished: it had 2 files (8 B)")

	assert.True(t, p.verify(archive.VerifyOptions{Accept: true}).Problems[0].Accepted)
	p.pull()
	p.holds(map[string]string{"p/new.jsonl": "new\n"})
	assert.Empty(t, p.inspect().Problems)
}

func TestAnEmptyMountPointIsNoPlaceForANewArchive(t *testing.T) {
	disk := filepath.Join(t.TempDir(), "disk")
	require.NoError(t, os.Mkdir(disk, 0o755))
	p := archivedPair(t, fmt.Sprintf("{dir: %q}", disk+"/archive"))
	assert.Equal(t, archive.Health{}, p.inspect())

	require.NoError(t, os.Rename(disk, disk+"-unmounted"))
	require.NoError(t, os.Mkdir(disk, 0o755))
	p.isRefused("it had 2 files")

	require.NoError(t, os.Rename(disk+"-unmounted/archive", disk+"/archive"))
	p.pull()
	p.holds(bothTranscripts())
}

func TestAFreshCloneIsToldWhereItsArchiveIs(t *testing.T) {
	p := archivedPair(t, "{}")
	earlier := p.alpha.Hub().ArchivePath()
	p.alpha.Git("push", "--quiet", "origin", "main")
	p.alpha.Git("clone", "--quiet", p.alpha.Git("remote", "get-url", "origin"), p.alpha.Dir+"-again")
	p.alpha.Dir += "-again"
	p.isRefused("is at " + earlier)

	p.move(earlier)
	p.pull()
	p.holds(bothTranscripts())
}

func TestAnArchiveThatShrankStaysAnErrorHoweverMuchIsAdded(t *testing.T) {
	p := archivedPair(t, "{}")
	require.NoError(t, os.RemoveAll(p.archived("p")))
	assert.Contains(t, p.inspect().Problems[0].Message, "it had 2 files of beta (8 B), and has 0")

	p.write("p/more.jsonl", "much more than was lost\n")
	for range 2 {
		assert.Contains(t, p.tryPull().Error, "it had 3 files of beta (32 B), and has 2")
	}
	assert.Equal(t, "transcripts/p/old.jsonl", p.verify(archive.VerifyOptions{}).Problems[0].Path)

	p.verify(archive.VerifyOptions{Accept: true})
	p.pull()
	assert.Empty(t, p.inspect().Problems)
	p.holds(map[string]string{"p/new.jsonl": "new\n", "p/more.jsonl": "much more than was lost\n"})
}

func TestAnOlderBackupHasShrunkThoughItAgreesWithItsHashes(t *testing.T) {
	p := archivedPair(t, "{}")
	dir := p.alpha.Hub().ArchivePath()
	p.run("cp", "-pR", dir, dir+"-backup")
	p.write("p/new.jsonl", "new\nand longer\n")
	p.pull()
	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.Rename(dir+"-backup", dir))
	assert.Contains(t, p.verify(archive.VerifyOptions{}).Problems[0].Reason, "the archive has shrunk")
	assert.Len(t, p.inspect().Problems, 1)
}

func TestCompressingOrLosingTheIndexIsNoLoss(t *testing.T) {
	p := archivedPair(t, "{}")
	p.run("gzip", "-r", p.archived(""))
	require.NoError(t, os.RemoveAll(p.alpha.Path(hub.ArchiveDir+"/.hubsync")))
	assert.Empty(t, p.inspect().Problems)
	p.pull()
	assert.Empty(t, p.verify(archive.VerifyOptions{}).Problems)
}

func TestAnArchiveThatWasMovedByHandIsFollowed(t *testing.T) {
	p := archivedPair(t, "{}")
	require.NoError(t, os.Rename(p.alpha.Path(hub.ArchiveDir), p.alpha.Home+"/kept"))
	p.override("{dir: ~/kept}")
	p.pull()
	p.holds(bothTranscripts())
	require.NoError(t, os.RemoveAll(p.alpha.Home+"/kept"))
	p.isRefused("at " + filepath.Join(p.alpha.Home, "kept"))
}

// otherDisk returns a folder on another file system than the tests', where the system has one.
func otherDisk(t *testing.T) string {
	if runtime.GOOS == "windows" {
		return t.TempDir()
	}
	dir, err := os.MkdirTemp("/dev/shm", "hubsync-test")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestAMovedArchiveOutlivesGitClean(t *testing.T) {
	p := archivedPair(t, "{idle_timeout: 1m}")
	for _, dir := range []string{otherDisk(t), p.alpha.Home + "/first", p.alpha.Home + "/second"} {
		dir = filepath.Clean(dir)
		from := p.alpha.Hub().ArchivePath()
		assert.Equal(t, archive.MoveResult{From: from, Dir: dir, Files: 2, Bytes: 8}, p.move(dir))
		assert.NoDirExists(t, from)
		assert.Equal(t, filepath.ToSlash(dir), p.alpha.Hub().Config.Archive.Dir)
		p.holds(bothTranscripts())
	}
	assert.Equal(t, time.Minute, p.alpha.Hub().Config.Archive.IdleTimeout)
	assert.Equal(t, archive.Health{}, p.inspect())

	p.alpha.Git("clean", "-fdx")
	result, _ := p.pull()
	assert.Zero(t, result.Copied)
	p.holds(bothTranscripts())
}

func TestAMoveRefusesAFolderThatIsUnfit(t *testing.T) {
	p := archivedPair(t, "{}")
	p.alpha.Write(p.alpha.Home+"/photos/one", "mine")
	for dir, problem := range map[string]string{
		p.alpha.Home + "/photos": "not an empty folder", p.alpha.Home + "/photos/one": "not an empty folder",
		p.alpha.Home + "/no/parent": "out of reach", p.alpha.Home: "overlaps", p.archived("inside"): "overlaps",
	} {
		_, err := archive.Move(t.Context(), p.alpha.Hub(), dir)
		assert.ErrorContains(t, err, problem, dir)
	}
	p.holds(bothTranscripts())
}

func TestAMoveThatIsKilledAtAnyMomentCanBeFinished(t *testing.T) {
	p := archivedPair(t, "{}")
	files := bothTranscripts()
	for i := range 60 {
		name := fmt.Sprintf("%d/%d.jsonl", i%5, i)
		files[name] = noise(20_000 + i)
		p.write(name, files[name])
	}
	p.pull()
	places := []string{filepath.Join(otherDisk(t), "archive"), filepath.Join(p.alpha.Home, "archive")}
	p.alpha.MustRun("version") // builds the binary
	start := time.Now()
	p.alpha.MustRun("archive", "move", places[1])
	wholeRun := time.Since(start)

	for round := range 8 {
		killAfter(t, p.alpha.Hubsync("archive", "move", places[round%2]), wholeRun*time.Duration(round+1)/6)
		p.holds(files)
		p.move(places[round%2])
		p.holds(files)
		assert.NoDirExists(t, places[1-round%2])
	}
}

// killAfter returns early if the command finishes first.
func killAfter(t *testing.T, cmd *exec.Cmd, delay time.Duration) {
	require.NoError(t, cmd.Start())
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
}
