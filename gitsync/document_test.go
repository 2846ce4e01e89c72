package gitsync_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/hub"
)

const table = "a: 1\nb: 1\nc: 1\nd: 1\ne: 1\n"

func edited(content string, oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(content)
}

func TestChangesToDifferentLinesMerge(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(scores, table)
		w.send(w.alpha, scores, edited(table, "a: 1", "a: 2"))
		w.beta.Write(scores, edited(table, "e: 1", "e: 2"))
		require.Empty(w, w.push(w.beta).Conflicts)
		require.Equal(w, edited(table, "a: 1", "a: 2", "e: 1", "e: 2"), w.published(scores))
		require.Empty(w, status(w.beta))
	})
}

func TestAMergeThatWouldNotParseIsAConflict(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(scores, table)
		w.send(w.alpha, scores, "new: 1\n"+table)
		w.beta.Write(scores, table+"new: 2\n")
		require.Equal(w, []string{scores}, w.push(w.beta, "--and-pull").Conflicts)
		require.Equal(w, "new: 1\n"+table, w.beta.Read(scores))
		require.Equal(w, table+"new: 2\n", w.beta.Run("conflicts", "show", scores).Stdout)
	})
}

func TestAMachinesOwnEarlierPushIsNotTheOtherSide(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(scores, table)
		w.beta.Git("switch", "--quiet", "--create", "feature")
		w.beta.Write(scores, edited(table, "a: 1", "a: 2"))
		w.push(w.beta)
		w.send(w.alpha, scores, edited(table, "a: 1", "a: 2", "e: 1", "e: 9"))
		for _, value := range []string{"a: 3", "a: 2"} {
			w.beta.Write(scores, edited(table, "a: 1", value))
			require.Empty(w, w.push(w.beta).Conflicts)
			require.Equal(w, edited(table, "a: 1", value, "e: 1", "e: 9"), w.published(scores))
		}

		w.send(w.alpha, scores, edited(table, "a: 1", "a: 7"))
		result := w.push(w.beta, "--and-pull")
		require.Empty(w, result.Published, "what was published before is no news")
		require.Empty(w, result.Conflicts)
	})
}

func TestAnOldBranchDoesNotUndoALaterPush(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Git("switch", "--quiet", "--create", "feature")
		w.beta.Write(scores, "a: old\n")
		w.beta.Commit("Score")
		w.push(w.beta)
		w.beta.Git("switch", "--quiet", "main")
		w.pull(w.beta)
		w.beta.Write(scores, "a: new\n")
		w.push(w.beta)
		w.beta.Git("switch", "--quiet", "feature")
		require.Empty(w, w.push(w.beta).Published)
	})
}

func TestEveryVersionThatLostIsKept(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(scores, table)
		for _, value := range []string{"2", "3"} {
			w.send(w.alpha, scores, edited(table, "a: 1", "a: alpha"+value))
			w.beta.Write(scores, edited(table, "a: 1", "a: beta"+value))
			require.Equal(w, []string{scores}, w.pull(w.beta).Conflicts)
		}
		kept, err := gitsync.Conflicts(w.beta.Hub())
		require.NoError(w, err)
		require.Len(w, kept, 2)

		w.beta.MustRun("conflicts", "restore", kept[1].ID)
		w.push(w.beta)
		require.Equal(w, edited(table, "a: 1", "a: beta2"), w.published(scores))
	})
}

