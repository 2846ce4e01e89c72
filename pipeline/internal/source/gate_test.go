package source_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/index"
	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/source"
)

const clientDir = hub.ArchiveDir + "/beta/transcripts/-home-me-clients-acme"

// atClient returns three failing sessions in another project than the hub, the last with a torn line.
func atClient() pt.Files {
	files := pt.Files{}
	for _, id := range []string{"c1", "c2", "c3"} {
		s := pt.Session{ID: id, Calls: pt.Repeat(3, "Edit billing.py:invoice, $ pytest!, $ helm!") + "Read ../notes/plan.md"}
		files[clientDir+"/"+id+".jsonl"] = strings.ReplaceAll(s.Transcript(), "/srv/hub", "/home/me/clients/acme")
	}
	files[clientDir+"/c3.jsonl"] += "torn\n"
	return files
}

func published(t *testing.T, h *pt.Hub) string {
	t.Helper()
	h.Now = h.Now.AddDate(0, 0, int(7-h.Now.Weekday())%7) // some rules run only on Sundays
	all, err := json.Marshal(h.Learn())
	require.NoError(t, err)
	require.NoError(t, fs.WalkDir(os.DirFS(h.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if !entry.IsDir() && !hub.Within(name, hub.ArchiveDir, hub.StateDir+"/.hubsync", hub.ConfigFile) {
			all = fmt.Appendln(all, name, h.Read(name))
		}
		return err
	}))
	return string(all)
}

func TestAnotherProjectsSessionsAreOnlyCounted(t *testing.T) {
	for name, config := range map[string]string{
		"beta's checkout is known":     pt.Config,
		"beta's checkout is not known": pt.Config + "machines: {beta: {}}\n",
	} {
		h := pt.New(t, atClient())
		h.Write(hub.ConfigFile, config)
		log := load(t, h)
		require.Empty(t, log.Sessions, name)
		require.Equal(t, 3, log.Private, name)
		require.Equal(t, "[a private session on beta: not a JSON object]", fmt.Sprint(log.Damage), name)
		require.NotRegexp(t, `acme|billing|invoice|helm|/home/me|\bc[123]\b`, published(t, h), name)
	}
}

func TestAListedProjectIsLearnedFromWithoutItsPaths(t *testing.T) {
	h := pt.New(t, atClient())
	h.Write(hub.ConfigFile, pt.Config+"projects: {shop: {folders: {beta: ['/home/me/clients/acme/**']}}}\n")
	log := load(t, h)
	require.Zero(t, log.Private)
	require.Len(t, log.Sessions, 3)
	s := log.Sessions[0]
	require.Equal(t, "c1 claude beta shop", fmt.Sprint(s.ID, " ", s.Agent, " ", s.Machine, " ", s.Project))
	require.Equal(t, []string{"billing.py"}, s.Edited)
	require.Equal(t, "c1:2", s.Steps[0].Source.String())
	last := s.Steps[len(s.Steps)-1]
	require.Equal(t, "plan.md", last.File)
	require.True(t, last.Outside)
	require.NotRegexp(t, `acme|/home/me|notes/|sessions-archive/`, published(t, h))
}

func TestWhatTheHookRecordedOutranksTheFolder(t *testing.T) {
	h := pt.New(t, pt.Files{
		hub.ConfigFile: pt.Config + "machines: {beta: {}}\nprojects: {shop: {remote: 'git@example.com:me/shop.git'}}\n",
		transcript:     early.Transcript(),
		signals:        strings.Replace(early.Turn(), `"machine"`, `"project":"shop","machine"`, 1),
	})
	require.Equal(t, "shop", only(t, load(t, h)).Project)

	h.Write(hub.ConfigFile, pt.Config+"machines: {beta: {}}\n")
	require.Equal(t, 1, load(t, h).Private, "the project is no longer listed")
}

func TestForgottenAndExcludedSessionsLeaveNothing(t *testing.T) {
	const listed = pt.Config + "projects: {shop: {folders: {beta: ['/home/me/clients/acme/**']}}}\n"
	for name, hide := range map[string]func(*pt.Hub){
		"forgotten": func(h *pt.Hub) {
			for _, id := range []string{"c1", "c2", "c3"} {
				require.NoError(t, project.Forget(h.Open().Env, id))
			}
			h.Write(signals, pt.Session{ID: "c1", Calls: "$ helm!"}.Turn())
			h.Correct(h.Now, 5, records.Correction{SessionID: "c1", File: "billing.py"})
		},
		"excluded": func(h *pt.Hub) { h.Write(hub.ConfigFile, listed+"archive: {exclude: ['/home/me/clients/**']}\n") },
	} {
		h := pt.New(t, atClient())
		h.Write(hub.ConfigFile, listed)
		hide(h)
		log := load(t, h)
		require.Empty(t, log.Sessions, name)
		require.Empty(t, log.Damage, name)
		require.Zero(t, log.Private+log.Raw.Files, name)

		personal, err := source.Personal(t.Context(), h.Open(), index.Filter{})
		require.NoError(t, err)
		require.Empty(t, personal.Sessions, name)
		require.Empty(t, personal.Damage, name)

		report, err := json.Marshal(h.Learn())
		require.NoError(t, err)
		require.NotRegexp(t, `acme|billing|invoice|helm|\bc[123]\b`, string(report), name)
	}
}

