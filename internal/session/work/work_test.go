package work_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/session/work"
)

// checkout is a real clone.
type checkout struct {
	t   *testing.T
	dir string
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	output, err := cmd.CombinedOutput()
	require.NoError(c.t, err, "%s", output)
	return strings.TrimRight(string(output), "\n")
}

func (c checkout) path(name string) string { return filepath.Join(c.dir, name) }

func (c checkout) write(name, content string) {
	require.NoError(c.t, os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
	require.NoError(c.t, os.WriteFile(c.path(name), []byte(content), 0o644))
}

func (c checkout) commit() {
	c.git("add", "--all")
	c.git("commit", "--quiet", "--message", "Change something")
}

// walk describes everything below a folder. With times it includes .git, and without them it is the working tree.
func (c checkout) walk(times bool) map[string]string {
	found := map[string]string{}
	require.NoError(c.t, filepath.Walk(c.dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, c.dir)
		if err != nil || !times && (info.IsDir() || strings.Contains(filepath.ToSlash(name)+"/", "/.git/")) {
			return err
		}
		content, _ := os.ReadFile(path)
		target, _ := os.Readlink(path)
		found[name] = fmt.Sprintf("%x %s %v", sha256.Sum256(content), target, info.Mode()&0o100)
		if times {
			found[name] += info.ModTime().String()
		}
		return nil
	}))
	return found
}

