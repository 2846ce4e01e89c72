package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// This file puts a past session where its agent finds it on this machine.

// maxAncestors bounds a chain of forks, which a damaged file could close into a ring.
const maxAncestors = 100

// ResumeRequest says which session to resume.
type ResumeRequest struct {
	Env     hub.Env
	Hub     *hub.Hub // nil without one
	History *Service
	ID      string // or its start
	Cwd     string // where the user is
	Dir     string // where the user wants it resumed; "" to find the project's checkout
	NoWork  bool   // leave the session's unfinished work where it is
}

// ResumePlan says how to start the agent. Its files are in place.
type ResumePlan struct {
	ID      string   `json:"id"`
	Agent   string   `json:"agent"`
	Machine string   `json:"machine"` // where the session ran
	Forked  bool     `json:"forked"`
	Dir     string   `json:"dir"`
	Argv    []string `json:"argv"`
	Env     []string `json:"env,omitempty"` // NAME=value pairs that the agent needs

	End      time.Time `json:"end"`                // of the copy that is resumed
	WorkTime time.Time `json:"work_time,omitzero"` // when the work in Dir was captured
	Branch   string    `json:"branch,omitempty"`   // of a new worktree
	Left     []string  `json:"left"`               // what did not come

	Notes    []string      `json:"-"`
	Warnings []hint.Notice `json:"-"`
}

// preparer holds one request while it is carried out.
type preparer struct {
	ResumeRequest
	machine string // this one
	scratch string // for what the primary sends
	profile string // the agent's home that holds the session, if the environment selects another
	plan    ResumePlan
}

// Last returns the id of the newest session, on any machine, of the project that the user is in or has named.
func Last(ctx context.Context, request ResumeRequest) (id string, warnings []hint.Notice, err error) {
	gate := project.NewGate(request.Env, request.Hub)
	here := gate.Place(project.Session{Dir: cmp.Or(request.Dir, request.Cwd)})
	// It waits for a slow primary, since without its answer an older session would pass for the newest.
	only := index.Filter{Projects: []string{here.Name}}
	found, err := request.History.patient().List(ctx, Request{Filter: only, Limit: maxPastSessions})
	if err != nil {
		return "", nil, err
	}
	for _, session := range found.Sessions {
		if here.Shared && project.IsNamesake(session.Project) {
			continue
		}
		// Two repositories on this machine may have one name.
		isOwn := session.Machine == request.History.hub.Machine.Name && isFolderHere(session.Folder)
		if !isOwn || gate.Place(project.Session{Dir: session.Folder}).Key == here.Key {
			return session.ID, found.Warnings, nil
		}
	}
	return "", found.Warnings, hint.With(fmt.Errorf("no session of %s was found", here.Name),
		"run this in the project's folder, or pick from all sessions with `hubsync sessions resume`")
}

// PrepareResume fetches the session and puts its files in place. A session of another machine
// is forked, so that two machines never extend one id. The archive is only read.
func PrepareResume(ctx context.Context, request ResumeRequest) (ResumePlan, error) {
	p := &preparer{ResumeRequest: request}
	config := hub.Config{}
	if p.Hub != nil {
		config = p.Hub.Config
	}
	self, _ := config.Lookup(p.Env.Hostname)
	p.machine = self.Name

	session, err := p.History.Find(ctx, p.ID, false)
	if err != nil {
		return ResumePlan{}, err
	}
	// The id comes from a file that anyone may have written, and becomes an argument and a file's name.
	if !isPlainID(session.ID) {
		return ResumePlan{}, hint.With(fmt.Errorf("%q is not an id that an agent would resume", session.ID),
			"read the session with `hubsync sessions show`")
	}
	p.plan = ResumePlan{ID: session.ID, Agent: session.Agent, Machine: session.Machine, End: session.End}
	p.plan.Left = []string{}
	p.plan.Dir, err = p.checkout(ctx, session)
	if err != nil {
		return ResumePlan{}, err
	}
	p.scratch, err = os.MkdirTemp("", "hubsync-resume-")
	if err != nil {
		return ResumePlan{}, err
	}
	defer os.RemoveAll(p.scratch)
	err = p.prepare(ctx, session)
	return p.plan, err
}

