package index

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/session/transcript"
)

// This file narrows sessions by time, project, machine and agent.

// Filter is what a command's filter flags ask for. The zero value lets everything through, as does an empty list.
type Filter struct {
	Since    time.Time `json:"since,omitzero"`
	Until    time.Time `json:"until,omitzero"` // the first moment that is left out
	Projects []string  `json:"projects,omitempty"`
	Machines []string  `json:"machines,omitempty"`
	Agents   []string  `json:"agents,omitempty"`
	Local    bool      `json:"-"` // do not ask the primary
}

// TypedFilter is a filter as a person wrote it, in flags or in a form.
type TypedFilter struct {
	Since, Until               string
	Projects, Machines, Agents []string
	Local                      bool
}

// Parse reads ages as counting back from now, and dates in now's time zone.
func (t TypedFilter) Parse(now time.Time) (Filter, error) {
	f := Filter{Projects: names(t.Projects), Machines: names(t.Machines), Agents: names(t.Agents), Local: t.Local}
	known := AgentNames()
	for _, agent := range f.Agents {
		if !allows(known, agent) {
			err := fmt.Errorf("--agent is %q, which is not an agent that hubsync reads", agent)
			return Filter{}, hint.With(err, "choose one of %s", strings.Join(known, ", "))
		}
	}
	var err error
	f.Since, _, err = parseSpan("--since", t.Since, now)
	if err != nil {
		return Filter{}, err
	}
	_, f.Until, err = parseSpan("--until", t.Until, now)
	if err != nil {
		return Filter{}, err
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return Filter{}, hint.With(errors.New("--since is not before --until"), "swap them, or leave one out")
	}
	return f, nil
}

// AgentNames returns the names that a filter can choose agents by, in order.
func AgentNames() (agents []string) {
	for _, agent := range transcript.Agents() {
		agents = append(agents, agent.Name)
	}
	slices.Sort(agents)
	return agents
}

// names drops the blank ones, which a form's empty field gives.
func names(typed []string) (kept []string) {
	for _, name := range typed {
		if name := strings.TrimSpace(name); name != "" {
			kept = append(kept, name)
		}
	}
	return kept
}

// Overlaps reports whether any moment from start to end lies in the filter's time.
func (f Filter) Overlaps(start, end time.Time) bool {
	return (f.Since.IsZero() || !end.Before(f.Since)) && (f.Until.IsZero() || start.Before(f.Until))
}

// Allows reports whether the filter lets a session of this agent, machine and project through. Case does not matter.
// A name such as app also stands for acme/app and home/app, which are what two projects of that name are called.
func (f Filter) Allows(agent, machine, project string) bool {
	return allows(f.Agents, agent) && allows(f.Machines, machine) &&
		(allows(f.Projects, project) || allows(f.Projects, path.Base(project)))
}

func allows(wanted []string, name string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, name) })
}
