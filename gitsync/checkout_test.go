package gitsync_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

const divergeFromSide = `git switch -qc side; echo side > README.md; git commit -qam Side
	git switch -q main; echo main > README.md; git commit -qam Main;`

// The remote changes code.txt and adds lib/new.txt, which none of these checkouts can take.
func TestStateIsPublishedAndNothingElseChanges(t *testing.T) {
	for name, checkout := range map[string]struct{ setup, blocked string }{
		"unstaged edit": {`echo mine >> code.txt`, "code.txt"},
		"staged edit": {`echo mine >> code.txt; git add code.txt
			git show HEAD:code.txt > code.txt`, "code.txt"},
		"deleted file":   {`rm code.txt`, "code.txt"},
		"untracked file": {`mkdir lib; echo mine > lib/new.txt`, "lib/new.txt"},
		"ignored file": {`mkdir -p lib .git/info; echo lib > .git/info/exclude
			echo mine > lib/new.txt`, "lib/new.txt"},
		"ignored file as folder": {`mkdir -p .git/info; echo lib > .git/info/exclude; echo mine > lib`, "lib/new.txt"},
		"ignored folder as file": {`mkdir -p lib/new.txt .git/info; echo lib > .git/info/exclude
			echo mine > lib/new.txt/a`, "lib/new.txt"},
		"stash conflict": {`echo 1 > README.md; git stash -q; echo 2 > README.md; git add README.md
			! git stash pop`, "README.md"},
		"emptied index": {`git read-tree --empty`, "code.txt"},
		"missing index": {`rm .git/index`, "code.txt"},
		"feature branch": {`git switch -qc feature; echo mine > feature.txt; git add .
			git commit -qm Feature`, "branch feature"},
		"orphan branch":   {`git checkout -q --orphan pages`, "branch pages"},
		"detached HEAD":   {`echo mine >> README.md; git stash -q; git switch -q --detach`, "detached"},
		"unpushed commit": {`echo mine > README.md; git commit -qam Mine`, "unpushed commits"},
		"paused merge":    {divergeFromSide + `! git merge side`, "merge is in progress"},
		"paused rebase":   {divergeFromSide + `! git rebase side`, "rebase is in progress"},
	} {
		t.Run(name, func(t *testing.T) {
			overOne(t, func(w *world) {
				w.send(w.alpha, "code.txt", "theirs\n", "lib/new.txt", "theirs\n", daily, record("first", "theirs"))
				sh(w.beta, checkout.setup)
				w.beta.Append(daily, record("mine"))
				before, moved := usersWork(w.beta), w.tip()

				require.Contains(w, w.push(w.beta, "--state-only").Blocked.Message, checkout.blocked)
				require.Empty(w, w.push(w.beta, "--state-only").Published)
				require.Contains(w, w.sync(w.beta, 3, "pull").Blocked.Message, checkout.blocked)

				require.Equal(w, record("first", "theirs", "mine"), w.published(daily))
				require.Equal(w, daily, w.Origin().Git("diff", "--name-only", moved, "main"))
				require.Equal(w, before, usersWork(w.beta))
				if strings.HasSuffix(name, " index") || name == "orphan branch" {
					require.Equal(w, record("first", "mine"), w.beta.Read(daily), "it is staged")
				} else {
					require.Equal(w, record("first"), w.beta.Read(daily), "what was published is taken back")
				}
			})
		})
	}
}

