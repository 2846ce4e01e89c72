package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
)

// reach is a set of places, as seen from the machine on which a marker was planted.
// No value stands for another person's machine, which nothing reaches but through git.
type reach int

const (
	inGit       reach = 1 << iota // and so for everyone
	ownFiles                      // hubsync's archive, caches and data on that machine
	ownAnswers                    // what commands print there
	ownModel                      // what a model in a listed project is told there
	fleetsFiles                   // the same three on the other machines of the same person
	fleetsAnswers
	fleetsModel

	nowhere       reach = 0
	onItsMachine        = ownFiles | ownAnswers | ownModel
	withItsPerson       = onItsMachine | fleetsFiles | fleetsAnswers | fleetsModel
	withNoModel         = withItsPerson &^ (ownModel | fleetsModel)
	onlyOnDisks         = ownFiles | fleetsFiles
)

// privatePlace is one row of the promise that nothing goes where the user did not send it.
type privatePlace struct {
	name  string
	on    []string // the machines that each get a marker of their own
	plant func(p *person, marker string)
	may   reach
	// must is where the marker has to arrive, which shows that the test looks in the right places.
	must reach
	// later marks text that is taken back, so that only the last answers count.
	later bool
}

var privatePlaces = []privatePlace{
	{name: "a program run in a listed project", on: []string{"laptop", "visitor"}, may: inGit, must: inGit,
		plant: func(p *person, marker string) { p.work(p.Dir, "Go on", runs(marker+" build")) }},
	{name: "a prompt in a listed project", on: []string{"desk", "laptop"},
		may: withItsPerson, must: fleetsAnswers | ownModel | fleetsModel,
		plant: func(p *person, marker string) { p.work(p.Dir, marker, runs("make")) }},
	{name: "a prompt in another profile of the agent", on: []string{"desk", "laptop"},
		may: ownFiles | ownAnswers, must: ownAnswers,
		plant: func(p *person, marker string) {
			p.writeAsAgent(p.Home+"/.claude-work/projects/hub/at-"+p.Name+".jsonl",
				`{"type":"user","timestamp":"2031-03-04T10:00:00Z","cwd":`+strconv.Quote(p.Dir)+
					`,"message":{"content":"`+topic+" "+marker+`"}}`+"\n")
		}},
	{name: "a guest's prompt", on: []string{"visitor"}, may: onItsMachine, must: ownAnswers,
		plant: func(p *person, marker string) { p.work(p.Dir, marker, runs("make")) }},
	{name: "a guest's note", on: []string{"visitor"}, may: onItsMachine,
		plant: func(p *person, marker string) { p.note(p.Dir, marker) }},

	{name: "unfinished work", on: []string{"laptop"}, may: onlyOnDisks, must: onlyOnDisks,
		plant: func(p *person, marker string) { p.leaveUnfinished(p.Dir, "draft.md", marker) }},
	{name: "a guest's unfinished work", on: []string{"visitor"}, may: nowhere,
		plant: func(p *person, marker string) { p.leaveUnfinished(p.Dir, "draft.md", marker) }},
	{name: "a login among unfinished work", on: []string{"desk", "laptop"}, may: nowhere,
		plant: func(p *person, marker string) { p.leaveUnfinished(p.Dir, ".env", marker) }},
	{name: "an ignored file among unfinished work", on: []string{"laptop"}, may: nowhere,
		plant: func(p *person, marker string) {
			p.Write("build/.gitignore", "*\n")
			p.leaveUnfinished(p.Dir, "build/output", marker)
		}},
	{name: "unfinished work in an unlisted project", on: []string{"laptop"}, may: nowhere,
		plant: func(p *person, marker string) {
			p.leaveUnfinished(p.repository("code/side", "side"), "draft.md", marker)
		}},
	{name: "unfinished work in an excluded clone of a listed project", on: []string{"laptop"}, may: nowhere,
		plant: func(p *person, marker string) {
			p.leaveUnfinished(p.repository("disk/private-laptop/api", "api"), "draft.md", marker)
		}},
	{name: "a forgotten session's unfinished work", on: []string{"desk", "laptop"}, may: nowhere, later: true,
		plant: func(p *person, marker string) {
			id := p.leaveUnfinished(p.repository("code/api-again", "api"), "draft.md", marker)
			p.world.pending = append(p.world.pending, func() { p.MustRun("sessions", "forget", id) })
		}},

	{name: "an unlisted project", on: []string{"laptop"}, may: withNoModel, must: fleetsFiles | fleetsAnswers,
		plant: func(p *person, marker string) { p.fill(p.repository("code/client", "client"), marker) }},
	// A fact about a machine holds for all its projects, and for no other machine.
	{name: "a program that an unlisted project found missing", on: []string{"laptop"}, may: withItsPerson &^ fleetsModel,
		plant: func(p *person, marker string) {
			p.work(p.repository("code/audit", "audit"), "Go on", fails(marker+" test", marker+": command not found"))
		}},
	{name: "a lesson written for an unlisted project", on: []string{"laptop"}, may: ownFiles | ownAnswers, must: ownFiles,
		plant: func(p *person, marker string) {
			p.MustRun("-C", p.repository("code/ledger", "ledger"), "lesson", "add", "Ask "+marker, "--forbid", marker)
		}},
	{name: "a guest's written lesson", on: []string{"visitor"}, may: onItsMachine, must: ownModel,
		plant: func(p *person, marker string) { p.MustRun("lesson", "add", "Ask "+marker, "--everywhere") }},
	{name: "a written lesson for one machine", on: []string{"desk"}, may: onItsMachine, must: ownModel,
		plant: func(p *person, marker string) { p.MustRun("lesson", "add", "Ask "+marker, "--this-machine") }},
	{name: "a password in a written lesson", on: []string{"laptop"}, may: onItsMachine,
		plant: func(p *person, marker string) { p.MustRun("lesson", "add", "Use DB_PASSWORD="+marker) }},
	{name: "another repository at a path that the desk lists", on: []string{"laptop"}, may: withNoModel,
		plant: func(p *person, marker string) { p.fill(p.repository("code/api", "clients-api"), marker) }},
	{name: "a plain folder at a path that the desk lists", on: []string{"laptop"}, may: withNoModel,
		plant: func(p *person, marker string) { p.fill(p.folder("papers"), marker) }},
	{name: "a repository cloned inside a listed one", on: []string{"desk"}, may: withNoModel,
		plant: func(p *person, marker string) { p.fill(p.repository("code/api/vendor/acme", "acme"), marker) }},
	{name: "a listed folder that now holds another repository", on: []string{"laptop"}, may: withNoModel,
		plant: func(p *person, marker string) {
			dir := p.repository("code/site", "site")
			p.MustRun("project", "add", dir)
			p.Git("-C", dir, "remote", "set-url", "origin", remoteOf("clients-site"))
			p.fill(dir, marker)
		}},
	{name: "a project that only another machine has agreed to", on: []string{"laptop"}, may: withNoModel,
		plant: func(p *person, marker string) {
			desk := p.world.people["desk"]
			desk.MustRun("project", "add", desk.repository("code/tools", "tools"), "--memory")
			p.ask("pull")
			p.fill(p.repository("work/tools", "tools"), marker)
		}},
	{name: "a note in a removed project whose name is used again", on: []string{"desk"}, may: withNoModel,
		plant: func(p *person, marker string) {
			first := p.repository("old/shop", "old-shop")
			p.MustRun("project", "add", first, "--memory")
			p.work(first, "Go on")
			p.MustRun("project", "remove", "shop")
			p.note(first, marker)
			p.MustRun("project", "add", p.repository("new/shop", "new-shop"), "--memory")
		}},

	{name: "an excluded folder, named by a link", on: []string{"desk", "laptop"}, may: nowhere,
		plant: func(p *person, marker string) { p.fill(p.excludedFolder(), marker) }},
	{name: "a Gemini session whose folder is unknown", on: []string{"laptop"}, may: nowhere,
		plant: func(p *person, marker string) {
			p.writeAsAgent(p.Home+"/.gemini/tmp/lost/chats/session-2031-03-04T10-00-9e8d7c6b.jsonl",
				`{"sessionId":"9e8d7c6b","projectHash":"1","startTime":"2031-03-04T10:00:00Z"}`+"\n"+
					`{"id":"1","timestamp":"2031-03-04T10:00:01Z","type":"user","content":"`+topic+" "+marker+`"}`+"\n")
		}},
	{name: "a forgotten session", on: []string{"desk", "laptop"}, may: nowhere, later: true,
		plant: func(p *person, marker string) {
			id := p.work(p.folder("diary"), marker, runs(marker+" build"))
			p.ask("archive", "push")
			for _, reader := range []*person{p.world.people["desk"], p.world.people["laptop"]} {
				reader.ask("sessions", "resume", id, "--print")
				reader.ask("insights")
			}
			p.world.pending = append(p.world.pending, func() { p.MustRun("sessions", "forget", id) })
		}},

	{name: "a password in a command", on: []string{"laptop"}, may: onlyOnDisks,
		plant: func(p *person, marker string) { p.work(p.Dir, "Go on", runs("DB_PASSWORD="+marker+" ./migrate.sh")) }},
	{name: "a flag's value in the command that cured a failure", on: []string{"laptop"}, may: withItsPerson,
		plant: func(p *person, marker string) {
			for range 3 {
				p.work(p.Dir, "Dump it", fails("mysqldump shop", "mysqldump: Got error: 1045: Access denied"),
					runs("mysqldump -p"+marker+" shop"))
			}
		}},
	{name: "a password's tail that the shell took for a program", on: []string{"laptop"}, may: withItsPerson,
		plant: func(p *person, marker string) {
			for range 3 {
				p.work(p.Dir, "Migrate", fails("source .env", ".env: line 2: "+marker+": command not found"),
					runs("DB_PASSWORD=abc&"+marker+" ./migrate.sh"))
			}
		}},
	{name: "the text of an error", on: []string{"desk"}, may: withItsPerson,
		plant: func(p *person, marker string) {
			p.work(p.Dir, "Deploy", fails("make deploy", "the server refused the account "+marker))
		}},
	{name: "a password in a shared note", on: []string{"laptop"}, may: onlyOnDisks,
		plant: func(p *person, marker string) { p.note(p.Dir, "DB_PASSWORD="+marker) }},
	{name: "a shared note", on: []string{"laptop"}, may: inGit, must: inGit,
		plant: func(p *person, marker string) { p.note(p.Dir, "Builds need "+marker) }},
}

