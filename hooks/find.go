package hooks

import (
	"cmp"
	"path/filepath"

	"hubsync/hooks/skills"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/transcript"
)

// findProject finds the session's hub and project, and what may be kept of it. A session that belongs neither to a
// hub nor to a project that one lists is private. Its hub is the user's, if they have one.
func (c *call) findProject() {
	// An agent that Claude Code has started inherits the variable that names Claude Code's project.
	if c.event.Agent != transcript.Claude && files.IsDir(c.event.Cwd) {
		c.Dir = c.event.Cwd
	}
	var first string
	for _, dir := range []string{c.Dir, c.event.Cwd, "."} {
		// A client in a container, or on Windows beside WSL, names folders that do not exist here.
		if dir == "" || !files.IsDir(dir) {
			continue
		}
		// The only other error is that dir lies in no repository.
		here, _ := hub.Locate(dir, c.Env)
		c.startDir, _ = filepath.Abs(dir)
		first = cmp.Or(first, c.startDir)
		if c.placeIn(here) {
			c.askGate()
			return
		}
		// A private session stays private wherever it goes next.
		if here != nil || c.FromClient || wiresHook(UserSettingsFile(c.Env)) {
			break
		}
	}
	c.startDir = first
	c.askGate()
}

// askGate finds out what may be kept of the session. One that is excluded or forgotten leaves nothing.
func (c *call) askGate() {
	gate := project.NewGate(c.Env, c.hub)
	session := project.Session{ID: c.event.SessionID, Dir: c.startDir, Recorded: c.project.Name}
	if c.project.Shared {
		c.isShared = gate.Allows(session, project.ToGit)
		c.isKept, c.lostHub = c.isShared, gate.Err()
	} else {
		c.project = gate.Place(session)
		c.project.Shared = false
		c.lostHub = cmp.Or(c.lostHub, gate.Err())
		// Only the hub's config could say whether the folder is excluded.
		c.isKept = c.lostHub == nil && gate.Allows(session, project.ToUser)
	}
	c.at = c.placeOf()
	c.warnOfLostHub()
}

// placeIn tries the session's own checkout, which may be nil, then a hub around that one, then the user's hub.
func (c *call) placeIn(here *hub.Hub) bool {
	if here != nil && here.HasConfigFile() {
		c.enterHub(here)
		return true
	}
	users, err := hub.LocateUserHub(c.Env)
	c.lostHub = err
	if here != nil && c.isHubWithoutConfig(here, users) {
		c.enterHub(here)
		return true
	}
	return c.enterProject(hubAround(here)) || c.enterProject(users)
}

// isHubWithoutConfig tells a hub that has no config file from any other repository that the hook runs in.
func (c *call) isHubWithoutConfig(here, users *hub.Hub) bool {
	isUsersHub := users != nil && users.MainRoot == here.MainRoot
	if isUsersHub || len(projectWirings(c.Env, here.Root)) > 0 {
		return true
	}
	if users != nil || wiresHook(UserSettingsFile(c.Env)) {
		return false
	}
	// No settings name the hook, so a script or a person runs it. A script may serve every project.
	return !c.FromClient || files.IsDir(here.Path(hub.SignalsDir))
}

// hubAround returns the nearest hub above a checkout such as a submodule, or nil.
func hubAround(inner *hub.Hub) *hub.Hub {
	for inner != nil && inner.Root != filepath.Dir(inner.Root) {
		inner, _ = hub.Locate(filepath.Dir(inner.Root), inner.Env)
		if inner != nil && inner.HasConfigFile() {
			return inner
		}
	}
	return nil
}

func (c *call) enterHub(h *hub.Hub) {
	c.hub = h
	c.fetchedConfig = !files.Exists(h.Path(hub.ConfigFile))
	c.configErr = loadConfigInHook(h, c.fetchedConfig)
	c.project = project.Project{Name: project.HubName, Root: files.CleanPath(h.Root), Shared: true}
	if c.configErr == nil && !c.AgentStep {
		c.try(func() error { return skills.Remember(h) })
	}
}

// enterProject asks a hub, which may be nil, whether the session is part of it or of a project that it lists.
func (c *call) enterProject(h *hub.Hub) bool {
	if h == nil {
		return false
	}
	// Nobody works in a joined hub's checkout, so it may be long behind.
	c.hub, c.fetchedConfig, c.configErr = h, true, loadConfigInHook(h, true)
	gate, session := project.NewGate(c.Env, h), project.Session{ID: c.event.SessionID, Dir: c.startDir}
	placed := gate.Place(session)
	if !placed.Shared {
		if waits := c.waitsAtStart(gate, session); waits != nil {
			c.show(text.Line(waits.Message+"; "+waits.Next) + ".")
		}
		c.lostHub = cmp.Or(c.lostHub, c.configErr)
		return false
	}
	c.project = placed
	return true
}

// waitsAtStart tells a session that starts if it is private only because this machine has not agreed to its project.
func (c *call) waitsAtStart(gate *project.Gate, session project.Session) *hint.Notice {
	if !c.isNewToUser() {
		return nil
	}
	return gate.Waits(session)
}

// loadConfigInHook runs no git at all, not even the one time that a clone's consent is first recorded.
func loadConfigInHook(h *hub.Hub, preferFetched bool) error {
	h.InHook = true
	return loadConfig(h, preferFetched)
}

// loadConfig does not ask git for the branch. After an error the hub has the defaults and its local file, so that
// a pause still holds.
func loadConfig(h *hub.Hub, preferFetched bool) error {
	h.NoGit = true
	if preferFetched && guarded(func() error { return state.UseFetchedConfig(h) }) == nil {
		return nil
	}
	err := guarded(h.LoadConfig)
	if err != nil {
		_ = guarded(func() error { return h.UseConfig(nil) })
	}
	return err
}
