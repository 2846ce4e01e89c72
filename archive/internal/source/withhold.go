package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"hubsync/internal/base/process"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// filter finds the session that each file belongs to, and asks the gate whether that may be archived.
type filter struct {
	gate          *project.Gate
	machine, home string
	// forgotten holds the ids that either end knows. The gate cannot judge a file that names its session only in its path.
	forgotten []string

	// openings reads how each transcript begins, at most once.
	openings map[string]func() (transcript.Session, error)
	// inProject lists the transcripts in each folder that an agent keeps for one project.
	inProject map[string][]string
	// byID reads every opening, and returns the sessions of the main transcripts.
	byID func() map[string][]project.Session
}

// applyGate takes the files that may not be archived out of the inventory, so that they can be neither seen nor read.
// Another machine is also told which project each remaining session belongs to.
func (s *Sessions) applyGate(ctx context.Context, inventory *Inventory) error {
	rules := s.Rules
	own, err := project.ReadForgotten(s.Hub.Env)
	if err != nil {
		return err
	}
	exclude := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Hub.Config.Archive.Exclude, rules.Exclude))))
	if remote, ok := s.FS.(*Remote); ok {
		exclude = append(exclude, remote.followLinks(exclude)...)
	}
	narrowed := *s.Hub
	narrowed.Config.Archive.Exclude = exclude
	f := s.newFilter(ctx, inventory, project.NewGate(s.Hub.Env, &narrowed), slices.Concat(own.IDs(), rules.Forgotten))
	// Opening every transcript over SFTP is slow, and without a rule the answer is the same for all.
	hasRules := len(exclude)+len(own.Digests())+len(rules.Forgotten) > 0
	if hasRules || !f.allows(f.session(transcript.Session{})) {
		err = s.withhold(ctx, inventory, f)
	}
	if s.TellsProjects {
		inventory.Projects, inventory.Excluded = f.projects()
		s.offerWork(inventory, f)
	}
	return errors.Join(err, context.Cause(ctx))
}

func (s *Sessions) atOnce() int {
	if _, local := s.FS.(*Local); local {
		return localAtOnce
	}
	return foldersAtOnce
}

func (s *Sessions) withhold(ctx context.Context, inventory *Inventory, f *filter) (lost error) {
	var mu sync.Mutex
	out, filtered := map[string]bool{}, map[string]*memoryFile{}
	process.Each(ctx, inventory.Files, s.atOnce(), func(file Listed) {
		if s.Held != nil && s.Held(file) {
			return
		}
		var part *memoryFile
		allowed, err := f.allowsFile(file.Path)
		if allowed && IsTrace(file.Path) {
			part, err = s.filterTrace(file.Path, f)
			allowed = part == nil || part.Size() > 0
		}
		mu.Lock()
		defer mu.Unlock()
		out[file.Path] = !allowed || err != nil
		switch _, unreachable := errors.AsType[OutOfReach](err); {
		case unreachable:
			lost = err
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			inventory.Unreadable = append(inventory.Unreadable, Problem{file.Path, err.Error()})
		case !allowed:
			inventory.Withheld++
		case part != nil:
			filtered[file.Path] = part
		}
	})
	inventory.Files = slices.DeleteFunc(inventory.Files, func(file Listed) bool { return out[file.Path] })
	for i, file := range inventory.Files {
		if part := filtered[file.Path]; part != nil {
			inventory.Files[i].Size = part.Size()
		}
	}
	// Even the name of a symlink may tell of an excluded project.
	inventory.Skipped = slices.DeleteFunc(inventory.Skipped, func(skipped Problem) bool {
		allowed, _ := f.allowsFile(skipped.Path)
		return !allowed
	})
	s.filtered, s.withheld = filtered, out
	return lost
}

