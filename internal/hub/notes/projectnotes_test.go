package notes_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/notes"
	"hubsync/internal/session/transcript"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const (
	webapp = "https://forge.example/me/webapp.git"
	config = "version: 1\nprimary: desk\nprojects: {webapp: {remote: '" + webapp + "', memory: true}}\n"
	// passwords is a note that must never leave its machine, or change there.
	passwords = "Staging:\nDB_PASSWORD=Xy7kQp2Lm9Rt\nProduction:\nDB_PASSWORD=Zw4nBv8Hs3Jd\n"
)

// machine has had a session in its clone of webapp.
type machine struct {
	*fleettest.Machine
	t           *testing.T
	code, notes string
}

func newMachines(t *testing.T) (desk, laptop *machine, origin *fleettest.Machine) {
	t.Parallel()
	f := fleettest.New(t, "desk", "laptop")
	join := func(name string) *machine {
		m := &machine{Machine: f.Machine(name), t: t}
		m.Write(hub.ConfigFile, config)
		m.startSession(m.clone("webapp", webapp))
		return m
	}
	return join("desk"), join("laptop"), f.Origin()
}

func (m *machine) clone(folder, remote string) string {
	dir := filepath.Join(m.Home, folder)
	m.Git("init", "--quiet", dir)
	m.Git("-C", dir, "remote", "add", "origin", remote)
	return dir
}

func (m *machine) startSession(dir string) {
	m.code, m.notes = dir, notes.FolderOf(m.Hub().Env, dir)
	require.NoError(m.t, notes.Follow(m.t.Context(), m.Hub(), dir))
}

// sync does what a push does for the notes, and returns what was held.
func (m *machine) sync() string {
	ctx, h := m.t.Context(), m.Hub()
	syncer, err := gitsync.Open(ctx, h)
	require.NoError(m.t, err)
	defer syncer.Close()
	_, err = notes.Send(ctx, h, syncer)
	require.NoError(m.t, err)
	require.NoError(m.t, syncer.Fetch(ctx))
	require.NoError(m.t, notes.Receive(ctx, h))
	report, err := notes.Preview(ctx, h)
	require.NoError(m.t, err)
	return fmt.Sprint(report.Held)
}

func (m *machine) save(name, content string) { m.Write(filepath.Join(m.notes, name), content) }

func (m *machine) has() map[string]string {
	entries, _ := os.ReadDir(m.notes) // a missing folder has none
	all := map[string]string{}
	for _, entry := range entries {
		all[entry.Name()] = m.Read(filepath.Join(m.notes, entry.Name()))
	}
	return all
}

// publishByHand puts files into the hub's notes as an earlier release did.
func (m *machine) publishByHand(files map[string]string) {
	m.Git("pull", "--quiet")
	for name, content := range files {
		m.Write(notes.Dir+"/webapp/"+name, content)
	}
	m.Git("add", notes.Dir)
	m.Git("commit", "--quiet", "--message", "Notes")
	m.Git("push", "--quiet")
}

func history(origin *fleettest.Machine) string { return origin.Git("log", "--patch", "main") }

func stamped(session, body string) string {
	return fmt.Sprintf("---\nname: db\nmetadata:\n  type: project\n  originSessionId: %s\n  modified: %[1]s\n---\n\n%s\n",
		session, body)
}

func TestANoteWithPasswordsStaysAsItIsWhateverOtherMachinesDo(t *testing.T) {
	desk, laptop, origin := newMachines(t)
	laptop.save("db.md", "Staging:\n")
	laptop.sync()
	desk.sync()
	laptop.save("db.md", passwords)
	require.Contains(t, laptop.sync(), "db.md it holds what looks like a secret")

	desk.save("db.md", "Staging:\nUse port 5433.\n")
	desk.sync()
	laptop.sync()
	require.Equal(t, passwords, laptop.has()["db.md"])

	require.NoError(t, os.Rename(filepath.Join(desk.notes, "db.md"), filepath.Join(desk.notes, "database.md")))
	desk.sync()
	laptop.sync()
	require.Equal(t, map[string]string{"db.md": passwords, "database.md": "Staging:\nUse port 5433.\n"}, laptop.has())
	require.NotRegexp(t, "PASSWORD|REDACTED", history(origin))
}

