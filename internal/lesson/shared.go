package lesson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
)

// This file is what a book puts into the hub, and takes from it.
//
// What to publish is worked out from what the hub lacks, and not queued. So lessons follow when a project is listed
// or the hub is replaced, and those of a session that was forgotten or excluded are taken out again.

const (
	// SharedDir is the hub's folder for lessons.
	SharedDir = hub.StateDir + "/lessons"
	// learnedDir has a file of observations for each machine, which no other machine writes.
	learnedDir = SharedDir + "/learned"
	// SharedDecisions has the decisions of the owner's machines.
	SharedDecisions = SharedDir + "/" + decisionsFile

	// maxClockLead is how far ahead another machine's clock may be. A lesson from the future would never age.
	maxClockLead = 24 * time.Hour
)

var threadName = text.Pattern(`^[\w.-]{1,200}$`)

// sharedObservation is a line of a file in learnedDir. Its project is a listed one's name.
type sharedObservation struct {
	Version int `json:"v"`
	Observation
}

// Published returns the observations that machines have put into a hub, each with the name of a listed project.
// Anyone who can push may have written them, so it leaves out all that holds more than checked names.
func Published(h *hub.Hub, tree fs.FS) (observations []Observation, skipped []records.Damage) {
	entries, _ := fs.ReadDir(tree, learnedDir) // most hubs begin without it
	for _, entry := range entries {
		machine, isRecords := strings.CutSuffix(entry.Name(), ".jsonl")
		if !isRecords {
			continue
		}
		name := learnedDir + "/" + entry.Name()
		raw, err := files.ReadFile(tree, name, state.MaxFetchedBytes)
		if err != nil {
			skipped = append(skipped, records.Damage{Position: records.Position{File: name}, Cause: err.Error()})
		}
		torn := records.Scan(name, raw, func(at records.Position, line []byte) {
			var o sharedObservation
			intact := json.Unmarshal(line, &o) == nil && o.IsValid() && !o.IsPrivate() && o.Line >= 0 &&
				threadName().MatchString(o.Session+o.Thread)
			entry, isListed := h.Requested.Projects[o.Project]
			switch {
			case o.Version > storeVersion:
				skipped = append(skipped, records.Damage{Position: at, Cause: files.ErrNewer.Error()})
			case !intact:
				skipped = append(skipped, records.Damage{Position: at, Cause: "not a valid observation"})
			case (isListed || o.Project == project.HubName) && !entry.WasAnotherAt(o.Time) &&
				o.Time.Sub(h.Now()) < maxClockLead:
				o.Machine = machine
				observations = append(observations, o.Observation)
			}
		})
		skipped = append(skipped, torn...)
	}
	return observations, skipped
}

// received returns what the hub has from other machines and from the release before, with scopes for projects.
func (b *Book) received(gate *project.Gate) (others []Observation, skipped []records.Damage) {
	if !b.hasHub() {
		return nil, nil
	}
	others, skipped = Published(b.hub, b.fetched())
	others = slices.DeleteFunc(others, func(o Observation) bool {
		session := project.Session{ID: o.Session, Machine: o.Machine, Recorded: o.Project}
		// A project that this machine has not agreed to is private here, but what others learned in it is as true.
		_, isAgreed := b.hub.Config.Projects[o.Project]
		return o.Machine == b.hub.Machine.Name || isAgreed && !gate.Allows(session, project.ToGit)
	})
	released, damage := releasedObservations(b.hub, b.fetched())
	others = append(others, released...)
	for i, o := range others {
		others[i].Project, _ = b.scopeNamed(o.Project)
	}
	return others, append(skipped, damage...)
}

// decisionsIn returns the decisions of the owner's machines in a hub, which may be nil. A guest loads none.
func (b *Book) decisionsIn(tree fs.FS) (kept []decision, err error) {
	if tree == nil || b.hub.IsGuest() {
		return nil, nil
	}
	raw, readErr := files.ReadFile(tree, SharedDecisions, state.MaxFetchedBytes)
	decisions, err := parseDecisions(SharedDecisions, raw)
	for _, d := range decisions {
		author, _ := b.hub.Config.Lookup(d.Machine)
		scope, isListed := b.scopeNamed(d.Project)
		if d.Project == "" {
			scope, isListed = "", true
		}
		isFormers := b.hub.Requested.Projects[d.Project].WasAnotherAt(d.Time)
		if !author.Guest && isListed && !isFormers && (d.File == "" || filepath.IsLocal(d.File)) {
			d.Scope, d.Root, d.HubRoot, d.Stays = scope, "", b.otherHub, false
			kept = append(kept, d)
		}
	}
	return kept, cmp.Or(unlessAbsent(readErr), err)
}

