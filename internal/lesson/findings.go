package lesson

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

// This file lets the findings of `insights` and of the nightly go by the same ids as the book's lessons.

// Scopes returns what stands for each session's project in observations, by the session's id.
func Scopes(projects map[string]project.Project) map[string]string {
	sessions := map[string]source{}
	for id, p := range projects {
		sessions[id] = source{Project: p}
	}
	return scopesOf(sessions)
}

// EntryID returns the id under which the user knows a lesson that was folded from observations with such scopes.
func (l Learned) EntryID() string { return idIn(l.Project, l.ID) }

// EntryOf returns the entry for a finding's lesson that the book lacks, as when it is older or another machine's.
func EntryOf(l Learned, p project.Project) Entry { return learnedEntry(l, areaOf(p)) }

// Released returns the lesson that an earlier release published for a project under a subject, or nil. The verdict
// on that release's item needs it after the failures have left the nightly's window.
func Released(tree fs.FS, projectName, subject string) *Learned {
	var file struct{ Lessons []releasedLesson }
	raw, _ := files.ReadFile(tree, releasedFile, state.MaxFetchedBytes)
	_ = json.Unmarshal(text.Clean(raw), &file) // `lesson list` reports a file that cannot be read
	for _, l := range file.Lessons {
		if l.Subject == subject && slices.Contains(l.Projects, projectName) {
			if folded := Fold(l.observations(projectName), "", time.Time{}); len(folded) > 0 {
				folded[0].Evidence = nil // Its sessions are made up.
				return &folded[0]
			}
		}
	}
	return nil
}

// DropListed is Drop for a project that is known only by its name in the hub, as in a report or a work item.
func (b *Book) DropListed(ctx context.Context, id, name string) error {
	scope, _ := b.scopeNamed(name) // The drop stays on this machine if the project is no longer listed.
	return b.dropIn(ctx, id, area{scope: scope, name: name})
}
