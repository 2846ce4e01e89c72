package friction

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hint"
	"hubsync/internal/memory"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// keepLessons publishes the window's lessons, and those of earlier nights that still apply.
func keepLessons(ctx context.Context, in *phase.Input) (note string, err error) {
	l, h := learnedOf(ctx, in), historyOf(ctx, in)
	isNew := errors.Is(l.keptErr, fs.ErrNotExist)
	if l.keptErr != nil && !isNew {
		in.Warn(hint.NoticeOf(l.keptErr))
		return "", nil
	}
	lessons := l.lessons()
	for _, old := range l.kept {
		if !slices.ContainsFunc(lessons, func(fresh memory.Lesson) bool { return isOne(fresh, old) }) {
			lessons = append(lessons, old)
		}
	}
	var published []memory.Lesson
	for _, lesson := range lessons {
		r := h.recordOf(lesson, h.window)
		lesson = renewed(lesson, r)
		item, _ := in.ItemFor(phase.Finding{Rule: lesson.Rule, Project: lesson.Projects[0], Subject: lesson.Subject}.Key())
		if lesson.Expires.After(in.Now) && !r.isOver(lesson) && !item.Rejected() && !holdsSecret(in, lesson) {
			published = append(published, lesson)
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

// renewed lets a lesson live on while sessions have the chance to need it. That they heed it is no reason to drop it.
func renewed(l memory.Lesson, r record) memory.Lesson {
	l.LastSeen = source.Later(l.LastSeen, r.lastHit).UTC().Truncate(time.Second)
	l.Local = l.Local || r.isLocal(l)
	// Whole days keep the file from changing with every session.
	expires := source.Later(l.LastSeen, r.lastChance).UTC().Truncate(phase.Day).Add((windowDays + 1) * phase.Day)
	if limit := l.LastSeen.Add(untracedDays * phase.Day); len(l.Uses) == 0 && expires.After(limit) {
		expires = limit
	}
	l.Expires = source.Later(l.Expires, expires)
	return l
}

// holdsSecret is true if redaction would change a name. Such a lesson could teach nothing.
func holdsSecret(in *phase.Input, l memory.Lesson) bool {
	return slices.ContainsFunc(l.Names(), func(name string) bool { return in.Clean(name) != name })
}
