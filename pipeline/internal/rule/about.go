package rule

import (
	"encoding/json"
	"slices"

	"hubsync/internal/hub/project"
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

// StoredLesson returns what an item keeps of its finding's lesson, or "". A verdict needs that after the failures
// have left the window.
func (f Finding) StoredLesson() string {
	if f.Lesson == nil {
		return ""
	}
	stored, _ := json.Marshal(struct { // Names and lists of them always encode.
		Project  string             `json:"project,omitempty"`
		Mistakes []toolcall.Mistake `json:"mistakes"`
		Fix      lesson.Fix         `json:"fix,omitzero"`
		Projects []string           `json:"projects"`
		Machines []string           `json:"machines"`
	}{f.Lesson.Project, f.Lesson.Mistakes, f.Lesson.Fix, f.Lesson.Projects, f.Lesson.Machines})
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

// IsDropped reports whether the user has dropped the finding or lesson with an id.
func (in *Input) IsDropped(id string) bool { return in.Dropped[id] }

// Place returns the project that sessions know by a name.
func (in *Input) Place(name string) project.Project {
	if in.Activity != nil {
		for _, s := range slices.Backward(in.Activity.Sessions) {
			if s.Project == name {
				return s.Place
			}
		}
	}
	return project.Project{Name: name}
}