func TestUnusualCheckoutsEndUpClean(t *testing.T) {
	for name, setup := range map[string]string{
		"touched file": `touch -t 203001010000 code.txt`,
		"split index":  `git config core.splitIndex true; git update-index --split-index`,
		"index v4":     `git update-index --index-version 4 --untracked-cache`,
		"sparse index": `git sparse-checkout set --sparse-index .claude`,
		"sparse state": `git sparse-checkout set --no-cone '/*' '!patterns/' '!/lib/'`,
		"autocrlf":     `git config core.autocrlf true; git rm -qr .; git reset -q --hard`,
		"packed refs":  `git gc -q`,
		"no identity":  `rm ~/.gitconfig; git config user.useConfigOnly true`,
		"no tracking": `git update-ref -d refs/remotes/origin/main
			git config remote.origin.fetch +refs/heads/other:refs/remotes/origin/other`,
		"shallow clone": `url=file://$(git remote get-url origin); cd ..; rm -rf beta; git clone -q --depth 1 "$url" beta`,
		"partial clone": `url=$(git remote get-url origin); git -C "$url" config uploadpack.allowFilter true
			cd ..; rm -rf beta; git clone -q --filter=blob:none "file://$url" beta`,
		"insteadOf": `git config --global "url.$(git remote get-url origin).insteadOf" hub:
			git remote set-url origin hub:`,
		"interfering UI": `for s in diff.renames=copies color.ui=always core.quotePath=true log.showSignature=true \
			push.default=nothing fetch.prune=true submodule.recurse=true status.short=true status.displayCommentPrefix=true
			do git config ${s%=*} ${s#*=}; done`,
	} {
		t.Run(name, func(t *testing.T) {
			over := overOne
			if name == "interfering UI" || name == "no tracking" {
				over = overBoth // the others either do not concern the transport, or always get git
			}
			over(t, func(w *world) {
				w.mayFallBack = strings.HasSuffix(name, "clone") || name == "insteadOf" || name == "no tracking"
				w.alpha.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",vendor/module")
				w.share(".gitattributes", "* text=auto\n", pattern, "[\n1]\n", scores, table, "lib/old.txt", "old\n", "thing",
					"a file\n", "old/a", "a folder\n", "lib/kept.txt", "kept\n")
				sh(w.beta, setup)
				sh(w.alpha, "git update-index --cacheinfo 160000,"+strings.Repeat("2", 40)+`,vendor/module
					git update-index --add --cacheinfo 120000,$(printf code.txt | git hash-object -w --stdin),link
					git rm -qr thing old; echo file > old; git add old; git add --chmod=+x README.md
					git checkout -q link README.md; git commit -qm Move`)
				w.send(w.alpha, "code.txt", "theirs\n", "lib/old.txt", "new\n", "thing/né", "a folder\n", daily,
					record("first", "theirs"), pattern, "[\n2]\n")
				w.beta.Append(daily, edited(record("mine"), "\n", "\r\n"))
				w.beta.Write(hub.PatternsDir+"/new.yaml", "a: 1\r\n")
				if name == "sparse state" {
					require.NoError(w, os.RemoveAll(w.beta.Path(hub.PatternsDir)))
				}

				result := w.push(w.beta)
				require.Nil(w, result.Blocked)
				require.Equal(w, record("first", "theirs", "mine"), w.published(daily))
				require.NotContains(w, w.published(hub.PatternsDir+"/new.yaml"), "\r")
				require.Equal(w, table, w.published(scores))
				require.Empty(w, status(w.beta))
				require.Equal(w, w.tip(), w.beta.Git("rev-parse", "HEAD"))
				wantsCRLF := name == "autocrlf" || runtime.GOOS == "windows" // which is what text=auto means there
				require.Equal(w, wantsCRLF, strings.Contains(w.beta.Read("code.txt"), "\r\n"))
				require.Empty(w, w.push(w.beta).Published)
				w.Origin().Git("fsck", "--strict")
			})
		})
	}
}

func TestALinkedWorktreePublishesItsOwnState(t *testing.T) {
	overOne(t, func(w *world) {
		w.beta.Git("worktree", "add", "--quiet", "-b", "feature", "../linked")
		linked := *w.beta
		linked.Dir = filepath.Join(w.Dir, "linked")
		linked.Append(daily, record("linked"))
		before := usersWork(&linked) + usersWork(w.beta)
		w.push(&linked)
		require.Equal(w, before, usersWork(&linked)+usersWork(w.beta))

		w.beta.Append(daily, record("main"))
		w.push(w.beta)
		require.Equal(w, record("first", "linked", "main"), w.published(daily))
	})
}