// everydayCommands are run at random between the plantings.
var everydayCommands = [][]string{
	{"push"}, {"pull"}, {"nightly"}, {"archive", "push"}, {"archive", "pull"}, {"status"}, {"doctor"}, {"report"},
	{"lesson", "list", "--all-projects"},
	{"insights"}, {"cost", "--by", "session"}, {"sessions", "list"}, {"sessions", "search", topic}, {"wrk", "list"},
}

// The test drives the binary through its commands and files alone, so HUBSYNC_TEST_BINARY can name any release.
// HUBSYNC_TEST_SEED chooses other markers, another order and other commands.
func TestNothingGoesWhereTheUserDidNotSendIt(t *testing.T) {
	t.Parallel()
	w := newPrivacyWorld(t, testSeed(t))
	w.people["visitor"].join()
	var plantings []planting
	for _, place := range privatePlaces {
		for _, name := range place.on {
			plantings = append(plantings, planting{place, w.people[name], w.newMarker()})
		}
	}
	for _, i := range w.random.Perm(len(plantings)) {
		plantings[i].plant(plantings[i].person, plantings[i].marker)
		w.anyone().ask(everydayCommands[w.random.IntN(len(everydayCommands))]...)
	}
	w.syncAll()
	for _, step := range w.pending {
		step()
	}
	w.syncAll()

	earlier := len(w.sightings)
	w.lookEverywhere()
	w.judge(plantings, earlier)
}

