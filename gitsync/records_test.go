package gitsync_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestFourMachinesKeepAll200RecordsAndTheirEdits(t *testing.T) {
	overOne(t, func(w *world) {
		w.join("gamma")
		w.join("delta")
		want := record("first")
		for _, m := range w.Machines {
			m.Write("README.md", "staged on "+m.Name)
			m.Git("add", "README.md")
			m.Write("code.txt", "edited on "+m.Name)
			m.Write("notes.txt", "untracked on "+m.Name)
		}
		for round := range 5 {
			for _, m := range w.Machines {
				for i := range 10 {
					line := record(fmt.Sprint(m.Name, round, i))
					m.Append(daily, line)
					want += line
				}
				require.Equal(w, []gitsync.File{{Path: daily, Added: 10}}, w.push(m).Published)
				require.Equal(w, "M  README.md\n M code.txt\n?? notes.txt", status(m))
			}
		}
		require.Equal(w, want, w.published(daily))
		require.Equal(w, "chore: session learnings from delta", w.Origin().Git("log", "-1", "--format=%s"))
		require.Equal(w, "# A hub\n", w.published("README.md"))
		require.Equal(w, "edited on alpha", w.alpha.Read("code.txt"))
	})
}

func TestARemovalIsHeldUntilItIsAllowed(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(daily, record("a", "b"), signals, record("s"), pattern, "{}\n")
		w.alpha.Append(daily, record("theirs"))
		w.push(w.alpha)
		w.beta.Write(daily, record("b", "mine"))
		sh(w.beta, "rm "+signals+" "+pattern)

		for range 2 {
			require.Len(w, w.sync(w.beta, 3, "push").Held, 3)
			require.Equal(w, record("a", "b", "theirs", "mine"), w.published(daily))
			require.Equal(w, record("b", "theirs", "mine"), w.beta.Read(daily))
			require.Equal(w, record("s")+"{}\n", w.published(signals)+w.published(pattern))
		}

		w.push(w.beta, "--allow-deletes")
		require.Equal(w, record("b", "theirs", "mine"), w.published(daily))
		require.Equal(w, daily, w.Origin().Git("ls-tree", "-r", "--name-only", "main", hub.StateDir))
		require.Empty(w, status(w.beta))
		w.pull(w.alpha)
		require.NoFileExists(w, w.alpha.Path(signals))
		require.Empty(w, status(w.alpha))
	})
}

func TestAResetKeepsNewCandidatesAndOldOnesStayGone(t *testing.T) {
	const template = "# Script Candidates\n*Last run: %s*\n\n## Candidates\n\n<!-- filled each night -->\n"
	overOne(t, func(w *world) {
		w.share(candidates, fmt.Sprintf(template, "Monday"))
		w.beta.Git("switch", "--quiet", "--create", "feature")
		w.beta.Append(candidates, "- **old** — 4 occurrences\n")
		w.push(w.beta)
		w.pull(w.alpha)
		w.alpha.Write(candidates, fmt.Sprintf(template, "Tuesday"))
		w.push(w.alpha, "--allow-deletes")

		entry := "\n## Candidate: new\n- Occurrence: 3\n- Description: text\n"
		w.beta.Append(candidates, entry)
		w.beta.Git("switch", "--quiet", "main")
		w.push(w.beta)
		require.Equal(w, fmt.Sprintf(template, "Tuesday")+entry, w.published(candidates))
		require.Empty(w, status(w.beta))
	})
}

func TestARecordThatTheRemoteAddedAndRemovedDoesNotComeBackAfterAnUpdate(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Git("switch", "--quiet", "--create", "feature")
		w.beta.Append(signals, record("used up"))
		w.push(w.beta)
		w.pull(w.alpha)
		sh(w.alpha, "rm "+signals)
		w.push(w.alpha, "--allow-deletes")

		w.beta.Git("switch", "--quiet", "main")
		w.pull(w.beta)
		require.Empty(w, w.push(w.beta).Published)
		require.Empty(w, status(w.beta))
	})
}

func TestARecordIsRememberedAcrossMergesOnTheRemote(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Append(daily, record("added by a merge", "added on a side", "new"))
		w.alpha.Git("switch", "--quiet", "--create", "side")
		w.alpha.Append(daily, record("added on a side"))
		sh(w.alpha, `git commit -qam Side; git switch -q main; git merge -q --no-ff --no-commit side`)
		w.alpha.Append(daily, record("added by a merge"))
		w.alpha.Commit("Merge")
		w.send(w.alpha, daily, record("first"))
		w.push(w.beta)
		require.Equal(w, record("first", "new"), w.published(daily))
		require.Empty(w, status(w.beta))
	})
}

