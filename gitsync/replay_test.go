package gitsync_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

const authorship = "--format=%an <%ae> %ad%n%B"

func TestUnpushedCommitsAreReplayedFaithfully(t *testing.T) {
	overBoth(t, func(w *world) {
		code := w.beta.Read("code.txt")
		w.alpha.Git("mv", "code.txt", "renamed.txt")
		w.send(w.alpha, "renamed.txt", edited(code, "one", "ONE"), daily, record("first", "theirs"))
		w.beta.Write("code.txt", edited(code, "six", "SIX"))
		w.beta.Append(daily, record("committed", secret))
		w.beta.Git("commit", "-qam", "Shout six\n\n# With a body, née ünïcode.", "--author", "Ada <ada@fleet.example>",
			"--date", "2030-01-02T03:04:05-06:00")
		sh(w.beta,
			`git commit -q --allow-empty -m Mark; echo run > run.sh; chmod +x run.sh; git add --chmod=+x run.sh
				git commit -qm Script; echo edit >> README.md`)
		w.beta.Append(daily, record("uncommitted"))
		mine := w.beta.Git("log", "-3", authorship)

		require.Equal(w, []string{"Shout six", "Mark", "Script"}, w.push(w.beta).Replayed)
		require.Equal(w, mine, w.Origin().Git("log", "-3", authorship, "main~"))
		require.Equal(w, edited(code, "one", "ONE", "six", "SIX"), w.published("renamed.txt"))
		require.Equal(w, record("first", "theirs", "committed", "REDACTED", "uncommitted"), w.published(daily))
		require.Contains(w, w.Origin().Git("ls-tree", "main", "run.sh"), "100755")
		require.Equal(w, " M README.md", status(w.beta))
		w.requireNoSecret()
	})
}

func TestStateInAReplayedCommitIsNotReportedAgain(t *testing.T) {
	overOne(t, func(w *world) {
		w.send(w.alpha, daily, record("first", "theirs"))
		w.beta.Append(daily, record("mine"))
		w.beta.Commit("Record by hand")
		result := w.push(w.beta)
		require.Equal(w, []string{"Record by hand"}, result.Replayed)
		require.Empty(w, result.Published)
	})
}

func TestCommitsThatNeedNoMovingKeepTheirNames(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Append(daily, record("mine"))
		sh(w.beta,
			`git switch -qc side; git commit -qam Side; git switch -q main; git commit -q --allow-empty -m Main
				git merge -q --no-edit side`)
		head := w.beta.Git("rev-parse", "HEAD")
		require.Len(w, w.push(w.beta, "--dry-run").Replayed, 3)
		w.push(w.beta)
		require.Equal(w, head, w.tip())
	})
}

func TestACommittedSecretIsRedactedEvenIfTheRemoteHasNotMoved(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Append(daily, record(secret))
		w.beta.Write(hub.CorrectionsDir+"/.recent_edits", "scratch\n")
		w.beta.Commit("Record by hand")
		w.beta.Write(daily, record("first", "later"))
		w.beta.Commit("Think better of it")
		w.push(w.beta)
		w.requireNoSecret()
		require.Equal(w, record("first", "later"), w.published(daily))
		require.Empty(w, w.published(hub.CorrectionsDir+"/.recent_edits"))
	})
}

func TestCommitsThatCannotBeReplayedAreLeftAndStateGoesAlone(t *testing.T) {
	for name, commits := range map[string]struct{ setup, reason string }{
		"conflict": {`echo a > fine.txt; git add .; git commit -qm Fine; echo mine > code.txt
			git commit -qam Clash`, "code.txt"},
		"merge":        {divergeFromSide + `git merge -q -s ours --no-edit side`, "is a merge"},
		"paused merge": {divergeFromSide + `! git merge side`, "merge is in progress"},
		"bad name":     {`echo 1 > '` + hub.CorrectionsDir + `/a?.json'; git add .; git commit -qm Odd`, "a?.json"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "bad name" {
				fleettest.NeedUnix(t, "a name that Windows refuses")
			}
			overOne(t, func(w *world) {
				w.send(w.alpha, "code.txt", "theirs\n")
				sh(w.beta, commits.setup)
				w.beta.Append(daily, record("mine"))
				before, moved := usersWork(w.beta), w.tip()

				require.Contains(w, w.sync(w.beta, 3, "push").NotReplayed.Message, commits.reason)
				require.Equal(w, daily, w.Origin().Git("diff", "--name-only", moved, "main"))
				require.Equal(w, before, usersWork(w.beta))
			})
		})
	}
}

func TestCommitsArePublishedOnceThoughTheCheckoutCannotFollow(t *testing.T) {
	overOne(t, func(w *world) {
		w.send(w.alpha, "README.md", "theirs\n", daily, record("first", "theirs"))
		for _, word := range []string{"two", "three"} {
			w.beta.Write("code.txt", word+"\n")
			w.beta.Append(daily, record(word))
			w.beta.Commit("Say " + word)
		}
		w.beta.Write("README.md", "in the way\n")
		require.False(w, w.push(w.beta).UpToDate)
		tip := w.tip()
		require.Empty(w, w.push(w.beta).Replayed)

		w.beta.Git("restore", "README.md")
		require.True(w, w.push(w.beta).UpToDate)
		require.Equal(w, tip, w.beta.Git("rev-parse", "HEAD"))
	})
}

func TestAnAmendedCommitIsNotMistakenForItsPublishedSelf(t *testing.T) {
	overOne(t, func(w *world) {
		sh(w.beta,
			`echo a > a.txt; git add .; git commit -qm Add; git push -q; echo b > b.txt; git add .
				git commit -q --amend --no-edit`)
		w.push(w.beta)
		require.Equal(w, "b\n", w.published("b.txt"))
	})
}

func TestACommittedRemovalGoesWithAPlainPushOnly(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Write(daily, record("mine"))
		w.beta.Commit("Drop a record")
		w.push(w.beta, "--state-only")
		require.Equal(w, record("first", "mine"), w.published(daily))
		w.push(w.beta)
		require.Equal(w, record("mine"), w.published(daily))
		require.Empty(w, status(w.beta))
	})
}

func TestCommitsAreSignedIfTheUserSigns(t *testing.T) {
	fleettest.Need(t, "ssh-keygen")
	overOne(t, func(w *world) {
		w.send(w.alpha, "code.txt", "theirs\n")
		sh(w.beta,
			`git commit -q --allow-empty -m Mine; git config commit.gpgSign true; git config gpg.format ssh
				git config user.signingKey ~/key`)
		w.beta.Append(daily, record("mine"))
		require.Contains(w, w.fails(w.beta, "push"), "commit.gpgsign")

		sh(w.beta,
			`ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "* $(cat ~/key.pub)" > ~/signers
				git config gpg.ssh.allowedSignersFile ~/signers`)
		w.push(w.beta)
		w.beta.Git("verify-commit", "HEAD", "HEAD~")
	})
}