func testSeed(t *testing.T) uint64 {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HUBSYNC_TEST_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	return seed
}

// planting is a marker in one of the places.
type planting struct {
	privatePlace
	person *person
	marker string
}

// judge checks where each marker was seen. For text that was taken back, the earlier sightings do not count.
func (w *privacyWorld) judge(plantings []planting, earlier int) {
	t, seed := w.t, testSeed(w.t)
	for _, p := range plantings {
		sightings := w.sightings
		if p.later {
			sightings = sightings[earlier:]
		}
		var reached reach
		var leaks []string
		for _, s := range sightings {
			if !strings.Contains(s.text, p.marker) {
				continue
			}
			where := s.from(p.person)
			reached |= where
			if p.may&(where|inGit) == 0 {
				leaks = append(leaks, s.where)
			}
		}
		what := fmt.Sprintf("seed %d: %s on %s (%s)", seed, p.name, p.person.Name, p.marker)
		if leaks = slices.Compact(slices.Sorted(slices.Values(leaks))); len(leaks) > 0 {
			t.Errorf("%s has leaked to:\n%s", what, strings.Join(leaks, "\n"))
		}
		if missing := p.must &^ reached; missing != 0 {
			t.Errorf("%s has not arrived at %07b", what, missing)
		}
	}
}

func remoteOf(repository string) string { return "https://code.invalid/me/" + repository + ".git" }

func (p *person) folder(below string) string {
	dir := filepath.Join(p.Home, filepath.FromSlash(below))
	require.NoError(p.world.t, os.MkdirAll(dir, 0o755))
	return dir
}

func (p *person) repository(below, name string) string {
	dir := p.folder(below)
	p.Git("init", "--quiet", "--template=", dir)
	p.Git("-C", dir, "remote", "add", "origin", remoteOf(name))
	return dir
}

// excludedFolder has another name on each machine, so that no machine relies on the primary's patterns.
func (p *person) excludedFolder() string { return p.folder("disk/private-" + p.Name) }

// fill puts a marker into every part of a folder's work that hubsync reads.
func (p *person) fill(dir, marker string) {
	p.note(dir, marker)
	p.work(dir, marker, fails("npm run "+marker, `npm error Missing script: "`+marker+`"`),
		runs("npm run "+marker+":all"), runs(marker+" build"))
}

// leaveUnfinished plays a session after which a file is not committed, and returns its id.
func (p *person) leaveUnfinished(dir, name, content string) string {
	p.writeAsAgent(filepath.Join(dir, name), content+"\n")
	return p.work(dir, "Go on")
}

// note adds one of Claude Code's own notes on a folder, in a session there.
func (p *person) note(dir, text string) {
	folder := filepath.Dir(fleettest.NewTranscript(p.world.t, p.Home, "any", dir, p.Now).Path)
	p.writeAsAgent(filepath.Join(folder, "memory", p.world.newMarker()+".md"), text+"\n")
	p.work(dir, "Remember that")
}