func TestSecretsStayOnTheMachine(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(hub.ConfigFile, w.config("redact:\n  patterns: ['(?i)example corp']\n"))
		original := `{"id":"1","last_assistant_message":"private","note":"Example Corp ` + secret + `"}` + "\n"
		w.beta.Append(daily, original)
		w.beta.Write(candidates, "- use "+secret+"\n")
		w.beta.Write(pattern, `{"token": "`+secret+`"}`)
		sh(w.beta, "mkdir -p "+hub.SignalsDir+"; gzip < "+daily+" > "+signals+".gz")
		w.push(w.beta)

		require.Equal(w, record("first")+`{"id":"1","last_assistant_message":"REDACTED","note":"REDACTED REDACTED"}`+"\n",
			w.published(daily))
		require.Equal(w, w.published(daily), sh(w.Origin(), "git show main:"+signals+".gz | gunzip")+"\n")
		w.requireNoSecret()
		require.NotContains(w, w.beta.Git("cat-file", "--batch", "--batch-all-objects"), secret, "it was hashed into git")
		require.Empty(w, status(w.beta))
		require.Empty(w, w.push(w.beta).Published)
		require.Contains(w, sh(w.beta, "cat .git/hubsync/replaced/*.jsonl"), strings.TrimSpace(original))
	})
}

func TestPullKeepsUnpublishedRecordsAsTheyWereWritten(t *testing.T) {
	overOne(t, func(w *world) {
		w.send(w.alpha, daily, record("first", "theirs"), signals, record("theirs"))
		w.beta.Append(daily, record(secret)+`{"id":"unfin`)
		w.beta.Write(signals, record("mine"))
		require.Equal(w, []string{daily, signals}, w.pull(w.beta).Received)
		require.Equal(w, record("first", "theirs", secret)+`{"id":"unfin`, w.beta.Read(daily))

		require.Contains(w, w.push(w.beta).Notices[0].Message, "unfinished")
		w.beta.Append(daily, "ished\"}\n")
		w.push(w.beta)
		require.Equal(w, record("first", "theirs", "REDACTED", "unfinished"), w.published(daily))
		require.Equal(w, record("theirs", "mine"), w.published(signals))
		require.Empty(w, status(w.beta))
	})
}

func TestOnlyContributedFoldersAndRealStateArePublished(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(hub.ConfigFile, w.config("machines:\n  beta:\n    contributes: [corrections]\n"), ".gitignore", "*.log\n")
		empty := hub.CorrectionsDir + "/empty.jsonl"
		w.beta.Write(empty, "")
		for _, path := range []string{
			signals, hub.SkillScoresFile, hub.SessionsDir + "/raw.jsonl", hub.QueueDir + "/pending/WRK-001.md",
			hub.MemoryDir + "/notes.md", hub.CorrectionsDir + "/.recent_edits", hub.CorrectionsDir + "/.edit_sequence_counter",
			daily + ".tmp", daily + "~", hub.CorrectionsDir + "/run.log",
		} {
			w.beta.Write(path, record("local"))
		}
		fleettest.Symlink(w, w.beta.Path("code.txt"), w.beta.Path(hub.CorrectionsDir+"/link.jsonl"))

		result := w.push(w.beta)
		require.Equal(w, []gitsync.File{{Path: empty}}, result.Published)
		require.Contains(w, result.Notices[0].Message, "link.jsonl is a symlink")

		w.alpha.Write(hub.SkillScoresFile, "skills: {}\n")
		require.Equal(w, []gitsync.File{{Path: hub.SkillScoresFile}}, w.push(w.alpha).Published)
	})
}