func isPlainID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-"
	return id != "" && id[0] != '-' && strings.Trim(strings.ToLower(id), allowed) == ""
}

func (p *preparer) prepare(ctx context.Context, session Session) error {
	list, err := p.fetch(ctx, session)
	if err != nil {
		return err
	}
	main := list[0]
	if main.Named().Subagent != "" {
		return hint.With(fmt.Errorf("of session %s, only its subagents' files are left", session.ID),
			"read them with `hubsync sessions show %s`", session.ID)
	}
	if main.Machine != p.machine {
		p.note("This copy of the session on %s ends %s.", session.Machine, text.Ago(p.Env.Now(), session.End))
	}
	p.bringWork(ctx, session)
	agent := main.Agent
	if p.profile = main.Profile; p.profile != "" {
		p.plan.Env = []string{agent.Home.Variable + "=" + p.profile}
	}
	how := transcript.Resumption{ID: session.ID, Dir: p.plan.Dir, Fork: main.Fetched || main.Machine != p.machine}
	if agent.ForksRefer {
		if err := p.placeAncestors(ctx, main, how); err != nil {
			return err
		}
	}
	isLive := !how.Fork && !main.Archived && !session.OnPrimary
	switch {
	case how.Fork && agent.Rename != nil:
		how.ID, err = p.placeFork(main, how)
	case agent.Place != nil:
		err = p.placeAll(list, how)
	case !isLive || !files.Same(session.Folder, how.Dir):
		how.File, how.Fork = filepath.Join(p.Env.CacheDir(), ResumeFolder, path.Base(main.Name)), true
		err = replace(how.File, main)
	}
	if err == nil && isLive && agent.Unarchive != nil && main.Folder != agent.Folders[0].Name {
		err = p.unarchive(ctx, main, how)
	}
	p.plan.Forked, p.plan.Argv = how.Fork, agent.Command(how)
	return err
}

// fetch returns a session's files, its own transcript first.
func (p *preparer) fetch(ctx context.Context, session Session) ([]transcript.File, error) {
	scratch, err := os.MkdirTemp(p.scratch, "")
	if err != nil {
		return nil, err
	}
	p.plan.Warnings = append(p.plan.Warnings, session.Notices...)
	return p.History.Files(ctx, session, scratch)
}

// placeAncestors fetches the sessions that a fork's file points into.
func (p *preparer) placeAncestors(ctx context.Context, file transcript.File, how transcript.Resumption) error {
	parent, err := parentOf(ctx, file)
	if err != nil {
		return err
	}
	for n := 0; parent != "" && n < maxAncestors; n++ {
		session, err := p.History.Find(ctx, parent, false)
		if errors.Is(err, ErrNotFound) {
			p.warn("this session is a fork of "+parent+", which was not found, so the agent may refuse it",
				"run `hubsync archive pull` on the primary, and try again")
			return nil
		}
		if err != nil {
			return err
		}
		files, err := p.fetch(ctx, session)
		if err == nil {
			parent, err = parentOf(ctx, files[0])
		}
		if err != nil {
			return err
		}
		if err := p.placeAll(files, how); err != nil {
			return err
		}
	}
	return nil
}

func parentOf(ctx context.Context, file transcript.File) (string, error) {
	in, err := file.Open()
	if err != nil {
		return "", err
	}
	defer in.Close()
	session, err := file.Agent.Head(ctx, file.Name, in)
	return session.Parent, err
}

func (p *preparer) warn(message, next string) {
	p.plan.Warnings = append(p.plan.Warnings, hint.Notice{Message: message, Next: next})
}
