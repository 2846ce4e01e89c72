package friction

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hint"
	"hubsync/internal/memory"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/lesson"
	"hubsync/pipeline/internal/phase"
)

const maxLessons = 200

// keepLessons publishes the window's lessons, and those of earlier nights that still apply.
func keepLessons(ctx context.Context, in *phase.Input) (note string, err error) {
	l := learnedOf(ctx, in)
	isNew := errors.Is(l.keptErr, fs.ErrNotExist)
	if l.keptErr != nil && !isNew {
		in.Warn(hint.NoticeOf(l.keptErr))
		return "", nil
	}
	lessons := l.lessons()
	for _, old := range l.kept {
		if !slices.ContainsFunc(lessons, func(fresh memory.Lesson) bool { return lesson.Same(fresh, old) }) {
			lessons = append(lessons, old)
		}
	}
	var published []memory.Lesson
	for _, each := range lessons {
		renewed, applies := finderOf(ctx, in).Renew(each)
		item, _ := in.ItemFor(phase.Finding{Rule: each.Rule, Project: each.Projects[0], Subject: each.Subject}.Key())
		if applies && !item.Rejected() && !holdsSecret(in, renewed) {
			published = append(published, renewed)
		}
	}
	if isNew && len(published) == 0 {
		return "", nil
	}
	slices.SortFunc(published, byFrequency)
	content, err := memory.EncodeLessons(pie.Top(published, maxLessons))
	if err != nil {
		return "", err
	}
	in.Edits.Write(memory.LessonsFile, content)
	return text.Count(len(published), "lesson") + " for sessions", nil
}

// holdsSecret is true if redaction would change a name. Such a lesson could teach nothing.
func holdsSecret(in *phase.Input, l memory.Lesson) bool {
	return slices.ContainsFunc(l.Names(), func(name string) bool { return in.Clean(name) != name })
}