func TestAFileThatMustNotGoIsHeldWhileTheRestGoes(t *testing.T) {
	fleettest.NeedUnix(t, "names that Windows refuses")
	overOne(t, func(w *world) {
		w.share(".gitattributes", "*.sealed.json filter=seal\n")
		w.beta.Git("config", "filter.seal.clean", "tr a-z b-za")
		held := []string{
			"big.jsonl",
			secret + ".json",
			"12:30.json",
			"aux.json",
			"dot./a.json",
			"marked.yaml",
			"broken.gz",
			"a.sealed.json",
			"../corrections/SESSION_20310304.jsonl",
		}
		for _, name := range held {
			w.beta.Write(hub.PatternsDir+"/"+name, "{}\n")
		}
		w.beta.Write(hub.PatternsDir+"/marked.yaml", "<<<<<<< ours\na: 1\n=======\na: 2\n>>>>>>> theirs\n")
		require.NoError(w, os.Truncate(w.beta.Path(hub.PatternsDir+"/big.jsonl"), 50<<20+1))
		w.beta.Write(signals, record("goes"))
		if w.beta.Read(daily) != record("first") {
			w.Skip("skipped: this file system ignores case")
		}

		result := w.sync(w.beta, 3, "push")
		require.Len(w, result.Held, len(held))
		require.Equal(w, []gitsync.File{{Path: signals, Added: 1}}, result.Published)
	})
}

func TestIgnoredStateIsAnErrorThatNamesTheLine(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(".gitignore", "# state\n.claude/state/\n!.claude/state/session-signals/\n")
		w.beta.Write(signals, record("a"))
		require.Contains(w, w.fails(w.beta, "push"), ".gitignore:2 (.claude/state/)")

		w.beta.Write(".gitignore", "*-extra.jsonl\n")
		w.beta.Write(hub.SignalsDir+"/an-extra.jsonl", record("b"))
		require.Contains(w, w.sync(w.beta, 3, "push").Held[0].Reason, ".gitignore:1 (*-extra.jsonl)")
		require.Equal(w, record("a"), w.published(signals))
	})
}

func TestASymlinkedStateFolderIsNeitherReadNorWritten(t *testing.T) {
	overOne(t, func(w *world) {
		sh(w.beta, "mv "+hub.CorrectionsDir+" ../elsewhere")
		fleettest.Symlink(w, "../../../elsewhere", w.beta.Path(hub.CorrectionsDir))
		w.beta.Append(daily, record("outside"))
		w.send(w.alpha, daily, record("first", "theirs"))
		result := w.sync(w.beta, 3, "push", "--allow-deletes")
		require.Empty(w, result.Published)
		require.False(w, result.UpToDate)
		require.Equal(w, record("first", "outside"), w.beta.Read(daily))
	})
}

func TestAnEditThatKeepsSizeAndTimeIsStillSeen(t *testing.T) {
	fleettest.NeedUnix(t, "the time at which a file's status changed")
	overOne(t, func(w *world) {
		w.share(pattern, "[1]\n")
		w.push(w.beta)
		sh(w.beta, "cp -p "+pattern+" ../before; echo '[2]' > "+pattern+"; touch -r ../before "+pattern)
		w.push(w.beta)
		require.Equal(w, "[2]\n", w.published(pattern))
	})
}

func TestPatternsApplyBeforeTheCheckoutHasThem(t *testing.T) {
	overOne(t, func(w *world) {
		w.send(w.alpha, hub.ConfigFile, w.config("redact:\n  patterns: ['Example Corp']\n"))
		w.beta.Append(daily, record("for Example Corp"))
		require.False(w, w.push(w.beta, "--state-only", "--from-hook").UpToDate)
		require.Equal(w, record("first", "for REDACTED"), w.published(daily))
		w.pull(w.beta)
		require.Empty(w, status(w.beta))
	})
}

func TestALineThatAProgramWritesAgainIsPublishedAgain(t *testing.T) {
	overOne(t, func(w *world) {
		const turn = `{"session_id":"one","last_assistant_message":%q}` + "\n"
		w.beta.Git("switch", "--quiet", "--create", "feature")
		for _, said := range []string{"Done.", "Done.", "All tests pass."} {
			w.beta.Append(signals, fmt.Sprintf(turn, said))
			require.Equal(w, []gitsync.File{{Path: signals, Added: 1}}, w.push(w.beta).Published)
			require.Empty(w, status(w.beta))
		}
		w.beta.Append(signals, fmt.Sprintf(turn, "Done."))
		w.push(w.beta, fromHook...)
		require.Empty(w, w.push(w.beta, fromHook...).Published)

		w.beta.Append(signals, fmt.Sprintf(turn, "Done."))
		w.beta.Git("switch", "--quiet", "main")
		w.pull(w.beta)
		w.push(w.beta)
		require.Equal(w, strings.Repeat(fmt.Sprintf(turn, "REDACTED"), 5), w.published(signals))
		require.Empty(w, status(w.beta))
	})
}
