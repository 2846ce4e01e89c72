package project_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

const webapp = "git@example.com:me/webapp.git"

// cloneAt makes a repository below the machine's home, with a remote unless that is "".
func cloneAt(m *fleettest.Machine, below, remote string) string {
	dir := filepath.Join(m.Home, filepath.FromSlash(below))
	m.Git("init", "-q", dir)
	if remote != "" {
		m.Git("-C", dir, "remote", "add", "origin", remote)
	}
	return dir
}

func gateOf(m *fleettest.Machine) *project.Gate {
	h := m.Hub()
	return project.NewGate(h.Env, h)
}

func TestAFolderWithARemoteBelongsToThatRemotesProjectOrToNone(t *testing.T) {
	fleettest.NeedOpenSSH(t)
	for name, test := range map[string]struct {
		below, remote string
		shared        bool
	}{
		"another repository at the listed path":  {"code/webapp", "git@example.com:client/webapp.git", false},
		"a repository without a remote there":    {"code/webapp", "", false},
		"another repository cloned inside":       {"code/webapp/vendor/acme", "git@example.com:client/acme.git", false},
		"a repository at another machine's path": {"code/my-tool", "", false},
		"the listed repository anywhere":         {"elsewhere", "https://example.com/me/webapp", true},
		"the listed repository by an ssh alias":  {"elsewhere", "git@work:me/webapp.git", true},
		"the same, spelled as a URL":             {"elsewhere", "ssh://work/me/webapp", true},
		"an alias of another host":               {"elsewhere", "git@client:me/webapp.git", false},
	} {
		t.Run(name, func(t *testing.T) {
			alpha, _ := newHub(t)
			alpha.Write(alpha.SSHConfig(), "Include "+alpha.SSHFile("hosts/*")+"\nHost client\n  HostName client.example\n")
			alpha.Write(alpha.SSHFile("hosts/work"), "Host work\n  HostName example.com\n")
			session := project.Session{Dir: cloneAt(alpha, test.below, test.remote)}
			assert.Equal(t, test.shared, gateOf(alpha).Allows(session, project.ToGit))
		})
	}
}

func TestAForkBelongsToTheProjectOfItsOrigin(t *testing.T) {
	alpha, _ := newHub(t)
	alpha.Append(hub.ConfigFile, "  a-library: {remote: 'git@example.com:them/library.git'}\n")
	dir := cloneAt(alpha, "fork", "")
	alpha.Git("-C", dir, "remote", "add", "upstream", "git@example.com:them/library.git")
	alpha.Git("-C", dir, "remote", "add", "origin", webapp)
	assert.Equal(t, "webapp", gateOf(alpha).Listed(project.Session{Dir: dir}))
}

func TestAPrivateRepositoryThatGrewFromAListedOneStaysPrivate(t *testing.T) {
	alpha, _ := newHub(t)
	dir := cloneAt(alpha, "acme", "git@example.com:acme/private.git")
	alpha.Git("-C", dir, "remote", "add", "upstream", webapp)
	assert.False(t, gateOf(alpha).Allows(project.Session{Dir: dir}, project.ToGit))
}

func TestARelativeRemoteStartsAtItsCheckout(t *testing.T) {
	alpha, _ := newHub(t)
	alpha.Append(hub.ConfigFile, "  api: {remote: '"+filepath.Join(alpha.Home, "code", "api.git")+"'}\n")
	listed, other := cloneAt(alpha, "code/api", "../api.git"), cloneAt(alpha, "clients/api", "../api.git")
	assert.Equal(t, "api", gateOf(alpha).Listed(project.Session{Dir: listed}))
	assert.False(t, gateOf(alpha).Allows(project.Session{Dir: other}, project.ToGit))
	assert.Equal(t, "clients/api", gateOf(alpha).Listed(project.Session{Dir: other}))
}

func TestARemovedWorktreeCountsWhileTheListedFolderHoldsTheProject(t *testing.T) {
	alpha, _ := newHub(t)
	dir := cloneAt(alpha, "code/webapp", webapp)
	session := project.Session{Dir: dir + ".worktrees/fix"}
	assert.True(t, gateOf(alpha).Allows(session, project.ToGit))

	alpha.Git("-C", dir, "remote", "set-url", "origin", "git@example.com:client/webapp.git")
	assert.False(t, gateOf(alpha).Allows(session, project.ToGit))
}