func TestARedactedNoteNeverReplacesItsOriginal(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	laptop.save("client.md", "Ask Quillon.\n")
	laptop.sync()
	desk.publishByHand(map[string]string{"client.md": "Ask REDACTED.\nSoon.\n"})
	require.Contains(t, laptop.sync(), "the hub's version has REDACTED in it")
	require.Equal(t, "Ask Quillon.\n", laptop.has()["client.md"])

	require.NoError(t, os.Remove(filepath.Join(laptop.notes, "client.md")))
	laptop.sync()
	require.Equal(t, "Ask REDACTED.\nSoon.\n", laptop.has()["client.md"], "the next step works")
}

func TestNotesMergeThoughTheClientStampsEachSave(t *testing.T) {
	desk, laptop, origin := newMachines(t)
	desk.save("db.md", stamped("1", "One.\n\nTwo."))
	laptop.save("db.md", "\ufeff"+strings.ReplaceAll(stamped("2", "One.\n\nTwo."), "\n", "\r\n"))
	desk.sync()
	laptop.sync()
	require.Equal(t, desk.has(), laptop.has(), "equal notes are not doubled")

	desk.save("db.md", stamped("3", "First.\n\nTwo."))
	desk.save("MEMORY.md", "- [Database](db.md)\n")
	laptop.save("db.md", stamped("4", "One.\n\nSecond."))
	laptop.save("MEMORY.md", "- [CI](ci.md)\n")
	desk.sync()
	laptop.sync()
	desk.sync()
	want := map[string]string{
		"db.md": stamped("3", "First.\n\nSecond."), "MEMORY.md": "- [Database](db.md)\n- [CI](ci.md)\n",
	}
	require.Equal(t, want, desk.has())
	require.Equal(t, want, laptop.has())

	before := history(origin)
	laptop.sync()
	desk.sync()
	require.Equal(t, before, history(origin), "machines that agree publish nothing")
}

func TestARemovalTravelsUnlessTheNoteWasEditedOrTheFolderLost(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	desk.save("old.md", "Old.\n")
	desk.save("edited.md", "One.\n")
	desk.save("MEMORY.md", "- old\n- edited\n")
	desk.sync()
	laptop.sync()

	require.NoError(t, os.Remove(filepath.Join(desk.notes, "old.md")))
	require.NoError(t, os.Remove(filepath.Join(desk.notes, "edited.md")))
	desk.save("MEMORY.md", "- edited\n")
	desk.sync()
	laptop.save("edited.md", "Two.\n")
	laptop.save("MEMORY.md", "- old\n- edited\n- new\n")
	laptop.sync()
	require.NoError(t, os.RemoveAll(desk.notes))
	desk.sync()

	want := map[string]string{"edited.md": "Two.\n", "MEMORY.md": "- edited\n- new\n"}
	require.Equal(t, want, desk.has())
	require.Equal(t, want, laptop.has())
}

func TestNotesStayOnceTheProjectNoLongerAsksForThem(t *testing.T) {
	desk, _, origin := newMachines(t)
	desk.Write(hub.ConfigFile, strings.Replace(config, "memory: true", "memory: false", 1))
	desk.save("db.md", "Mine.\n")
	desk.sync()
	require.NotContains(t, history(origin), "Mine.")
}

func TestNotesStayWhenAnotherRepositoryTakesTheProjectsName(t *testing.T) {
	const other = "https://forge.example/me/other.git"
	desk, laptop, origin := newMachines(t)
	for _, m := range []*machine{desk, laptop} {
		m.save("private.md", "About the first.\n")
		m.Write(hub.ConfigFile, strings.Replace(config, webapp, other, 1))
	}
	desk.startSession(desk.clone("other", other))
	desk.save("new.md", "About the second.\n")
	desk.sync()

	// Here the other repository has taken the first one's folder as well.
	require.NoError(t, os.RemoveAll(laptop.code))
	laptop.clone("webapp", other)
	require.Contains(t, laptop.sync(), "may also hold Claude Code's notes on "+webapp)
	laptop.startSession(laptop.code)
	laptop.sync()
	require.Contains(t, history(origin), "About the second.")
	require.NotContains(t, history(origin), "About the first.")

	require.NoError(t, os.RemoveAll(laptop.notes))
	laptop.startSession(laptop.code)
	require.Equal(t, desk.has(), laptop.has(), "the next step works")
}

