package habits

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/lesson"
	"hubsync/pipeline/internal/cure"
	"hubsync/pipeline/internal/rule"
)

const maxLessons = 200

// keepLessons publishes the window's lessons, and those of earlier nights that still apply.
func keepLessons(ctx context.Context, in *rule.Input) (note string, err error) {
	l := learnedOf(ctx, in)
	isNew := errors.Is(l.keptErr, fs.ErrNotExist)
	if l.keptErr != nil && !isNew {
		in.Warn(hint.NoticeOf(l.keptErr))
		return "", nil
	}
	lessons := l.lessons()
	for _, old := range l.kept {
		if !slices.ContainsFunc(lessons, func(fresh lesson.Lesson) bool { return cure.Same(fresh, old) }) {
			lessons = append(lessons, old)
		}
	}
	var published []lesson.Lesson
	for _, each := range lessons {
		renewed, applies := finderOf(ctx, in).Renew(each)
		item, _ := in.ItemFor(rule.Finding{Rule: each.Rule, Project: each.Projects[0], Subject: each.Subject}.Key())
		if applies && !item.Rejected() && !holdsSecret(in, renewed) {
			published = append(published, renewed)
		}
	}
	if isNew && len(published) == 0 {
		return "", nil
	}
	slices.SortFunc(published, byFrequency)
	content, err := lesson.EncodeLessons(pie.Top(published, maxLessons))
	if err != nil {
		return "", err
	}
	in.Edits.Write(lesson.LessonsFile, content)
	return text.Count(len(published), "lesson") + " for sessions", nil
}

// holdsSecret is true if redaction would change a name. Such a lesson could teach nothing.
func holdsSecret(in *rule.Input, l lesson.Lesson) bool {
	return slices.ContainsFunc(l.Names(), func(name string) bool { return in.Clean(name) != name })
}
