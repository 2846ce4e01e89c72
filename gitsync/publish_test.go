package gitsync_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

func (w *world) open(m *fleettest.Machine) *gitsync.Syncer {
	syncer, err := gitsync.Open(w.Context(), m.Hub())
	require.NoError(w, err)
	w.Cleanup(syncer.Close)
	return syncer
}

func file(path, content string) state.Change {
	return state.Change{Path: path, Content: []byte(content)}
}

// publishOvertaken runs a plan on alpha, lets beta overtake its first version, and returns how often it was planned.
func (w *world) publishOvertaken(overtake func(), plan func(state.Snapshot) state.Changes) (plans int) {
	require.NoError(w, w.open(w.alpha).Publish(w.Context(), func(snapshot state.Snapshot) (state.Changes, error) {
		plans++
		if plans == 1 {
			overtake()
		}
		set := plan(snapshot)
		set.Subject = "chore: nightly"
		return set, nil
	}))
	return plans
}

func TestASnapshotIsTheRemotesTipWhateverIsCheckedOut(t *testing.T) {
	overOne(t, func(w *world) {
		fleettest.Symlink(w, "code.txt", w.beta.Path("link"))
		w.beta.Git("add", "link")
		w.send(w.beta, signals, record("theirs"))
		w.alpha.Write("README.md", "my edit\n")
		tip, stop := w.tip(), errors.New("stop")

		require.ErrorIs(w, w.open(w.alpha).Publish(w.Context(), func(snapshot state.Snapshot) (state.Changes, error) {
			require.Equal(w, tip, snapshot.Commit)
			var readers errgroup.Group
			for range 4 {
				readers.Go(func() error { return fstest.TestFS(snapshot.FS, "README.md", daily, signals) })
			}
			require.NoError(w, readers.Wait())
			readme, err := fs.ReadFile(snapshot, "README.md")
			require.NoError(w, err)
			require.Equal(w, "# A hub\n", string(readme))
			return state.Changes{}, stop
		}), stop)

		require.NoError(w,
			w.open(w.alpha).Publish(w.Context(), func(state.Snapshot) (state.Changes, error) { return state.Changes{}, nil }))
		require.Equal(w, tip, w.tip())
	})
}

func TestRecordsThatArriveDuringAPlanMergeWithIt(t *testing.T) {
	overBoth(t, func(w *world) {
		w.share(candidates, "# Candidates\n*Last run: Monday*\n\n- filed\n")
		before := usersWork(w.alpha)
		plans := w.publishOvertaken(func() {
			w.send(w.beta, candidates, w.beta.Read(candidates)+"- late\n", daily, record("first", "late"), "code.txt",
				"theirs\n")
		}, func(state.Snapshot) state.Changes {
			return state.Changes{
				Files: []state.Change{file(candidates, "# Candidates\n*Last run: Tuesday*\n"), {Path: daily, Remove: true}},
			}
		})
		require.Equal(w, 1, plans)
		require.Equal(w, "# Candidates\n*Last run: Tuesday*\n- late\n", w.published(candidates))
		require.Equal(w, record("late")+"theirs\n", w.published(daily)+w.published("code.txt"))
		require.Equal(w, before, usersWork(w.alpha))
	})
}

func TestAnyOtherOverlapPlansAgain(t *testing.T) {
	for name, theirs := range map[string]string{
		"an edited file": hub.MemoryDir + "/notes.md",
		"a dependency":   hub.QueueDir + "/pending/WRK-001.md",
	} {
		t.Run(name, func(t *testing.T) {
			overOne(t, func(w *world) {
				plans := w.publishOvertaken(
					func() { w.send(w.beta, theirs, "theirs\n") },
					func(snapshot state.Snapshot) state.Changes {
						seen, _ := fs.ReadFile(snapshot, theirs)
						return state.Changes{
							Depends: []string{hub.QueueDir},
							Files:   []state.Change{file(hub.MemoryDir+"/notes.md", "saw "+string(seen))},
						}
					},
				)
				require.Equal(w, 2, plans)
				require.Equal(w, "saw theirs\n", w.published(hub.MemoryDir+"/notes.md"))
			})
		})
	}
}

func TestOnlyTheNewTextOfASetIsRedacted(t *testing.T) {
	const pending, done = hub.QueueDir + "/pending/WRK-001.md", hub.QueueDir + "/done/WRK-001.md"
	const report = hub.ReportsDir + "/2031-03-04-1615.md"
	const existing = "---\r\nid: WRK-001\r\n---\r\nUse API_TOKEN=an0ld3xample99 in the test.\r\n"
	overOne(t, func(w *world) {
		w.share(pending, existing)
		syncer := w.open(w.alpha)
		require.NoError(w, syncer.Publish(w.Context(), func(state.Snapshot) (state.Changes, error) {
			return state.Changes{Subject: "Finish " + secret, Files: []state.Change{
				{Path: pending, Remove: true}, file(done, existing+"Done with "+secret+"\r\n"), file(report, "Saw "+secret+"\n"),
			}}, nil
		}))
		require.Equal(w, existing+"Done with REDACTED\r\n", w.published(done))
		w.requireNoSecret()

		w.alpha.Write(report, "Saw "+secret+"\n")
		result, err := syncer.UpdateCheckout(w.Context())
		require.NoError(w, err)
		require.Empty(w, result.Warnings())
		require.Empty(w, status(w.alpha))
	})
}

func TestASetNeverGoesAroundAFilterThatWouldEncryptIt(t *testing.T) {
	overOne(t, func(w *world) {
		sh(w.alpha, "echo '*.md filter=seal' > .gitattributes; git config filter.seal.clean 'tr a-z b-za'")
		require.ErrorContains(w, w.open(w.alpha).Publish(w.Context(), func(state.Snapshot) (state.Changes, error) {
			return state.Changes{Subject: "Remember", Files: []state.Change{file(hub.MemoryDir+"/notes.md", "plain\n")}}, nil
		}), "filter=seal")
	})
}

func TestASetIsNotPublishedTwiceWhenTheAnswerIsLost(t *testing.T) {
	overBoth(t, func(w *world) {
		// The service dies when it has moved the branch, and before it has said so.
		w.script(filepath.Join(w.Remote, "hooks", "reference-transaction"), `test "$1" != committed || kill -KILL $PPID`)
		plans := 0
		require.NoError(w, w.open(w.alpha).Publish(w.Context(), func(state.Snapshot) (state.Changes, error) {
			plans++
			return state.Changes{
				Subject: "File an item",
				Depends: []string{hub.QueueDir},
				Files:   []state.Change{file(fmt.Sprintf("%s/WRK-%d.md", hub.QueueDir, plans), "item\n")},
			}, nil
		}))
		require.Equal(w, hub.QueueDir+"/WRK-1.md", w.Origin().Git("ls-tree", "-r", "--name-only", "main", hub.QueueDir))
	})
}
