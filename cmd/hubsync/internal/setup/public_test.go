package setup_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/notes"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
)

// forge serves a fleet's repositories on loopback with git's own HTTP server.
type forge struct {
	url       string       // with a login
	anonymous atomic.Value // the http.Handler for a request without one
	git       http.Handler
}

func newForge(t *testing.T, f *fleettest.Fleet) *forge {
	t.Helper()
	fleettest.NeedGit(t, "http-backend")
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	s := &forge{git: &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + f.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me",
	}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			s.git.ServeHTTP(w, r)
		} else {
			s.anonymous.Load().(http.HandlerFunc)(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.url = strings.Replace(server.URL, "//", "//me:sesame@", 1)
	s.answer(askForLogin)
	return s
}

func askForLogin(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
	w.WriteHeader(http.StatusUnauthorized)
}

func (s *forge) answer(anonymous http.HandlerFunc) { s.anonymous.Store(anonymous) }

func TestAPublicRemoteNeedsTheFlag(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge := f.Machine("desk"), newForge(t, f)
	forge.answer(forge.git.ServeHTTP)
	desk.Git("remote", "set-url", "origin", forge.url+"/origin.git")
	before := f.Origin().Git("for-each-ref")

	assert.True(t, mustJoin(t, desk, setup.JoinOptions{SSH: "me@desk"}).Alone)
	_, err := join(t, desk, setup.JoinOptions{Branch: "hubsync"})
	require.ErrorContains(t, err, "without logging in")
	assert.NotContains(t, err.Error(), "sesame")
	assert.Contains(t, hint.Next(err), "--public")
	assert.Equal(t, before, f.Origin().Git("for-each-ref"))

	joined := mustJoin(t, desk, setup.JoinOptions{Branch: "hubsync", Public: true})
	assert.Contains(t, joined.Readers, "ANYONE can read")
	// The choice is remembered, and `project add` repeats who reads.
	said, err := setup.DiscloseProject(t.Context(), mustJoin(t, desk, setup.JoinOptions{}).Hub)
	require.NoError(t, err)
	assert.Contains(t, said, "ANYONE can read")
}

func TestARepositoryThatIsOpenedLaterGetsNoNewProject(t *testing.T) {
	f := fleettest.New(t, "desk")
	forge := newForge(t, f)
	emptyRepository(f, "hub.git")
	joined := mustJoin(t, f.Machine("desk"), setup.JoinOptions{URL: forge.url + "/hub.git"})
	assert.False(t, joined.Public)

	forge.answer(forge.git.ServeHTTP)
	_, err := setup.DiscloseProject(t.Context(), joined.Hub)
	require.ErrorContains(t, err, "anyone can read the hub")
}

func TestRecordsWaitWhileARepositoryThatWasPrivateIsOpen(t *testing.T) {
	for name, wayOut := range map[string]func(*fleettest.Fleet, *forge) []string{
		"it is accepted": func(*fleettest.Fleet, *forge) []string { return []string{"join", "--public"} },
		"it is moved": func(f *fleettest.Fleet, _ *forge) []string {
			return []string{"join", emptyRepository(f, "new.git")}
		},
		"it is closed again": func(_ *fleettest.Fleet, forge *forge) []string {
			forge.answer(askForLogin)
			return []string{"pull"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fleettest.New(t, "desk")
			desk, forge, repository := f.Machine("desk"), newForge(t, f), emptyRepository(f, "hub.git")
			h := mustJoin(t, desk, setup.JoinOptions{URL: forge.url + "/hub.git"}).Hub
			forge.answer(forge.git.ServeHTTP)
			desk.Write(h.Path(hub.CorrectionsDir+"/a.jsonl"), `{"id":"dingo"}`+"\n")

			for _, command := range [][]string{{"push"}, {"nightly"}, {"wrk", "new", "Feed the dingo"}} {
				assert.Contains(t, desk.Run(command...).Stderr, "nothing was published, because anyone can read the hub", command)
			}
			assert.NotContains(t, desk.Git("-C", repository, "log", "--patch", "--all"), "dingo")

			desk.MustRun(wayOut(f, forge)...)
			desk.MustRun("push")
			published := desk.Git("-C", h.Root, "log", "--patch", "--remotes")
			assert.Contains(t, published, `"dingo"`)
			assert.Contains(t, published, "Feed the dingo")
		})
	}
}

func TestAHubThatInitMadeInAPublicRepositoryGetsNothingUntilThatIsAccepted(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge := f.Machine("desk"), newForge(t, f)
	forge.answer(forge.git.ServeHTTP)
	desk.Git("remote", "set-url", "origin", forge.url+"/origin.git")
	before := f.Origin().Git("for-each-ref")

	assert.Contains(t, desk.Run("init").Stderr, "hubsync join --public")
	desk.Write(hub.CorrectionsDir+"/a.jsonl", `{"id":"dingo"}`+"\n")
	assert.Contains(t, desk.Run("push").Stderr, "nothing was published, because anyone can read the hub")
	assert.Equal(t, before, f.Origin().Git("for-each-ref"))

	mustJoin(t, desk, setup.JoinOptions{Public: true})
	assert.Contains(t, f.Origin().Git("log", "--patch", "--all"), "dingo")
}

func TestRecordsWaitWhileTheHostDoesNotSayWhoCanRead(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge, repository := f.Machine("desk"), newForge(t, f), emptyRepository(f, "hub.git")
	h := mustJoin(t, desk, setup.JoinOptions{URL: forge.url + "/hub.git"}).Hub
	desk.Write(h.Path(hub.CorrectionsDir+"/a.jsonl"), `{"id":"dingo"}`+"\n")

	// Git asks for a login only after a refusal, so it has to bring one unasked.
	desk.Git("-C", h.Root, "config", "http.extraHeader", "Authorization: Bearer sesame")
	forge.answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	assert.Contains(t, desk.Run("push").Stderr, "cannot tell whether anyone can read the hub")
	assert.NotContains(t, desk.Git("-C", repository, "log", "--patch", "--all"), "dingo")

	forge.answer(askForLogin)
	desk.MustRun("push")
	assert.Contains(t, desk.Git("-C", repository, "log", "--patch", "--all"), "dingo")
}

func TestARepositoryThatIsOpenedLaterGetsNoWrittenLesson(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge := f.Machine("desk"), newForge(t, f)
	emptyRepository(f, "hub.git")
	h := mustJoin(t, desk, setup.JoinOptions{URL: forge.url + "/hub.git"}).Hub
	write := func(words string) error {
		_, err := lesson.Open(h.Env, h).Add(t.Context(), project.Project{}, lesson.Draft{Text: words, Everywhere: true})
		require.NoError(t, err)
		return fleet.ShareLessons(t.Context(), h)
	}
	require.NoError(t, write("Answer in Welsh."))
	forge.answer(forge.git.ServeHTTP)
	require.ErrorContains(t, write("The dingo is the customer."), "anyone can read the hub")

	history := desk.Git("-C", f.Dir+"/hub.git", "log", "--patch", "--all")
	assert.Contains(t, history, "Welsh")
	assert.NotContains(t, history, "dingo")
}

func TestWhatAHostSaysToAStranger(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge := f.Machine("desk"), newForge(t, f)
	desk.Git("remote", "set-url", "origin", forge.url+"/former.git")
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("another host was asked")
	}))
	defer elsewhere.Close()

	for name, c := range map[string]struct {
		answer        http.HandlerFunc
		public, fails bool
	}{
		"not found": {answer: http.NotFound},
		"a login form": {answer: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
		}},
		"a login elsewhere": {answer: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, strings.Replace(elsewhere.URL, "127.0.0.1", "localhost", 1), http.StatusFound)
		}},
		"a new name": {public: true, answer: func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/former") {
				http.Redirect(w, r, strings.Replace(r.RequestURI, "former", "origin", 1), http.StatusMovedPermanently)
			} else {
				forge.git.ServeHTTP(w, r)
			}
		}},
		"no answer": {fails: true, answer: func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}},
	} {
		forge.answer(c.answer)
		public, err := gitsync.IsPublic(t.Context(), desk.Hub())
		assert.Equal(t, c.public, public, name)
		assert.Equal(t, c.fails, err != nil, name)
	}
}