func TestNotesGoOnTravellingWhenTheRepositoryIsRenamed(t *testing.T) {
	const renamed = "https://forge.example/us/shop.git"
	desk, laptop, _ := newMachines(t)
	desk.save("db.md", "Before.\n")
	for _, m := range []*machine{desk, laptop} {
		m.Git("-C", m.code, "commit", "--quiet", "--allow-empty", "--message", "Begin")
		m.sync()
	}
	for _, m := range []*machine{desk, laptop} {
		m.Git("-C", m.code, "remote", "set-url", "origin", renamed)
		m.Write(hub.ConfigFile, strings.Replace(config, webapp, renamed, 1))
	}
	desk.startSession(desk.code)
	desk.save("db.md", "After.\n")
	require.Equal(t, "[]", desk.sync())
	require.Equal(t, "[]", laptop.sync())
	require.Equal(t, map[string]string{"db.md": "After.\n"}, laptop.has())
}

func TestAPrivateForksNotesStayWhenItsPublicOriginalTakesItsPlace(t *testing.T) {
	const public = "https://forge.example/all/webapp.git"
	desk, _, origin := newMachines(t)
	desk.Git("-C", desk.code, "pull", "--quiet", origin.Dir, "main")
	desk.Git("-C", desk.code, "commit", "--quiet", "--allow-empty", "--message", "Our own change")
	desk.sync()
	desk.save("private.md", "About the fork.\n")

	require.NoError(t, os.RemoveAll(desk.code))
	desk.Git("-C", desk.clone("webapp", public), "pull", "--quiet", origin.Dir, "main")
	desk.Write(hub.ConfigFile, strings.Replace(config, webapp, public, 1))
	desk.startSession(desk.code)
	require.Contains(t, desk.sync(), "may also hold Claude Code's notes on "+webapp)
	require.NotContains(t, history(origin), "About the fork.")
}

func TestNotesStayIfOnlyAWidePatternListsTheFolder(t *testing.T) {
	desk, _, origin := newMachines(t)
	desk.Write(hub.ConfigFile,
		"version: 1\nprimary: desk\nprojects: {all: {folders: {desk: ['~/code/**']}, memory: true}}\n")
	dir := filepath.Join(desk.Home, "code", "one")
	desk.Git("init", "--quiet", dir)
	desk.startSession(dir)
	desk.save("db.md", "One of many.\n")
	desk.sync()
	require.NotContains(t, history(origin), "One of many.")
}

func TestAFolderOfNotesThatTwoProjectsShareIsHeld(t *testing.T) {
	desk, _, origin := newMachines(t)
	private := desk.clone("秘密", "https://forge.example/me/private.git")
	desk.startSession(desk.clone("公開", webapp))
	require.Equal(t, desk.notes, notes.FolderOf(desk.Hub().Env, private))
	desk.save("plan.md", "The private plan.\n")
	require.Contains(t, desk.sync(), "may also hold Claude Code's notes on "+private)

	require.NoError(t, os.RemoveAll(private))
	desk.startSession(desk.code)
	require.Contains(t, desk.sync(), private, "its notes outlast the folder")
	require.NotContains(t, history(origin), "private plan")
}

func TestNotesTravelFromAWorktreeOfABareRepository(t *testing.T) {
	desk, laptop, _ := newMachines(t)
	bare, worktree := filepath.Join(desk.Home, "webapp.git"), filepath.Join(desk.Home, "topic")
	desk.Git("clone", "--quiet", "--bare", desk.Dir, bare)
	desk.Git("-C", bare, "remote", "set-url", "origin", webapp)
	desk.Git("-C", bare, "worktree", "add", "--quiet", worktree)
	desk.startSession(worktree)
	require.Equal(t, transcript.ClaudeFolderName(bare), filepath.Base(filepath.Dir(desk.notes)))
	desk.save("db.md", "From the worktree.\n")
	desk.sync()
	laptop.sync()
	require.Equal(t, desk.has(), laptop.has())
}

