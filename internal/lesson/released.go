package lesson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/toolcall"
)

// This file reads the lessons that the nightly of earlier releases published. Nothing writes that file any more.

const (
	releasedFile    = hub.PipelineDir + "/lessons-told.json"
	releasedVersion = 1
	// releasedLine marks an observation that was made up from such a lesson, and so points into no transcript.
	releasedLine = -1
	// maxReleasedSessions bounds the observations that stand for one lesson.
	maxReleasedSessions = 100
)

type releasedLesson struct {
	Rule     string             `json:"rule"`
	Subject  string             `json:"subject"`
	Projects []string           `json:"projects"`
	Mistakes []toolcall.Mistake `json:"mistakes"`
	Checks   []string           `json:"checks"`  // commands that fail until the remedy has run
	Refused  string             `json:"refused"` // a command that the user keeps refusing
	Remedy   Fix                `json:"remedy"`
	Machines []string           `json:"machines"`
	Local    bool               `json:"local"` // it would be untrue on other machines
	Sessions int                `json:"sessions"`
	LastSeen time.Time          `json:"last_seen"`
	Expires  time.Time          `json:"expires"`
}

// releasedObservations turns those lessons into the observations that would have taught them. They then age, and are
// ended by a success, as any other lesson is.
func releasedObservations(h *hub.Hub, tree fs.FS) (observations []Observation, skipped []records.Damage) {
	var file struct {
		Version int
		Lessons []releasedLesson
	}
	raw, err := files.ReadFile(tree, releasedFile, state.MaxFetchedBytes)
	if err == nil {
		err = json.Unmarshal(text.Clean(raw), &file)
	}
	if newer := files.CheckVersion("it", file.Version, releasedVersion); newer != nil {
		err = newer
	}
	if unlessAbsent(err) != nil {
		return nil, []records.Damage{{Position: records.Position{File: releasedFile}, Cause: err.Error()}}
	}
	for _, l := range file.Lessons {
		// The lack of a program was told on every machine that shares it, which Holds checks.
		if !l.Local && len(l.Mistakes) > 0 && l.Mistakes[0].Kind == toolcall.NoProgram && l.Remedy.Way == Instead {
			l.Machines = []string{h.Machine.Name}
		}
		holds := h.Now().Before(l.Expires) && (!l.Local || slices.Contains(l.Machines, h.Machine.Name))
		for _, name := range l.Projects {
			entry, isListed := h.Requested.Projects[name]
			if holds && (isListed || name == project.HubName) && !entry.WasAnotherAt(l.LastSeen) {
				observations = append(observations, l.observations(name)...)
			}
		}
	}
	return slices.DeleteFunc(observations, func(o Observation) bool { return !o.IsValid() }), nil
}

func (l releasedLesson) observations(projectName string) (observations []Observation) {
	for i := range min(max(l.Sessions, len(l.Machines)), maxReleasedSessions) {
		at := Origin{
			Time: l.LastSeen.Add(-time.Duration(i) * time.Second), Project: projectName, Line: releasedLine,
			Session: fmt.Sprint(records.ID(l.Rule, l.Subject), "-", i),
		}
		if len(l.Machines) > 0 {
			at.Machine = l.Machines[i%len(l.Machines)]
		}
		for _, mistake := range l.mistakes() {
			o := Observation{Origin: at, Event: Failed, Mistake: mistake}
			if teachings[mistake.Kind].ofCommand {
				o.Command = mistake.Program
			}
			if mistake.Kind == toolcall.NoTask || mistake.Kind == toolcall.NoFolder {
				o.Dir = "." // the release noted no folder, and only a success in the same one ends such a lesson
			}
			observations = append(observations, o)
			if l.Remedy != (Fix{}) {
				o.Event, o.Fix = Cured, l.Remedy
				observations = append(observations, o)
			}
		}
	}
	return observations
}

func (l releasedLesson) mistakes() (mistakes []toolcall.Mistake) {
	if l.Refused != "" {
		return []toolcall.Mistake{{Kind: toolcall.Refused, Program: l.Refused}}
	}
	for _, check := range l.Checks[:min(len(l.Checks), maxNamed)] {
		mistakes = append(mistakes, toolcall.Mistake{Kind: toolcall.Unprepared, Program: check})
	}
	if len(mistakes) == 0 {
		return l.Mistakes[:min(len(l.Mistakes), 1)]
	}
	return mistakes
}

// countedTwice returns how many of a released lesson's sessions have since been read from their transcripts.
func countedTwice(failures []Observation) int {
	madeUp, read := map[string]bool{}, map[string]bool{}
	var until time.Time
	for _, o := range failures {
		if o.Line == releasedLine {
			madeUp[o.Session], until = true, o.Time.Add(time.Second) // The release kept whole seconds.
		}
	}
	for _, o := range failures {
		if o.Line != releasedLine && o.Time.Before(until) {
			read[o.Session] = true
		}
	}
	return min(len(madeUp), len(read))
}

// withoutRejected leaves out the lessons whose work item, filed by such a release, the user has rejected. That item
// names no lesson's id, and the same lesson would be learned again from the history.
func (b *Book) withoutRejected(lessons []Learned) []Learned {
	if len(lessons) == 0 || !b.hasHub() {
		return lessons
	}
	if _, err := fs.Stat(b.fetched(), releasedFile); err != nil {
		return lessons
	}
	items, _, _ := workqueue.Read(b.fetched()) // `wrk list` reports what cannot be read
	for _, item := range items {
		subject := item.Field("subject")
		if !item.Rejected() || subject == "" || item.Field("finding") != "" {
			continue
		}
		scope, _ := b.scopeNamed(cmp.Or(item.Field("project"), project.HubName))
		lessons = slices.DeleteFunc(lessons, func(l Learned) bool {
			isAbout := func(m toolcall.Mistake) bool { return m.Subject() == subject }
			return (l.Project == "" || l.Project == scope) &&
				(l.Subject() == subject || l.IsRunFirst() && l.Fix.Name == subject || slices.ContainsFunc(l.Mistakes, isAbout))
		})
	}
	return lessons
}