func TestAnotherMachinesSessionGoesByWhatThatMachineSaid(t *testing.T) {
	alpha, h := newHub(t)
	assert.False(t, gateOf(alpha).Allows(project.Session{Machine: "gamma", Dir: "/home/me/code/webapp"}, project.ToGit),
		"the path is listed on other machines only")

	require.NoError(t, project.NotePlaces(h, "beta", map[string]string{"replaced": ""}))
	require.NoError(t, project.NotePlaces(h, "beta", map[string]string{"moved": "webapp"}))
	gate := gateOf(alpha)
	assert.Equal(t, "webapp", gate.Listed(project.Session{ID: "moved", Machine: "beta", Dir: "/srv/site"}))
	assert.Empty(t, gate.Listed(project.Session{ID: "replaced", Machine: "beta", Dir: "/home/me/code/webapp"}))
	assert.Empty(t, gate.Listed(project.Session{ID: "moved", Machine: "gamma", Dir: "/srv/site"}))
}

func TestAProjectThatTookOverANameInheritsNoRecords(t *testing.T) {
	alpha, _ := newHub(t)
	alpha.Append(hub.ConfigFile, "  api: {remote: 'git@example.com:me/api.git', since: '2031-03-01T00:00:00Z'}\n")
	recorded := project.Session{Machine: "beta", Recorded: "api", Started: fleettest.Start}
	assert.True(t, gateOf(alpha).Allows(recorded, project.ToGit))
	recorded.Started = fleettest.Start.Add(-7 * 24 * time.Hour)
	assert.False(t, gateOf(alpha).Allows(recorded, project.ToGit))

	former := project.Session{Dir: cloneAt(alpha, "api", "git@example.com:client/api.git"), Recorded: "api"}
	assert.False(t, gateOf(alpha).Allows(former, project.ToGit))
}

func everywhere() []project.Destination {
	return []project.Destination{
		project.ToUser, project.ToGit, project.ToNotes, project.ToArchive,
		project.ToMachine("beta"), project.ToModel(project.Project{}, true),
	}
}

func allowed(gate *project.Gate, s project.Session) (answers []bool) {
	for _, to := range everywhere() {
		answers = append(answers, gate.Allows(s, to))
	}
	return answers
}

func TestWhatIsExcludedOrForgottenGoesNowhere(t *testing.T) {
	alpha, h := newHub(t)
	private := cloneAt(alpha, "disk/private", webapp)
	client := cloneAt(alpha, "disk/acme", webapp)
	fleettest.Symlink(t, private, filepath.Join(alpha.Home, "private"))
	fleettest.Symlink(t, private, filepath.Join(alpha.Home, "shortcut"))
	require.NoError(t, os.Mkdir(filepath.Join(alpha.Home, "clients"), 0o755))
	fleettest.Symlink(t, client, filepath.Join(alpha.Home, "clients", "acme"))
	alpha.Git("-C", private, "commit", "-q", "--allow-empty", "-m", "Start")
	alpha.Git("-C", private, "worktree", "add", "-q", filepath.Join(alpha.Home, "topic"))
	alpha.Write(hub.LocalConfigFile,
		"archive: {exclude: ['~/private', '~/clients/*']}\nprojects: {webapp: {memory: true}}")
	require.NoError(t, project.Forget(h.Env, "regretted"))
	open := cloneAt(alpha, "code/webapp", webapp)

	gate := gateOf(alpha)
	assert.NotContains(t, allowed(gate, project.Session{ID: "kept", Dir: open}), false)
	for name, session := range map[string]project.Session{
		"the pattern is a link":          {Dir: private},
		"its subfolder is gone":          {Dir: filepath.Join(private, "gone")},
		"the session came by a link":     {Dir: filepath.Join(alpha.Home, "shortcut")},
		"a wildcard stands for a link":   {Dir: client},
		"a worktree elsewhere":           {Dir: filepath.Join(alpha.Home, "topic")},
		"its folder is unknown":          {ID: "nowhere"},
		"it ran on another machine":      {Machine: "beta", Dir: "/Users/me/private/x"},
		"that machine has an odd home":   {Machine: "beta", Dir: "/data/me/private", Home: "/data/me"},
		"that machine's home is unknown": {Machine: "beta", Dir: "/data/me/private"},
		"it was forgotten":               {ID: "regretted", Dir: open},
	} {
		assert.NotContains(t, allowed(gate, session), true, name)
	}
}

