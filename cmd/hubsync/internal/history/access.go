package history

import (
	"cmp"
	"slices"

	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// audience is whom a service answers. The zero value is the user of this machine.
type audience struct {
	machine string // the one that asks over SSH
	model   *model // nil unless the answer goes to a model
}

// model is an agent that asks over MCP. It is sent along with its question to the primary.
type model struct {
	Dir         string `json:"dir"`           // where it works, on its own machine
	Key         string `json:"key,omitempty"` // of that folder's project, which only its own machine can tell
	AllProjects bool   `json:"all_projects,omitempty"`
}

// ForModel returns the service for a model that works in dir. Of the private projects it reaches only that
// folder's, unless allProjects is set.
func (s *Service) ForModel(dir string, allProjects bool) *Service {
	narrowed := *s
	narrowed.audience.model = &model{Dir: dir, AllProjects: allProjects}
	return &narrowed
}

// access puts the gate's question for a service's audience.
type access struct {
	*project.Gate
	audience
	// own is the model's project. The primary knows it in two ways: as the model's machine sees it, and as the
	// primary places that machine's archived sessions, whose disk it cannot look at.
	own []project.Project
}

// access is made for each question, because the gate remembers what it saw on the disk.
func (s *Service) access() access {
	h := new(*s.hub)
	if !h.Configured && h.Root != "" {
		h = &hub.Hub{Env: h.Env}
	}
	h.Config.Archive.Exclude = slices.Concat(h.Config.Archive.Exclude, s.excludedElsewhere)
	a := access{Gate: project.NewGate(s.hub.Env, h), audience: s.audience}
	if a.model != nil {
		a.own = []project.Project{a.Place(project.Session{Machine: a.machine, Dir: a.model.Dir})}
		if a.machine != "" {
			a.own = append(a.own, project.Project{Key: a.model.Key})
		}
	}
	return a
}

func (a access) allows(session project.Session) bool {
	if !a.Allows(session, project.ToUser) || a.machine != "" && !a.Allows(session, project.ToMachine(a.machine)) {
		return false
	}
	return a.model == nil || slices.ContainsFunc(a.own, func(own project.Project) bool {
		return a.Allows(session, project.ToModel(own, a.model.AllProjects))
	})
}

// isOwnProject reports whether a session belongs to the project that the model works in.
func (a access) isOwnProject(session project.Session) bool {
	key := a.Place(session).Key
	return key != "" && slices.ContainsFunc(a.own, func(own project.Project) bool { return own.Key == key })
}

// hides reports whether a session that the primary has named is forgotten or excluded on this machine.
func (a access) hides(c candidate) bool {
	return !a.Allows(project.Session{ID: c.ID, Machine: c.Machine, Dir: cmp.Or(c.StartDir, c.Dir)}, project.ToUser)
}

// ProjectAt returns the name of the project that a folder of this machine belongs to.
func (s *Service) ProjectAt(dir string) string {
	return s.access().Place(project.Session{Dir: dir}).Name
}
