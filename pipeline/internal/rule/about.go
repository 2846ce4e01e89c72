package rule

import (
	"encoding/json"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

// The frontmatter that says which finding an item stands for.
const (
	KeyRule    = "rule"
	KeyFoundBy = "found_by" // for a candidate, the rule that proposed it
	KeyProject = "project"
	KeySubject = "subject"
	KeyFinding = "finding" // its id
	KeyLesson  = "lesson"  // as JSON
)

// maxStored bounds each list of a storedLesson.
const maxStored = 8

// storedLesson has those keys of a lesson that tell whether a call had the chance to go wrong.
type storedLesson struct {
	Mistakes []toolcall.Mistake `json:"mistakes"`
	Fix      lesson.Fix         `json:"fix,omitzero"`
	Commands []string           `json:"commands,omitempty"`
	Machines []string           `json:"machines,omitempty"` // for a fact about them
}

// StoredLesson returns what an item keeps of its finding's lesson, or "". A verdict needs that after the failures
// have left the window.
func (f Finding) StoredLesson() string {
	if f.Lesson == nil {
		return ""
	}
	l := f.Lesson
	kept := storedLesson{Mistakes: pie.Top(l.Mistakes, maxStored), Fix: l.Fix, Commands: pie.Top(l.Commands, maxStored)}
	if l.Project == "" {
		kept.Machines = l.Machines
	}
	stored, _ := json.Marshal(kept) // Names and lists of them always encode.
	return string(stored)
}

// About returns the finding that the item stands for, as far as its frontmatter tells.
func (f Filed) About() Finding {
	about := Finding{
		ID: f.Field(KeyFinding), Rule: f.Field(KeyRule), Project: f.Field(KeyProject), Subject: f.Field(KeySubject),
	}
	if origin := f.Field(KeyFoundBy); origin != "" {
		about.Rule = origin
	}
	var l lesson.Learned
	if json.Unmarshal([]byte(f.Field(KeyLesson)), &l) == nil && len(l.Mistakes) > 0 {
		about.Lesson = &l
	}
	return about
}

// Vetoes says of the ids of findings and lessons whether the user has dropped them, or else has restored them.
type Vetoes map[string]bool

// Hides reports whether a finding is to be left out. Rejecting its item drops it too, until it is restored.
func (v Vetoes) Hides(id string, isItemRejected bool) bool {
	if dropped, isDecided := v[id]; isDecided {
		return dropped
	}
	return isItemRejected
}

// FindingID returns the id of a finding that is no lesson, from the names that tell it apart.
func FindingID(names ...string) string { return records.ID(names...)[:8] }

// Place returns the project that sessions know by a name. Its Root is the checkout on this machine in which one ran
// last, or "" if there is none.
func (in *Input) Place(name string) project.Project {
	place := project.Project{Name: name}
	if in.Activity == nil {
		return place
	}
	for _, s := range slices.Backward(in.Activity.Sessions) {
		if s.Project != name {
			continue
		}
		if s.Machine == in.Hub.Machine.Name && files.IsDir(s.Place.Root) {
			return s.Place
		}
		if place.Key == "" {
			place = s.Place
			place.Root = ""
		}
	}
	return place
}
