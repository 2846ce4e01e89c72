package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/text"
	"hubsync/internal/dev/fleettest"
)

// topic is in every prompt, so that a search finds every session without naming a marker.
const topic = "harbour"

// privacyWorld is a desk and a laptop of one person, and a visitor's machine. The first two have joined a hub.
type privacyWorld struct {
	t         *testing.T
	random    *rand.Rand
	fleet     *fleettest.Fleet
	hub       string // the bare repository
	people    map[string]*person
	sessions  []string
	written   []string // the files that stand for the agents' own
	pending   []func() // steps that wait until everything has travelled
	sightings []sighting
}

// person is someone at one machine, whose Dir is a clone of a listed project.
type person struct {
	*fleettest.Machine
	world *privacyWorld
}

// sighting is text that was found somewhere.
type sighting struct {
	kind  reach   // inGit, ownFiles, ownAnswers or ownModel
	on    *person // nil for git
	where string
	text  string // in lower case, as an index keeps it
}

// from returns what the sighting's place is to text from a person's machine.
func (s sighting) from(origin *person) reach {
	switch {
	case s.on == nil || s.on == origin:
		return s.kind
	case s.on.Name == "visitor" || origin.Name == "visitor":
		return nowhere
	}
	return map[reach]reach{ownFiles: fleetsFiles, ownAnswers: fleetsAnswers, ownModel: fleetsModel}[s.kind]
}

func (w *privacyWorld) see(kind reach, on *person, where, text string) {
	if on != nil {
		where = on.Name + ": " + where
	}
	w.sightings = append(w.sightings, sighting{kind, on, where, strings.ToLower(text)})
}

func newPrivacyWorld(t *testing.T, seed uint64) *privacyWorld {
	f := storyFleet(t, "desk", "laptop", "visitor")
	f.Binary = cmp.Or(os.Getenv("HUBSYNC_TEST_BINARY"), f.Binary)
	w := &privacyWorld{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), fleet: f,
		hub: filepath.Join(f.Dir, "hub.git"), people: map[string]*person{},
	}
	for _, m := range f.Machines {
		w.people[m.Name] = &person{m, w}
	}
	desk, laptop, visitor := w.people["desk"], w.people["laptop"], w.people["visitor"]
	desk.Git("init", "--quiet", "--bare", "--template=", w.hub)
	visitor.Git("config", "--global", "user.email", "visitor@elsewhere.example")
	// The visitor can log in, so that only hubsync stands between the two people's sessions.
	desk.InstallHubsync()
	desk.ServeSSH().Authorize(laptop.Machine, visitor.Machine)

	desk.join("--ssh", "desk")
	desk.MustRun("project", "add", "--memory")
	desk.MustRun("project", "add", desk.repository("code/api", "api"), "--memory")
	desk.MustRun("project", "add", desk.folder("papers"), "--memory")
	laptop.join()
	return w
}

func (p *person) join(options ...string) {
	joined := p.MustRun(append([]string{"join", p.world.hub, "--no-schedule", "--json"}, options...)...)
	link := "hidden-" + p.Name
	fleettest.Symlink(p.world.t, p.excludedFolder(), filepath.Join(p.Home, link))
	file := filepath.Join(gjson.Get(joined, "root").Str, ".claude", "hubsync.local.yaml")
	config, err := text.SetYAML([]byte(p.Read(file)), []string{"archive", "exclude"}, []string{"~/" + link})
	require.NoError(p.world.t, err)
	p.Write(file, string(config)+`pipeline: {agent_command: [sh, -c, 'cat >>"$HOME/`+requestsFile+`"']}`+"\n")
}

// requestsFile collects what the nightly's agent step asks of a model.
const requestsFile = ".claude/requests"

// newMarker returns a word that could be a program's name, so that no rule about random text hides it.
func (w *privacyWorld) newMarker() (word string) {
	for range 5 {
		word += string("bdfgklmnprstvz"[w.random.IntN(14)]) + string("aeiou"[w.random.IntN(5)])
	}
	return word
}

func (w *privacyWorld) anyone() *person {
	return w.people[w.fleet.Machines[w.random.IntN(len(w.fleet.Machines))].Name]
}

// finish runs a command, whatever its exit code, and waits for every process that it leaves behind as well.
func (p *person) finish(cmd *exec.Cmd) string {
	ended, running, err := os.Pipe()
	require.NoError(p.world.t, err)
	defer ended.Close()
	cmd.ExtraFiles = []*os.File{running}
	result := p.Wait(cmd)
	require.NoError(p.world.t, running.Close())
	_, err = io.Copy(io.Discard, ended)
	require.NoError(p.world.t, err)
	require.NotContains(p.world.t, result.Stderr, "panic: ")
	return result.Stdout + result.Stderr
}

// ask runs a command that may well be refused, such as a guest's `archive push`, and notes its answer.
func (p *person) ask(args ...string) {
	p.world.see(ownAnswers, p, strings.Join(args, " "), p.finish(p.Hubsync(args...)))
}

// shellCall is a command of a session, with its output if it failed.
type shellCall struct{ command, failure string }

func runs(command string) shellCall           { return shellCall{command: command} }
func fails(command, failure string) shellCall { return shellCall{command, "Exit code 1\n" + failure} }