func (s *Sessions) newFilter(ctx context.Context, inventory *Inventory, gate *project.Gate, ids []string) *filter {
	f := &filter{
		gate: gate, home: inventory.Home, forgotten: ids,
		openings: map[string]func() (transcript.Session, error){}, inProject: map[string][]string{},
	}
	if _, local := s.FS.(*Local); !local {
		f.machine = s.Machine.Name
	}
	var transcripts []string
	for _, file := range inventory.Files {
		if !transcript.IsTranscript(file.Path) {
			continue
		}
		transcripts = append(transcripts, file.Path)
		f.openings[file.Path] = sync.OnceValues(func() (transcript.Session, error) {
			return transcript.Opening(ctx, file.Path, s.stream)
		})
		if folder := transcript.GroupOf(file.Path); folder != "" {
			f.inProject[folder] = append(f.inProject[folder], file.Path)
		}
	}
	f.byID = sync.OnceValue(func() map[string][]project.Session {
		var mu sync.Mutex
		sessions := map[string][]project.Session{}
		process.Each(ctx, transcripts, s.atOnce(), func(name string) {
			if f.ownerOf(name) != name {
				return
			}
			if opening, err := f.openings[name](); err == nil && opening.Subagent == "" && opening.ID != "" {
				mu.Lock()
				defer mu.Unlock()
				sessions[opening.ID] = append(sessions[opening.ID], f.session(opening))
			}
		})
		return sessions
	})
	return f
}

// stream reads a file that was found, whether or not it may be archived.
func (s *Sessions) stream(name string) (io.ReadCloser, error) {
	file, err := s.openFound(name)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, 0, 1<<62), file}, nil
}

func (f *filter) session(opening transcript.Session) project.Session {
	return project.Session{
		ID: opening.ID, Machine: f.machine, Home: f.home, Dir: opening.Dir, Remote: opening.Remote, Started: opening.Start,
	}
}

func (f *filter) allows(session project.Session) bool {
	return !slices.Contains(f.forgotten, session.ID) && f.gate.Allows(session, project.ToArchive)
}

func (f *filter) allowsAll(sessions []project.Session) bool {
	return !slices.ContainsFunc(sessions, func(session project.Session) bool { return !f.allows(session) })
}

// allowsID judges a session by its transcript. Once that has expired, the session's folder cannot be told.
func (f *filter) allowsID(id string) bool {
	if sessions := f.byID()[id]; sessions != nil {
		return f.allowsAll(sessions)
	}
	return f.allows(f.session(transcript.Session{ID: id}))
}

func (f *filter) allowsFile(name string) (bool, error) {
	if slices.ContainsFunc(f.forgotten, func(id string) bool { return transcript.NamesSession(name, id) }) {
		return false, nil
	}
	if open := f.openings[f.ownerOf(name)]; open != nil {
		opening, err := open()
		// A subagent may work in another folder than the session that started it.
		allowed := err == nil && f.allows(f.session(opening))
		return allowed && (opening.Subagent == "" || f.allowsAll(f.byID()[opening.ID])), err
	}
	if beside := f.sessionsBeside(name); beside != nil {
		return f.allowsAll(beside), nil
	}
	// What is not in an agent's folder is the hub's own, or a folder that the user has named.
	folder, _, _ := strings.Cut(name, "/")
	return transcript.AgentIn(folder) == nil || f.allows(f.session(transcript.Session{})), nil
}

// ownerOf returns ID.jsonl for what lies in the folder ID beside it, and otherwise the name itself.
func (f *filter) ownerOf(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if f.openings[dir+".jsonl"] != nil {
			return dir + ".jsonl"
		}
	}
	return name
}

// sessionsBeside places a file that names no folder, such as a project's notes, by the project's transcripts.
// The sessions have no ids, because forgetting one of them does not forget the notes.
func (f *filter) sessionsBeside(name string) (sessions []project.Session) {
	for dir := path.Dir(name); sessions == nil && strings.Contains(dir, "/"); dir = path.Dir(dir) {
		for _, beside := range f.inProject[dir] {
			// One that cannot be read is reported under its own name.
			if opening, _ := f.openings[beside](); opening.Dir != "" {
				opening.ID = ""
				sessions = append(sessions, f.session(opening))
			}
		}
	}
	return sessions
}

// projects returns the listed project of each session that may be archived, or "" for a private one,
// and the digests of the other sessions.
func (f *filter) projects() (projects map[string]string, excluded []string) {
	projects = map[string]string{}
	for id, sessions := range f.byID() {
		if !f.allowsAll(sessions) {
			excluded = append(excluded, project.ForgottenDigest(id))
			continue
		}
		name := f.gate.Listed(sessions[0])
		if slices.ContainsFunc(sessions, func(copied project.Session) bool { return f.gate.Listed(copied) != name }) {
			name = ""
		}
		projects[id] = name
	}
	return projects, excluded
}