// Unpublished returns the changes that bring a hub's files up to date with this machine's lessons.
// isPrivate is asked only if the user's own words wait, and without its yes they are left out.
func (b *Book) Unpublished(published fs.FS, isPrivate func() bool) (state.Changes, error) {
	set := state.Changes{Subject: "hubsync: share lessons"}
	redactor, err := redact.New(b.hub.Config.Redact.Patterns)
	if err = cmp.Or(err, b.foldNow()); err != nil {
		return set, err
	}
	name := learnedDir + "/" + b.hub.Machine.Name + ".jsonl"
	had, err := fs.ReadFile(published, name)
	if unlessAbsent(err) != nil {
		return set, err
	}
	if content := b.sharedObservations(redactor); !bytes.Equal(had, content) {
		set.Files = append(set.Files, state.Change{Path: name, Content: content, Remove: len(content) == 0})
	}

	had, err = fs.ReadFile(published, SharedDecisions)
	if unlessAbsent(err) != nil {
		return set, err
	}
	if added := b.sharedDecisions(had, isPrivate); len(added) > 0 {
		if len(had) > 0 && !bytes.HasSuffix(had, []byte("\n")) {
			had = append(had, '\n')
		}
		set.Files = append(set.Files, state.Change{Path: SharedDecisions, Content: slices.Concat(had, added)})
	}
	return set, nil
}

// sharedObservations returns this machine's file in learnedDir.
func (b *Book) sharedObservations(redactor *redact.Redactor) (content []byte) {
	if !slices.Contains(b.hub.Machine.Contributes, path.Base(hub.SignalsDir)) {
		return nil
	}
	gate, kept := project.NewGate(b.hub.Env, b.hub), b.folded.kept
	own := slices.DeleteFunc(slices.Clone(kept.Observations), func(o Observation) bool {
		s := kept.Sessions[o.Session]
		session := s.session(o.Session)
		session.Recorded = s.Project.Name
		return !s.Project.Shared || !gate.Allows(session, project.ToGit) || !o.IsValid() || o.IsPrivate()
	})
	// Only what is public decides which successes end a lesson, or a success would betray a private failure.
	for _, o := range Compact(slices.Concat(own, b.folded.others)) {
		s, isOwn := kept.Sessions[o.Session]
		if !isOwn || o.Machine != b.hub.Machine.Name || o.Line == releasedLine {
			continue
		}
		o.Project = s.Project.Name
		// A name that redaction would change could teach nothing.
		line, err := json.Marshal(sharedObservation{storeVersion, o})
		if err == nil && bytes.Equal(redactor.Record(line), line) {
			content = append(append(content, line...), '\n')
		}
	}
	return content
}

// sharedDecisions returns the lines of this machine's standing decisions that may travel, and that the hub lacks.
func (b *Book) sharedDecisions(published []byte, isPrivate func() bool) (added []byte) {
	verdicts, _ := b.verdicts() // what cannot be read stays where it is
	for _, id := range slices.Sorted(maps.Keys(verdicts)) {
		v := verdicts[id]
		standing := append([]decision{v.veto}, v.applied...)
		if !v.isDropped() {
			standing = append(standing, v.written)
		}
		for _, d := range standing {
			if d.Action == "" || bytes.Contains(published, []byte(d.ID)) {
				continue
			}
			if line, whyNot := b.publishable(d); whyNot == "" && (d.Action != actionWrite || isPrivate()) {
				added = append(append(added, line...), '\n')
			}
		}
	}
	return added
}

// publishable returns a decision as the hub gets it, or else why it stays on this machine.
func (b *Book) publishable(d decision) (line []byte, whyNot string) {
	name := b.sharedAs(d.Scope)
	if gate := project.NewGate(b.hub.Env, b.hub); d.Root != "" {
		session := project.Session{Dir: d.Root}
		if !gate.Allows(session, project.ToUser) {
			return nil, "its folder is excluded"
		}
		if strings.HasPrefix(d.Scope, folderScope) && gate.Allows(session, project.ToGit) {
			name = gate.Place(session).Name
		}
	}
	switch {
	case d.Stays:
		return nil, "it is meant for no other"
	case !b.hasHub() || !b.hub.Configured:
		return nil, "this machine has joined no hub"
	case !b.wasMadeHere(d):
		return nil, "it was written outside this hub"
	case b.hub.IsGuest():
		return nil, "this machine is a guest of the hub"
	case d.Scope != "" && name == "":
		return nil, "its project is not listed"
	case d.Action == actionWrite && b.hub.Membership.Public:
		return nil, "anyone can read the hub"
	case b.holdsSecret(d.Text + "\n" + d.Forbid + "\n" + d.File):
		return nil, "it holds what looks like a secret"
	case project.IsAlone(b.hub):
		// The history of this hub goes wherever `join URL` moves it, which may be a public place.
		return nil, "the hub has no other machine yet"
	}
	d.Project, d.Scope, d.Root, d.HubRoot = name, "", "", ""
	line, _ = json.Marshal(d) // it has been stored in this form
	return line, ""
}

func (b *Book) holdsSecret(words string) bool {
	redactor, err := redact.New(b.hub.Config.Redact.Patterns)
	return err != nil || redactor.Text(words) != words
}

// WhyStays says why the user's words for a lesson reach no other machine, or returns "" if they do.
func (b *Book) WhyStays(e Entry) string {
	verdicts, _ := b.verdicts() // the command has reported what cannot be read
	if v := verdicts[e.ID]; v != nil && v.written.Machine == b.hub.Machine.Name {
		_, whyNot := b.publishable(v.written)
		return whyNot
	}
	return ""
}