func TestNotesUnderAFixedNameTravelUntilAnotherProjectUsesIt(t *testing.T) {
	desk, laptop, origin := newMachines(t)
	h := desk.Hub()
	h.Variables = map[string]string{"CLAUDE_CONFIG_DIR": desk.Home + "/work", "CLAUDE_CODE_PROJECT_DIR_NAME": "fixed"}
	require.NoError(t, notes.Follow(t.Context(), h, desk.code))
	desk.notes = filepath.Join(desk.Home, "work/projects/fixed/memory")
	desk.save("db.md", "Under a fixed name.\n")
	desk.sync()
	laptop.sync()
	require.Equal(t, desk.has(), laptop.has())

	private := desk.clone("private", "https://forge.example/me/private.git")
	desk.save("../c92da8fc-d5be-44bc-a714-45f1ff00f9ca.jsonl",
		fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"role":"user","content":"Hello"}}`+"\n", private))
	desk.save("plan.md", "The private plan.\n")
	require.Contains(t, desk.sync(), "may also hold Claude Code's notes on "+private)
	require.NotContains(t, history(origin), "private plan")
}

func TestAGuestSendsAndLoadsNoNotes(t *testing.T) {
	desk, laptop, origin := newMachines(t)
	laptop.Write(hub.ConfigFile, config+"machines: {desk: {}, laptop: {guest: true}}\n")
	desk.save("db.md", "The owner's.\n")
	laptop.save("own.md", "The guest's.\n")
	desk.sync()
	laptop.sync()
	laptop.startSession(laptop.code)
	require.Equal(t, map[string]string{"own.md": "The guest's.\n"}, laptop.has())
	require.NotContains(t, history(origin), "guest")
}

func TestNotesThatTheReleaseSyncedCarryOn(t *testing.T) {
	desk, laptop, origin := newMachines(t)
	redacted := "Staging:\nDB_PASSWORD=REDACTED\nProduction:\nDB_PASSWORD=REDACTED\n"
	// The release stored these digests of a note without front matter.
	digest := func(body string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte("[]\n"+strings.TrimSpace(body))))[:32]
	}
	agreed := fmt.Sprintf(`"db.md":{"local":%q,"shared":%q}`, digest(passwords), digest(redacted))
	for _, name := range []string{"edited-here", "edited-there", "removed-here", "removed-there"} {
		agreed += fmt.Sprintf(`,"%s.md":{"local":%q,"shared":%[2]q}`, name, digest("Old."))
	}
	laptop.Write(laptop.Hub().SharedPrivate("notes.json"),
		fmt.Sprintf(`{"version":1,"files":{%q:{"project":"webapp","agreed":{%s}}}}`, laptop.notes, agreed))
	for name, content := range map[string]string{
		"db.md": passwords, "edited-here.md": "New.\n", "edited-there.md": "Old.\n", "removed-there.md": "Old.\n",
	} {
		laptop.save(name, content)
	}
	desk.publishByHand(map[string]string{
		"db.md": redacted + "Use port 5433.\n", "edited-here.md": "Old.\n", "edited-there.md": "New.\n",
		"removed-here.md": "Old.\n",
	})

	laptop.sync()
	require.Equal(t, map[string]string{"db.md": passwords, "edited-here.md": "New.\n", "edited-there.md": "New.\n"},
		laptop.has())
	desk.sync()
	require.Equal(t, "New.\n", desk.has()["edited-here.md"])
	require.Len(t, desk.has(), 3)
	require.NotContains(t, history(origin), "Xy7kQp2")
}

func TestAfterAnUpgradeANoteThatNamesTheHomeFolderWaitsForConsent(t *testing.T) {
	_, laptop, origin := newMachines(t)
	// The release kept no record of consent.
	require.NoError(t, os.RemoveAll(laptop.Hub().SharedPrivate("membership.json")))
	laptop.save("dump.md", "It is in "+filepath.Join(laptop.Home, "dumps")+".\n")
	laptop.save("port.md", "Use port 5433.\n")

	require.Contains(t, laptop.sync(), "names your home folder")
	require.Contains(t, history(origin), "5433")
	require.NotContains(t, history(origin), "dumps")

	require.NoError(t, laptop.Hub().AgreeToProject("webapp"))
	require.Equal(t, "[]", laptop.sync())
	require.Contains(t, history(origin), "dumps")
}