func TestFlagsSyncAndTheRestOfTheirFileStaysTheUsers(t *testing.T) {
	const path = "01-memory/user-config.yaml"
	const file = "name: Ada # me\nfirst_encounters:\n  one: false\n  two: false\n"
	overOne(t, func(w *world) {
		w.share(hub.ConfigFile, w.config("lessons:\n  flags_file: "+path+"\n"), path, file)
		w.alpha.Write(path, edited(file, "one: false", "one: true")+"  zulu: true\n")
		w.push(w.alpha, "--state-only")
		require.Empty(w, status(w.alpha))

		w.beta.Write(path, edited(file, "Ada", "Private", "two: false", "two: true")+"  extra: true\n")
		require.True(w, w.push(w.beta, "--state-only").UpToDate)
		requireLines(w, edited(file, "false", "true")+"  zulu: true\n  extra: true\n", w.published(path))
		requireLines(w, edited(w.published(path), "Ada", "Private"), w.beta.Read(path))
		require.Equal(w, " M "+path, status(w.beta))
		require.Empty(w, w.push(w.beta).Published)

		w.send(w.alpha, path, w.published(path)+"language: Latin\n")
		w.beta.Git("restore", path)
		require.False(w, w.push(w.beta, "--from-hook", "--and-pull").UpToDate, "a session changes no checkout")
		w.pull(w.beta)
		require.Equal(w, w.published(path), w.beta.Read(path))
	})
}

func TestPeoplesOwnGitPullMergesTheSameWay(t *testing.T) {
	for _, how := range []string{"--rebase", "--no-rebase"} {
		t.Run(how, func(t *testing.T) {
			overOne(t, func(w *world) {
				w.installDriver()
				w.share(scores, table)
				w.send(w.alpha, daily, record("theirs"), scores, edited(table, "a: 1", "a: alpha"))
				w.beta.Append(daily, record("mine"))
				w.beta.Write(scores, edited(table, "a: 1", "a: beta"))
				w.beta.Commit("Record by hand")

				w.beta.Git("pull", "--quiet", "--no-edit", how)
				requireLines(w, record("theirs", "mine"), w.beta.Read(daily))
				require.Equal(w, edited(table, "a: 1", "a: alpha"), w.beta.Read(scores))
				require.Contains(w, w.beta.MustRun("conflicts", "show", scores), "a: beta")
				w.push(w.beta)
				require.Equal(w, w.beta.Git("rev-parse", "HEAD"), w.tip())
			})
		})
	}
}

func (w *world) installDriver() {
	w.alpha.MustRun("version") // which builds the binary, and so puts it on the PATH
	_, err := gitsync.InstallDriver(w.Context(), w.alpha.Hub(), false)
	require.NoError(w, err)
	w.alpha.Git("add", ".gitattributes")
	w.share()
	changed, err := gitsync.InstallDriver(w.Context(), w.beta.Hub(), false)
	require.NoError(w, err)
	require.Equal(w, []string{".git/config"}, changed)
}

func TestWithoutHubsyncTheDriverLeavesBothSidesAndMarkers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hub.TransportGit)
	w.installDriver()
	w.send(w.alpha, daily, record("first", "theirs"))
	w.beta.Append(daily, record("mine"))
	w.beta.Commit("Record by hand")
	sh(w.beta, `git=$(command -v git); PATH=${git%?git*}; ! git pull --quiet --no-rebase`)
	require.Equal(t, record("first")+"<<<<<<< ours\n"+record("mine")+"=======\n"+record("theirs")+">>>>>>> theirs\n",
		w.beta.Read(daily))
}

func TestTheDriverComesAndGoesWithoutATrace(t *testing.T) {
	t.Parallel()
	m := newWorld(t, hub.TransportGit).beta
	const attributes = "\ufeff# ours\r\n* text=auto\r\n"
	m.Write(".gitattributes", attributes)
	config, both := m.Read(".git/config"), []string{".gitattributes", ".git/config"}
	for _, set := range []struct {
		do     func(dryRun bool) ([]string, error)
		result string
	}{
		{func(dryRun bool) ([]string, error) { return gitsync.InstallDriver(t.Context(), m.Hub(), dryRun) }, "hubsync"},
		{func(dryRun bool) ([]string, error) { return gitsync.RemoveDriver(t.Context(), m.Hub(), dryRun) }, "unspecified"},
	} {
		for i, want := range [][]string{both, both, nil} {
			changed, err := set.do(i == 0)
			require.NoError(t, err)
			require.Equal(t, want, changed)
		}
		require.Equal(t, daily+": merge: "+set.result, m.Git("check-attr", "merge", daily))
	}
	require.Equal(t, attributes, m.Read(".gitattributes"))
	require.Equal(t, config, m.Read(".git/config"))
}
