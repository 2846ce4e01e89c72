package gitsync_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// throughHTTP makes beta reach the remote through git's own server, for the requests that admit passes with 200.
func (w *world) throughHTTP(admit func(*http.Request) (status int)) {
	fleettest.NeedGit(w, "remote-http")
	w.mayFallBack = true
	git, err := exec.LookPath("git")
	require.NoError(w, err)
	backend := &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + w.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=beta"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if status := admit(request); status != http.StatusOK {
			reply.Header().Set("WWW-Authenticate", "Basic")
			reply.WriteHeader(status)
			return
		}
		backend.ServeHTTP(reply, request)
	}))
	w.Cleanup(server.Close)
	w.beta.Git("remote", "set-url", "origin", server.URL+"/origin.git")
}

func askForSesame(request *http.Request) int {
	if _, password, _ := request.BasicAuth(); password != "sesame" {
		return http.StatusUnauthorized
	}
	return http.StatusOK
}

func TestASilentAskpassLogsInAndHasNoDisplayToAskOn(t *testing.T) {
	w := newWorld(t, hub.TransportAuto)
	w.throughHTTP(askForSesame)
	askpass := w.beta.Path("../askpass")
	w.script(askpass, `test -z "$DISPLAY" && echo sesame`)

	w.beta.Git("config", "core.askPass", askpass)
	w.beta.Append(daily, record("by config"))
	w.push(w.beta)

	w.beta.Git("config", "--unset", "core.askPass")
	w.beta.Extra = append(w.beta.Extra, "GIT_ASKPASS="+askpass, "DISPLAY=:0")
	w.beta.Append(daily, record("by variable"))
	w.push(w.beta)
	require.Equal(w, record("first", "by config", "by variable"), w.published(daily))
}

func TestATokenThatMayOnlyReadIsToldSo(t *testing.T) {
	w := newWorld(t, hub.TransportAuto)
	w.throughHTTP(func(request *http.Request) int {
		if strings.Contains(request.URL.String(), "receive-pack") {
			return http.StatusForbidden
		}
		return askForSesame(request)
	})
	w.beta.Git("config", "credential.helper", "!printf 'username=beta\\npassword=sesame\\n' #")
	w.beta.Append(daily, record("mine"))
	said := w.fails(w.beta, "push")
	require.Contains(w, said, "needs write access")
	require.NotContains(w, said, "cannot reach")
}

func TestAKeyThatMayOnlyReadIsToldSo(t *testing.T) {
	w := newWorld(t, hub.TransportGit)
	w.script(w.beta.Path("../forge"), `for last; do :; done
case $last in git-receive-pack*) echo 'ERROR: This key has been marked as read only.' >&2; exit 1 ;; esac
exec sh -c "git ${last#git-}"`)
	w.beta.Git("config", "core.sshCommand", filepath.ToSlash(w.beta.Path("../forge")))
	w.beta.Git("config", "ssh.variant", "simple")
	w.beta.Git("remote", "set-url", "origin", "forge:"+w.Remote)
	w.beta.Append(daily, record("mine"))
	said := w.fails(w.beta, "push")
	require.Contains(w, said, "needs write access")
	require.NotContains(w, said, "cannot reach")
}

func TestAFullRemoteIsNotAMatterOfPermission(t *testing.T) {
	overBoth(t, func(w *world) {
		w.script(filepath.Join(w.Remote, "hooks", "pre-receive"), "echo 'fatal: No space left on device' >&2; exit 1")
		w.beta.Append(daily, record("mine"))
		said := w.fails(w.beta, "push")
		require.Contains(w, said, "the remote is out of space")
		require.NotContains(w, said, "allowed")
	})
}

func TestADamagedObjectHereIsNamedAsTheCause(t *testing.T) {
	overBoth(t, func(w *world) {
		w.mayFallBack = true
		w.beta.Write("notes.txt", "mine\n")
		w.beta.Commit("Take notes")
		blob := w.beta.Git("rev-parse", "HEAD:notes.txt")
		object := w.beta.Path(".git/objects/" + blob[:2] + "/" + blob[2:])
		require.NoError(w, os.Remove(object))
		w.beta.Write(object, "not an object")
		said := w.beta.Run("push").Stderr
		require.Contains(w, said, "an object of this repository is damaged")
		require.NotContains(w, said, "allowed")

		require.NoError(w, os.Remove(object))
		sh(w.beta, "git add --renormalize notes.txt")
		w.push(w.beta)
		require.Equal(w, "mine\n", w.published("notes.txt"))
	})
}

func TestARaceLostInAHostsOwnWordsIsRunAgain(t *testing.T) {
	overBoth(t, func(w *world) {
		w.alpha.Append(daily, record("theirs"))
		w.alpha.Commit("Be faster")
		w.alpha.Git("push", "--quiet", "origin", "HEAD:refs/waiting/alpha")
		w.script(filepath.Join(w.Remote, "hooks", "pre-receive"), `test ! -e raced || exit 0; touch raced
env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main refs/waiting/alpha
echo 'TF401028: The reference has already been updated by another client' >&2; exit 1`)
		w.beta.Append(daily, record("mine"))
		w.push(w.beta)
		require.Equal(w, record("first", "theirs", "mine"), w.published(daily))
	})
}

// sendInPieces has alpha push a large commit, which then reaches beta in ten pieces with a shell command between them.
func (w *world) sendInPieces(files int, between string) {
	fleettest.Need(w, "dd")
	w.share(hub.ConfigFile, w.config("  timeout: 3s\n"))
	for file := range files {
		var noise strings.Builder
		for noise.Len() < 1<<20/files {
			noise.WriteString(rand.Text())
		}
		w.alpha.Write(fmt.Sprintf("noise/%d", file), noise.String())
	}
	w.alpha.Commit("Add noise")
	w.alpha.Git("push", "--quiet")
	w.script(w.beta.Path("../pieces"), `"$@" >"$0.pack"; size=$(( $(wc -c <"$0.pack") / 10 + 1 ))
for piece in 0 1 2 3 4 5 6 7 8 9; do dd if="$0.pack" bs=$size skip=$piece count=1 2>/dev/null; `+between+`; done`)
	w.beta.Git("config", "--global", "uploadpack.packObjectsHook", w.beta.Path("../pieces"))
}

func TestAFetchThatIsStillArrivingIsNotCutOff(t *testing.T) {
	overBoth(t, func(w *world) {
		w.sendInPieces(1, "sleep 0.4")
		require.Equal(w, []string{"noise/0"}, w.pull(w.beta).Received)
	})
}

func TestAFetchThatStopsLeavesNoUnfinishedPack(t *testing.T) {
	overBoth(t, func(w *world) {
		w.sendInPieces(150, "test $piece != 4 || sleep 60")
		w.beta.Git("config", "--global", "uploadpack.keepAlive", "0")
		w.beta.Write(".git/objects/pack/tmp_pack_theirs", "PACK")
		require.Contains(w, w.fails(w.beta, "pull"), "no answer within 3s")
		require.Equal(w, ".git/objects/pack/tmp_pack_theirs", sh(w.beta, "find .git -name 'tmp_pack*' -o -name '*.pack'"))
	})
}

func TestASettingThatHubsyncDoesNotKnowIsLeftToGit(t *testing.T) {
	w := newWorld(t, hub.TransportAuto)
	w.mayFallBack = true
	w.beta.Git("config", "push.ofALaterGit", "true")
	w.beta.Append(daily, record("mine"))
	w.push(w.beta)
	require.Contains(w, w.beta.Read("../trace"), "push --porcelain")
}