func TestAnEmptyRemoteIsFilled(t *testing.T) {
	forEachTransport(t, func(t *testing.T, transport string) {
		f := fleettest.New(t)
		w := &world{TB: t, Fleet: f, transport: transport, alpha: f.Clone("alpha"), beta: f.Clone("beta")}
		for _, m := range f.Machines {
			m.Write(".git/info/exclude", hub.LocalConfigFile+"\n")
			m.Write(hub.LocalConfigFile, "sync: {transport: "+transport+"}\n")
		}
		require.True(w, w.pull(w.alpha).UpToDate)
		w.alpha.Write(daily, record("alpha"))
		w.push(w.alpha)
		require.Empty(w, status(w.alpha))

		w.beta.Write("README.md", "mine\n")
		w.beta.Commit("Start elsewhere")
		w.beta.Write(daily, record("beta"))
		w.push(w.beta)
		require.Equal(w, record("alpha", "beta")+"mine\n", w.published(daily)+w.published("README.md"))
		require.Empty(w, status(w.beta))
	})
}

func TestSomeoneElsesIndexLockIsWaitedForAndNeverRemoved(t *testing.T) {
	overOne(t, func(w *world) {
		w.share(hub.ConfigFile, w.config("  lock_wait: 100ms\n"))
		w.beta.Write(".git/index.lock", "")
		w.beta.Append(daily, record("mine"))
		require.Contains(w, w.push(w.beta).Blocked.Message, "index.lock")
		require.Equal(w, record("first", "mine"), w.published(daily))
		require.FileExists(w, w.beta.Path(".git/index.lock"))
		last, err := state.ReadSyncStatus(w.beta.Hub())
		require.NoError(w, err)
		require.Contains(w, last.Blocked.Message, "index.lock")

		// Its owner lets go, and takes it again just as hubsync gets to the index.
		w.beta.Write(hub.LocalConfigFile, "sync:\n  lock_wait: 10m\n")
		sh(w.beta, "rm .git/index.lock")
		w.beta.Must(w.withGit(w.beta, `if [ "$3" = hubsync-hold ] && mkdir ../once 2>/dev/null; then
			touch .git/index.lock; sh -c 'sleep 1; rm .git/index.lock' >/dev/null 2>&1 &
		fi`, "pull"))
		require.Equal(w, "?? "+hub.LocalConfigFile, status(w.beta))
	})
}

func TestASessionsPushUpdatesOnlyTheCloneThatJoinMade(t *testing.T) {
	overOne(t, func(w *world) {
		w.send(w.alpha, daily, record("first", "theirs"), hub.MemoryDir+"/notes.md", "new\n",
			hub.QueueDir+"/pending/WRK-001.md", "new\n")
		before := usersWork(w.beta)
		require.Empty(w, w.push(w.beta, fromHook...).Received)
		require.Equal(w, before, usersWork(w.beta))

		w.beta.Git("config", hub.JoinedSetting, "true")
		require.Len(w, w.push(w.beta, fromHook...).Received, 3)
	})
}

func TestQueueFilesThatTheRemoteHasHadAreNotInTheWay(t *testing.T) {
	const one, two = hub.QueueDir + "/pending/WRK-001.md", hub.QueueDir + "/pending/WRK-002.md"
	const done, state = hub.QueueDir + "/done/WRK-002.md", hub.QueueDir + "/state.yaml"
	overOne(t, func(w *world) {
		w.share(one, "one\n", state, "last_id: 1\n")
		w.alpha.Git("rm", "--quiet", one)
		w.send(w.alpha, two, "two\n", state, "last_id: 2\n", "local.env", "mine\n")
		sh(w.alpha, "git rm -q local.env "+two)
		w.send(w.alpha, one, "reopened\n", done, "two, done\n", state, "last_id: 3\n")

		sh(w.beta, "rm "+one+"; echo two > "+two+"; echo 'last_id: 2' > "+state+"; echo mine > local.env")
		w.pull(w.beta)
		require.Equal(w, "?? local.env", status(w.beta), "outside the queue, an untracked file is the user's")
		require.Equal(w, "reopened\n", w.beta.Read(one))
	})
}