func TestAGuestsRecordsCount(t *testing.T) {
	turn := strings.Replace(early.Turn(), `"machine"`, `"project":"shop","machine"`, 1)
	h := pt.New(t, pt.Files{
		hub.ConfigFile: pt.Config + "machines: {beta: {guest: true}}\n" +
			"projects: {shop: {remote: 'git@example.com:me/shop.git'}}\n",
		signals: turn,
	})
	h.Correct(h.Now, 2, records.Correction{SessionID: "s1", Machine: "beta", Project: "shop", File: "a.py"})
	require.Equal(t, earlyCalls, calls(only(t, load(t, h))))
	require.Equal(t, 2, h.Learn().CorrectionsPerWeek[0])
}

func TestTheAgentStepIsNotLearnedFrom(t *testing.T) {
	const input = `{\"version\":1,\"prompt\":\"/reflect\",\"notes\":\"WRK-4\",\"earlier_phases\":[]}`
	opened := func(id, prompt string) string {
		s := pt.Session{ID: id, Calls: "$ helm!"}
		return strings.Replace(s.Transcript(), pt.Private+" work on ", prompt, 1)
	}
	h := pt.New(t, pt.Files{
		pt.TranscriptDir + "/plain.jsonl": opened("plain", `/reflect\n`+input),
		pt.TranscriptDir + "/skill.jsonl": opened("skill",
			`<command-message>reflect</command-message><command-name>/reflect</command-name><command-args>`+input+
				`</command-args>`),
		pt.TranscriptDir + "/person.jsonl": opened("person", "/reflect"),
	})
	log := load(t, h)
	require.Equal(t, "person", only(t, log).ID)
	require.Zero(t, log.Private)
}

// forked returns a session's transcript as a fork has it: the same rows under another session's id.
func forked(s pt.Session, id string) string {
	return strings.ReplaceAll(s.Transcript(), `"sessionId":"`+s.ID+`"`, `"sessionId":"`+id+`"`)
}

func TestAForkCountsOnlyItsOwnCalls(t *testing.T) {
	own := pt.Session{ID: "a-fork", Calls: "Grep"}
	log := load(t, pt.New(t, pt.Files{
		transcript:                         early.Transcript(),
		pt.TranscriptDir + "/a-fork.jsonl": forked(early, own.ID) + own.Transcript(),
	}))
	require.Len(t, log.Sessions, 2)
	require.Equal(t, []string{earlyCalls, "Grep"}, []string{calls(log.Sessions[0]), calls(log.Sessions[1])})
}

func TestAForkDoesNotCarryAPrivateSessionIntoTheHub(t *testing.T) {
	own := pt.Session{ID: "a-fork", Calls: "Grep"}
	elsewhere := strings.ReplaceAll(early.Transcript(), `"cwd":"/srv/hub"`, `"cwd":"/home/me/clients/acme"`)
	log := load(t, pt.New(t, pt.Files{
		clientDir + "/s1.jsonl":            elsewhere,
		pt.TranscriptDir + "/a-fork.jsonl": forked(early, own.ID) + own.Transcript(),
	}))
	require.Equal(t, "Grep", calls(only(t, log)))
}

func TestRefusedCallsAreNoFailures(t *testing.T) {
	refused := strings.ReplaceAll(early.Transcript(), `Exit code 1\nconnection refused`, "Sibling tool call errored")
	// An earlier hook recorded such a call as a success.
	traced := strings.ReplaceAll(early.Trace(), `,"failed":"network"`, "")
	s := only(t, load(t, pt.New(t, pt.Files{transcript: refused, trace: traced})))
	require.Equal(t, "Read a.py, Edit a.py, Bash pytest cancelled", calls(s))
	require.Zero(t, s.Failures)
}

func TestTheUserSeesPrivateSessionsWithoutAHub(t *testing.T) {
	home := pt.New(t, nil)
	for name, content := range atClient() {
		home.Write(strings.Replace(name, hub.ArchiveDir+"/beta/transcripts", ".claude/projects", 1), content)
	}
	env := hub.Env{Hostname: "laptop", Home: home.Dir, CacheHome: t.TempDir(), Now: func() time.Time { return home.Now }}
	h, err := state.WithoutHub(env)
	require.NoError(t, err)
	log, err := source.Personal(t.Context(), h, index.Filter{})
	require.NoError(t, err)
	require.Len(t, log.Sessions, 3)
	require.Equal(t, "acme laptop", log.Sessions[0].Project+" "+log.Sessions[0].Machine)

	log, err = source.Personal(t.Context(), h, index.Filter{Agents: []string{"codex"}})
	require.NoError(t, err)
	require.Empty(t, log.Sessions)
}