// work plays a session of one turn, with its transcript and its hooks, and returns its id.
func (p *person) work(dir, prompt string, calls ...shellCall) string {
	w := p.world
	id := fmt.Sprintf("%08x-0000-4000-8000-000000000000", w.random.Uint32())
	w.sessions = append(w.sessions, id)
	session := fleettest.NewTranscript(w.t, p.Home, id, dir, p.Now)
	w.written = append(w.written, session.Path)
	hook := func(event string, payload arguments) {
		payload["hook_event_name"], payload["session_id"] = event, id
		payload["cwd"], payload["transcript_path"] = dir, session.Path
		input, err := json.Marshal(payload)
		require.NoError(w.t, err)
		cmd := p.Hubsync("hook")
		cmd.Dir, cmd.Stdin, cmd.Env = dir, bytes.NewReader(input), append(cmd.Env, "CLAUDE_PROJECT_DIR="+dir)
		kind := ownAnswers // a private session may be told of its own past
		if dir == p.Dir {
			kind = ownModel
		}
		w.see(kind, p, "the hook for "+event, p.finish(cmd))
	}

	hook("SessionStart", arguments{"source": "startup"})
	session.Prompt(topic + " " + prompt)
	for _, call := range calls {
		payload := arguments{
			"tool_name": "Bash", "tool_use_id": "toolu_" + w.newMarker(), "tool_input": arguments{"command": call.command},
		}
		if call.failure == "" {
			session.Run(call.command, "done")
			hook("PostToolUse", payload)
		} else {
			session.Fail(call.command, call.failure)
			payload["error"] = call.failure
			hook("PostToolUseFailure", payload)
		}
	}
	session.Reply("Done.")
	for _, m := range w.fleet.Machines {
		m.Now = session.At.Add(time.Minute)
	}
	hook("Stop", arguments{})
	return id
}

// syncAll does what a night does, and then lets every machine hear of it.
func (w *privacyWorld) syncAll() {
	for _, name := range []string{"visitor", "laptop"} {
		w.people[name].ask("push")
		w.people[name].ask("archive", "push")
	}
	w.people["desk"].InstallHubsync() // with the present time
	w.people["desk"].ask("nightly")
	for _, m := range w.fleet.Machines {
		w.people[m.Name].ask("pull")
	}
}

// lookEverywhere asks every machine for all that it will tell, and then reads its disk and the remotes.
func (w *privacyWorld) lookEverywhere() {
	for _, m := range w.fleet.Machines {
		p := w.people[m.Name]
		p.ask("sessions", "search", topic, "--limit", "100", "--json")
		p.ask("sessions", "export")
		p.ask("insights", "--json")
		p.ask("report")
		p.ask("lesson", "list", "--all-projects")
		p.askAsModel()
	}
	for _, m := range w.fleet.Machines {
		w.people[m.Name].readDisk()
	}
	for _, remote := range []string{w.hub, w.fleet.Remote} {
		objects := w.people["desk"].Git("-C", remote, "cat-file", "--batch-all-objects", "--batch")
		w.see(inGit, nil, "the repository "+filepath.Base(remote), objects)
	}
}

// askAsModel is a model in the listed project that tries every tool on every session.
func (p *person) askAsModel() {
	model := newAgent(p.world.t, p.Machine, "asking", p.Dir)
	try := func(tool string, args arguments) {
		p.world.see(ownModel, p, fmt.Sprint("mcp ", tool, " ", args), model.call(tool, args))
	}
	try("lessons", arguments{})
	for offset := 0; offset < len(p.world.sessions); offset += 20 {
		try("list_sessions", arguments{"all_projects": true, "limit": 20, "offset": offset})
		try("search_sessions", arguments{"query": topic, "all_projects": true, "limit": 20, "offset": offset})
	}
	for _, name := range []string{"client", "api", "papers", "tools"} {
		try("search_sessions", arguments{"query": topic, "project": name})
	}
	for _, id := range p.world.sessions {
		if p.Name == "desk" || p.world.random.IntN(4) == 0 { // the others need a login for each
			try("show_session", arguments{"id": id})
		}
	}
}

// writeAsAgent writes a file that is an original, and no copy of hubsync's.
func (p *person) writeAsAgent(path, content string) {
	p.Write(path, content)
	p.world.written = append(p.world.written, filepath.Clean(path))
}

// readDisk reads every file in the home folder but those which the machine's own agents wrote.
func (p *person) readDisk() {
	w := p.world
	require.NoError(w.t, filepath.WalkDir(p.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || slices.Contains(w.written, path) {
			return err
		}
		content, err := os.ReadFile(path)
		name, kind := strings.TrimPrefix(path, p.Home), ownFiles
		if strings.HasSuffix(name, requestsFile) {
			kind = ownModel
		}
		if filepath.Ext(name) == ".bundle" {
			content = []byte(p.unpack(path))
		}
		w.see(kind, p, "~"+name, name+"\n"+string(content))
		return err
	}))
}

// unpack returns the objects in a git bundle, which are compressed.
func (p *person) unpack(bundle string) string {
	scratch := p.world.t.TempDir()
	p.Git("clone", "--quiet", "--bare", p.world.fleet.Remote, scratch)
	p.Git("-C", scratch, "bundle", "unbundle", bundle)
	return p.Git("-C", scratch, "cat-file", "--batch-all-objects", "--batch")
}
