package hooks

import (
	"context"

	"hubsync/hooks/internal/lessons"
	"hubsync/internal/hub"
)

// Lesson is an offer, a tip or a deep-dive, and whether its flag is set.
type Lesson = lessons.Entry

// Lessons returns every lesson and tip of the hub.
func Lessons(h *hub.Hub) ([]Lesson, error) { return lessons.List(h) }

// TakeLesson gives teach the lesson's file, whole and unmodified, and then sets its flag.
func TakeLesson(ctx context.Context, h *hub.Hub, flag string, teach func(Lesson, []byte) error) error {
	return lessons.Take(ctx, h, flag, teach)
}

// MarkLesson sets or clears a lesson's flag.
func MarkLesson(ctx context.Context, h *hub.Hub, flag string, done bool) (Lesson, error) {
	return lessons.Mark(ctx, h, flag, done)
}