func TestAnSSHHostThatGivesNoClearAnswerIsNotTakenForPrivate(t *testing.T) {
	desk := fleettest.New(t, "desk").Machine("desk")
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	defer busy.Close()
	desk.Git("remote", "set-url", "origin", "git@forge.example:me/hub.git")
	desk.Git("config", "http.proxy", busy.URL)

	_, err := setup.DiscloseProject(t.Context(), desk.Hub())
	require.ErrorContains(t, err, "cannot tell whether anyone can read the hub")
	require.Contains(t, hint.Next(err), "--add hubsync.sshOnlyHost forge.example`")

	desk.Git("config", "--add", "hubsync.sshOnlyHost", "forge.example")
	_, err = setup.DiscloseProject(t.Context(), desk.Hub())
	require.NoError(t, err)
}

func TestARepositoryThatIsOpenedLaterGetsNoNote(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge, repository := f.Machine("desk"), newForge(t, f), emptyRepository(f, "hub.git")
	h := mustJoin(t, desk, setup.JoinOptions{URL: forge.url + "/hub.git"}).Hub
	_, _, err := setup.AddProject(t.Context(), h, desk.Dir, setup.ProjectOptions{Memory: true})
	require.NoError(t, err)
	require.NoError(t, notes.Follow(t.Context(), h, desk.Dir))
	push := func(note string, options gitsync.PushOptions) fleet.Result {
		desk.Write(filepath.Join(notes.FolderOf(h.Env, desk.Dir), "note.md"), note)
		syncer, err := gitsync.Open(t.Context(), h)
		require.NoError(t, err)
		defer syncer.Close()
		pushed, err := fleet.Push(t.Context(), h, syncer, options)
		require.NoError(t, err)
		return pushed
	}
	for _, isDryRun := range []bool{true, false} {
		pushed := push("While private.\n", gitsync.PushOptions{DryRun: isDryRun})
		assert.Contains(t, fmt.Sprint(pushed.Published), "note.md")
		assert.NotContains(t, fmt.Sprint(pushed.Received), "note.md")
	}
	forge.answer(forge.git.ServeHTTP)
	assert.Contains(t, fmt.Sprint(push("While public.\n", gitsync.PushOptions{}).Warnings()), "anyone can read the hub")

	history := desk.Git("-C", repository, "log", "--patch", "--all")
	assert.Contains(t, history, "While private.")
	assert.NotContains(t, history, "While public.")
}