func TestCaseCountsOnlyWhereTheDiskSaysSo(t *testing.T) {
	alpha, _ := newHub(t)
	dir := cloneAt(alpha, "Private", "")
	alpha.Write(hub.LocalConfigFile, "archive: {exclude: ['~/private']}")
	_, err := os.Stat(filepath.Join(alpha.Home, "private"))
	assert.Equal(t, err != nil, gateOf(alpha).Allows(project.Session{Dir: dir}, project.ToArchive))

	if err != nil {
		// With a link, this folder answers to its name in the other case, as on a disk that ignores case.
		fleettest.Symlink(t, dir, filepath.Join(alpha.Home, "PRIVATE"))
		assert.False(t, gateOf(alpha).Allows(project.Session{Dir: dir}, project.ToArchive))
	}
}

func TestAGuestSharesRecordsAndNothingElse(t *testing.T) {
	const fleet = "version: 1\nprimary: alpha\nmachines: {beta: {}, visitor: {guest: true}}\n" +
		"projects: {webapp: {remote: '" + webapp + "', memory: true}}\n"
	f := fleettest.New(t, "alpha", "visitor")
	owner, guest := f.Machines[0], f.Machines[1]
	owner.Write(hub.ConfigFile, fleet)
	guest.Write(hub.ConfigFile, fleet)

	own := project.Session{Dir: cloneAt(guest, "webapp", webapp)}
	assert.Equal(t, []bool{true, true, false, false, false, true}, allowed(gateOf(guest), own))
	theirs := project.Session{Machine: "visitor", Dir: "/home/you/webapp", Recorded: "webapp"}
	assert.Equal(t, []bool{false, true, false, false, false, false}, allowed(gateOf(owner), theirs))
	for asker, want := range map[string]bool{"beta": true, "visitor": false, "stranger": false} {
		assert.Equal(t, want, gateOf(owner).Allows(project.Session{Dir: "/srv/x"}, project.ToMachine(asker)), asker)
	}
}

func TestAModelReachesItsOwnProjectAndTheListedOnes(t *testing.T) {
	alpha, _ := newHub(t)
	acme := project.Session{Dir: cloneAt(alpha, "acme/site", "git@example.com:acme/site.git")}
	secondClone := project.Session{Dir: cloneAt(alpha, "tmp/copy", "https://example.com/acme/site")}
	namesake := project.Session{Dir: cloneAt(alpha, "rival/site", "")}
	listed := project.Session{Dir: cloneAt(alpha, "webapp", webapp)}

	gate := gateOf(alpha)
	model := project.ToModel(gate.Place(acme), false)
	assert.True(t, gate.Allows(secondClone, model))
	assert.True(t, gate.Allows(listed, model))
	assert.False(t, gate.Allows(namesake, model))
	assert.False(t, gate.Allows(project.Session{}, project.ToModel(project.Project{}, false)))
	assert.True(t, gate.Allows(namesake, project.ToModel(gate.Place(acme), true)))
}

func TestWhatTheMachineHasNotAgreedToStaysHere(t *testing.T) {
	alpha, h := newHub(t)
	session := project.Session{Dir: cloneAt(alpha, "api", "git@example.com:me/api.git")}
	require.NoError(t, h.Agree())
	require.NoError(t, h.UseConfig([]byte(
		"version: 1\nprimary: beta\nprojects: {api: {remote: 'git@example.com:me/api.git', memory: true}}\n")))
	gate := project.NewGate(h.Env, h)
	assert.Equal(t, []bool{true, false, false, false, false, true}, allowed(gate, session))
	assert.Contains(t, gate.Waits(session).Message, "lists this project as api")
	assert.Nil(t, gate.Waits(project.Session{Dir: alpha.Home}))

	require.NoError(t, h.Agree())
	assert.NotContains(t, allowed(project.NewGate(h.Env, h), session), false)
}