// twoClones returns two clones of a repository with a few files. The options are those of the first one's clone.
func twoClones(t *testing.T, options ...string) (laptop, desk checkout) {
	top := checkout{t, t.TempDir()}
	top.dir, _ = filepath.EvalSymlinks(top.dir)
	top.write("config", "[user]\nname = A\nemail = a@example.invalid\n[init]\ndefaultBranch = main\n")
	t.Setenv("GIT_CONFIG_GLOBAL", top.path("config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	top.git("init", "--quiet", "--bare", "origin.git")
	top.git("clone", "--quiet", "origin.git", "desk")
	desk = checkout{t, top.path("desk")}
	for _, name := range []string{"kept", "edited", "moved", "gone", "unstaged", "run.sh", "folder/a", "file"} {
		desk.write(name, name+"\nsecond line\n")
	}
	desk.write(".gitignore", "*.log\n")
	desk.commit()
	desk.write("kept", "kept\nfor long\n")
	desk.commit()
	desk.git("push", "--quiet", "--set-upstream", "origin", "main")
	top.git(append([]string{"clone", "--quiet", "file://" + top.path("origin.git"), "laptop"}, options...)...)
	return checkout{t, top.path("laptop")}, desk
}

// capture also requires that nothing in the repository has been written, or even touched.
func (c checkout) capture() (w work.Work, bundle []byte) {
	old := time.Now().Add(-time.Hour)
	require.NoError(c.t, filepath.Walk(c.path(".git"), func(path string, _ fs.FileInfo, _ error) error {
		if filepath.Base(path) == "index" {
			return nil
		}
		return os.Chtimes(path, old, old)
	}))
	before, store := c.walk(true), work.Store{Dir: c.t.TempDir()}
	require.NoError(c.t, store.Update(c.t.Context(), func(all map[string]work.Work) (err error) {
		w, err = store.Capture(c.t.Context(), c.dir, work.Rules{})
		all["session"] = w
		return err
	}))
	require.Equal(c.t, before, c.walk(true))
	require.True(c.t, w.IsValid())
	bundle, _ = os.ReadFile(store.Path(w.Bundle))
	return w, bundle
}

// carry restores the work beside another checkout, which must stay as it is.
func (c checkout) carry(to checkout) (checkout, work.Restored) {
	w, bundle := c.capture()
	state := func() []any {
		return []any{to.walk(false), to.git("status", "--porcelain=v2", "--branch", "--no-ahead-behind")}
	}
	before := state()
	restored, err := w.Restore(c.t.Context(), to.dir, bundle, work.Rules{})
	require.NoError(c.t, err)
	require.Equal(c.t, before, state())
	return checkout{c.t, restored.Root}, restored
}

func (c checkout) requireSameAs(other checkout) {
	c.t.Helper()
	require.Equal(c.t, other.walk(false), c.walk(false))
	require.Equal(c.t, other.git("ls-files", "--stage"), c.git("ls-files", "--stage"))
	require.Equal(c.t, other.git("status", "--porcelain"), c.git("status", "--porcelain"))
}

func (c checkout) changeEverything() {
	c.write("committed", "one\n")
	c.commit()
	c.write("edited", "staged\r\n")
	c.git("add", "edited")
	c.write("edited", "staged\r\nand more\n")
	c.git("mv", "moved", "renamed")
	c.git("rm", "--quiet", "--cached", "unstaged")
	require.NoError(c.t, os.Remove(c.path("gone")))
	require.NoError(c.t, os.Chmod(c.path("run.sh"), 0o755))
	require.NoError(c.t, os.RemoveAll(c.path("folder")))
	c.write("folder", "was a folder\n")
	require.NoError(c.t, os.Remove(c.path("file")))
	c.write("file/inside", "was a file\n")
	c.write("new/picture.bin", "\x00\xff\r\n\x01\n")
	c.write("new/café", "")
	c.write("copy", "*.log\n")
	if runtime.GOOS != "windows" {
		c.write("new/odd \"name\"\\\né", "")
		require.NoError(c.t, os.Symlink("../kept", c.path("new/link")))
	}
}

func TestEveryKindOfChangeArrivesByteForByteAndGoesBack(t *testing.T) {
	for name, options := range map[string][]string{
		"plain": nil, "shallow": {"--depth=1"}, "CRLF": {"--config=core.autocrlf=true"},
		"partial": {"--filter=blob:none"},
	} {
		t.Run(name, func(t *testing.T) {
			laptop, desk := twoClones(t, options...)
			laptop.git("switch", "--quiet", "--create", "fix/tides")
			laptop.changeEverything()
			there, restored := laptop.carry(desk)
			root := filepath.Join(desk.dir+".worktrees", "fix-tides")
			require.Equal(t, work.Restored{Root: root, Branch: "fix/tides", IsNew: true}, restored)
			there.requireSameAs(laptop)
			require.Equal(t, laptop.git("rev-parse", "HEAD"), there.git("rev-parse", "HEAD"))

			again, restored := laptop.carry(desk)
			require.Equal(t, there.dir, again.dir)
			require.False(t, restored.IsNew)

			there.commit()
			there.write("later", "from the desk\n")
			back, restored := there.carry(laptop)
			require.Equal(t, "fix/tides-resumed", restored.Branch)
			back.requireSameAs(there)
		})
	}
}

func TestLineEndsDoNotDependOnThisMachinesSettings(t *testing.T) {
	laptop, desk := twoClones(t)
	desk.git("config", "core.autocrlf", "true")
	laptop.write(".gitattributes", "* text=auto\n")
	laptop.write("windows.txt", "a\r\nb\r\n")
	laptop.commit()
	laptop.write("edited", "a\nb\r\n")
	there, _ := laptop.carry(desk)
	there.requireSameAs(laptop)
	require.Equal(t, "true", desk.git("config", "core.autocrlf"))
}

func TestADetachedHeadStaysDetached(t *testing.T) {
	laptop, desk := twoClones(t)
	laptop.git("switch", "--quiet", "--detach")
	laptop.changeEverything()
	there, _ := laptop.carry(desk)
	there.requireSameAs(laptop)
	require.Equal(t, laptop.git("status", "--short", "--branch"), there.git("status", "--short", "--branch"))
}

func TestWorkBeforeTheFirstCommitArrives(t *testing.T) {
	laptop, desk := twoClones(t)
	laptop.git("switch", "--quiet", "--orphan", "fresh")
	laptop.write("first", "line\n")
	there, _ := laptop.carry(desk)
	there.requireSameAs(laptop)
}

func TestABranchWithOtherCommitsIsNotMoved(t *testing.T) {
	laptop, desk := twoClones(t)
	for _, c := range []checkout{laptop, desk} {
		c.git("switch", "--quiet", "--create", "fix")
		c.write("edited", c.dir)
		c.commit()
	}
	tip := desk.git("rev-parse", "fix")
	desk.git("switch", "--quiet", "main")
	_, restored := laptop.carry(desk)
	require.Equal(t, "fix-resumed", restored.Branch)
	require.Equal(t, tip, desk.git("rev-parse", "fix"))
}

func TestAPushedBaseIsFetchedAndAMissingOneIsNamed(t *testing.T) {
	laptop, desk := twoClones(t)
	laptop.git("switch", "--quiet", "--create", "fix")
	laptop.write("pushed", "1\n")
	laptop.commit()
	laptop.git("push", "--quiet", "origin", "fix")
	laptop.write("edited", "2\n")
	there, _ := laptop.carry(desk)
	there.requireSameAs(laptop)

	laptop.commit()
	laptop.git("update-ref", "refs/remotes/fork/fix", "HEAD")
	laptop.write("edited", "3\n")
	w, bundle := laptop.capture()
	_, err := w.Restore(t.Context(), desk.dir, bundle, work.Rules{})
	require.ErrorIs(t, err, work.MissingBase{Commit: laptop.git("rev-parse", "HEAD")})
}

func TestIgnoredFilesLoginsAndSubmodulesStay(t *testing.T) {
	fleettest.NeedGit(t, "submodule")
	laptop, desk := twoClones(t)
	laptop.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", desk.dir, "lib")
	laptop.commit()
	for _, name := range []string{"debug.log", ".env", "deploy/.env.production", "lib/kept"} {
		laptop.write(name, "PRIVATE")
	}
	laptop.write("deploy/server", "-----BEGIN OPENSSH "+"PRIVATE KEY-----\n")
	laptop.write(".env.example", "KEY=\n")
	laptop.git("add", ".env", "deploy")
	w, _ := laptop.capture()
	require.Equal(t, []string{
		"files that may hold a login: .env, deploy/.env.production, deploy/server", "the changes in submodules: lib",
	}, w.Left)
	there, restored := laptop.carry(desk)
	require.FileExists(t, there.path(".env.example"))
	require.Contains(t, restored.Left[0], "git submodule update")
	require.NotContains(t, desk.git("cat-file", "--batch-all-objects", "--batch"), "PRIVATE")

	laptop.commit()
	w, bundle := laptop.capture()
	require.Empty(t, bundle)
	require.Equal(t, "an unpushed commit holds .env, which may be a login", w.Withheld)
}

func TestAKeyUnderAnyNameInAnUnpushedCommitKeepsTheWorkHere(t *testing.T) {
	const key = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n"
	laptop, _ := twoClones(t)
	laptop.write("deploy/server", key)
	laptop.commit()
	laptop.git("rm", "--quiet", "deploy/server")
	laptop.commit()
	w, bundle := laptop.capture()
	require.Empty(t, bundle)
	require.Equal(t, "an unpushed commit holds deploy/server, which may be a login", w.Withheld)
	require.NotContains(t, w.WithheldStep(), "push")

	laptop.git("push", "--quiet")
	laptop.git("switch", "--quiet", "--create", "topic", "HEAD^^")
	laptop.write("other", "other\n")
	laptop.commit()
	laptop.git("merge", "--quiet", "--no-commit", "main")
	laptop.write(".env", "PRIVATE")
	laptop.commit()
	w, _ = laptop.capture()
	require.Equal(t, "an unpushed commit holds .env, which may be a login", w.Withheld, "which the merge itself adds")
}

func TestWorkOverTheLimitIsLeft(t *testing.T) {
	laptop, _ := twoClones(t)
	noise := make([]byte, work.MaxBytes+1)
	_, _ = rand.Read(noise)
	laptop.write("video", string(noise))
	for _, reason := range []string{"it is too large: over 20 MB, with video", "it is too large: over 20 MB"} {
		w, bundle := laptop.capture()
		require.Empty(t, bundle)
		require.Equal(t, reason, w.Withheld)
		laptop.git("add", "video")
		laptop.git("commit", "--quiet", "--allow-empty", "--message", "Add it")
	}
}

func TestWorkIsFinishedOnceItsBranchIsCleanAndPushed(t *testing.T) {
	laptop, _ := twoClones(t)
	clean, _ := laptop.capture()
	require.True(t, clean.IsFinished())
	laptop.git("switch", "--quiet", "--create", "fix")
	laptop.write("edited", "1\n")
	w, _ := laptop.capture()
	for _, step := range [][]string{{"commit", "-qam", "Fix"}, {"switch", "--quiet", "main"}, {"push", "origin", "fix"}} {
		finished, err := w.Finished(t.Context(), work.Rules{})
		require.NoError(t, err)
		require.Nil(t, finished, "before %v", step)
		laptop.git(step...)
	}
	finished, err := w.Finished(t.Context(), work.Rules{})
	require.NoError(t, err)
	require.Equal(t, &work.Work{Branch: "fix", Head: laptop.git("rev-parse", "fix")}, finished)
}

func TestCapturingNeedsNoneOfGitsLocks(t *testing.T) {
	laptop, _ := twoClones(t)
	laptop.changeEverything()
	laptop.write(".git/index.lock", "")
	laptop.write(".git/HEAD.lock", "")
	_, bundle := laptop.capture()
	require.NotEmpty(t, bundle)
}
