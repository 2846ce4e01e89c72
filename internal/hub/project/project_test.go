package project_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const config = `version: 1
primary: alpha
machines:
  beta: {root: ~/hub}
  gamma: {}
projects:
  webapp:
    remote: git@example.com:me/webapp.git
    folders: {beta: ['~/code/webapp/**', 'D:\webapp'], alpha: ['~/code/webapp/**']}
  tools:
    folders: {beta: ['~/code/*-tool']}
`

func newHub(t *testing.T) (*fleettest.Machine, *hub.Hub) {
	alpha := fleettest.New(t).Clone("alpha")
	alpha.Write(hub.ConfigFile, config)
	return alpha, alpha.Hub()
}

// place leaves out the key, which has a test of its own.
func place(gate *project.Gate, s project.Session) project.Project {
	placed := gate.Place(s)
	placed.Key = ""
	return placed
}

// Only at the top of a folder that the machine itself listed is it sure that no other repository was meant.
func TestAnotherMachinesSessionIsPlacedByItsFolder(t *testing.T) {
	_, h := newHub(t)
	gate := project.NewGate(h.Env, h)
	for dir, want := range map[string]project.Project{
		"/home/me/hub":                          {Name: "hub", Root: "/home/me/hub", Shared: true},
		"/home/me/hub/docs":                     {Name: "hub", Root: "/home/me/hub"},
		"/home/me/hub/.claude/worktrees/x":      {Name: "hub", Root: "/home/me/hub/.claude/worktrees/x", Shared: true},
		"/Users/me/code/webapp":                 {Name: "webapp", Root: "/Users/me/code/webapp", Shared: true},
		`d:\WebApp`:                             {Name: "webapp", Root: "D:/webapp", Shared: true},
		"/home/me/hub/.claude/worktrees/x/docs": {Name: "hub", Root: "/home/me/hub/.claude/worktrees/x"},
		"/home/me/hub-notes":                    {Name: "hub-notes", Root: "/home/me/hub-notes"},
		"/Users/me/code/webapp/src":             {Name: "webapp", Root: "/Users/me/code/webapp"},
		`d:\WebApp\src`:                         {Name: "webapp", Root: "D:/webapp"},
		"/home/me/code/webapp.worktrees/fix": {Name: "webapp", Root: "/home/me/code/webapp.worktrees/fix",
			Shared: true},
		"/home/me/clients/acme/code/webapp":        {Name: "webapp", Root: "/home/me/clients/acme/code/webapp"},
		"/home/me/conductor/workspaces/shop/one":   {Name: "shop", Root: "/home/me/conductor/workspaces/shop/one"},
		"/home/me/.cursor/worktrees/shop/two/src":  {Name: "shop", Root: "/home/me/.cursor/worktrees/shop/two"},
		"/home/me/.codex/worktrees/1f2e/shop":      {Name: "shop", Root: "/home/me/.codex/worktrees/1f2e/shop"},
		"/home/me/work/shop/.worktrees/me/feature": {Name: "shop", Root: "/home/me/work/shop/.worktrees/me/feature"},
	} {
		assert.Equal(t, want, place(gate, project.Session{Machine: "beta", Dir: dir}), dir)
	}
	assert.Equal(t, "tools", gate.Place(project.Session{Machine: "beta", Dir: "/home/me/code/my-tool/src"}).Name)
}

func TestAMachineWithoutARootHasOnlyTheSessionsThatItsHookRecorded(t *testing.T) {
	_, h := newHub(t)
	gate := project.NewGate(h.Env, h)
	assert.False(t, gate.Place(project.Session{Machine: "gamma", Dir: "/home/me/hub"}).Shared)
	assert.True(t, gate.Place(project.Session{Machine: "gamma", Dir: "/home/me/hub", Recorded: "hub"}).IsHub())
	assert.False(t, gate.Place(project.Session{Machine: "gamma", Dir: "/opt/x", Recorded: "removed-since"}).Shared)
}

func TestAnUnusualHomeCountsOnceTheArchiveHasSeenIt(t *testing.T) {
	_, h := newHub(t)
	session := project.Session{Machine: "beta", Dir: "/data/me/code/webapp"}
	assert.False(t, project.NewGate(h.Env, h).Place(session).Shared)

	require.NoError(t, project.RememberHomes(h, map[string]string{"beta": "/data/me"}))
	assert.True(t, project.NewGate(h.Env, h).Place(session).Shared)
}

func TestThisMachinesCheckoutsAreToldApartOnDisk(t *testing.T) {
	fleettest.NeedGit(t, "submodule")
	alpha, h := newHub(t)
	worktree, clone := filepath.Join(alpha.Home, "topic"), filepath.Join(alpha.Home, "anywhere")
	nested := filepath.Join(alpha.Dir, "clients", "acme")
	alpha.Git("commit", "-q", "--allow-empty", "-m", "start")
	alpha.Git("worktree", "add", "-q", "-b", "topic", worktree)
	alpha.Git("init", "-q", nested)
	alpha.Git("init", "-q", clone)
	alpha.Git("-C", clone, "remote", "add", "upstream", "https://Example.com/me/webapp")
	alpha.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", alpha.Dir, "vendor/lib")

	gate := project.NewGate(h.Env, h)
	at := func(dir ...string) project.Project { return place(gate, project.Session{Dir: filepath.Join(dir...)}) }
	assert.Equal(t, project.Project{Name: "hub", Root: worktree, Shared: true}, at(worktree))
	assert.Equal(t, project.Project{Name: "hub", Root: alpha.Dir, Shared: true}, at(alpha.Dir, "vendor", "lib"))
	assert.Equal(t, project.Project{Name: "webapp", Root: clone, Shared: true}, at(clone, "src"))
	assert.Equal(t, project.Project{Name: "acme", Root: nested}, at(nested))
	assert.False(t, at(alpha.Home).Shared)
}

func TestWithoutAHubEverySessionIsPrivate(t *testing.T) {
	gate := project.NewGate(hub.Env{Hostname: "alpha"}, nil)
	assert.Equal(t, project.Project{Name: "app", Root: "/gone/app"}, place(gate, project.Session{Dir: "/gone/app"}))
}

func TestAFileOutsideItsProjectKeepsOnlyItsName(t *testing.T) {
	app := project.Project{Root: "/home/me/app"}
	assert.Equal(t, "src/main.go", app.File("/home/me/app/src", "main.go"))
	assert.Equal(t, "terms.md", app.File("", "/home/me/clients/acme/terms.md"))
	assert.Equal(t, "terms.md", app.File("", "../clients/acme/terms.md"))
}

func TestSpellingsOfOneRemoteAreEqual(t *testing.T) {
	for _, url := range []string{
		"https://example.com/me/webapp", "ssh://git@example.com:2222/me/webapp.git/", "https://me:x@EXAMPLE.com/Me/webapp",
	} {
		assert.True(t, project.SameRemote("git@example.com:me/webapp.git", url), url)
	}
	assert.True(t, project.SameRemote("file:///srv/app.git", "/srv/app.git"))
	assert.False(t, project.SameRemote("git@example.com:me/webapp.git", "git@example.com:you/webapp.git"))
	assert.False(t, project.SameRemote("", ""))
}
