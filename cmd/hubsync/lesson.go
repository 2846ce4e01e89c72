package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/hooks/tutorials"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
)

func newLessonCommand(app *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:   "lesson",
		Short: "See, write, correct and stop what sessions are told",
		Example: `  hubsync lesson list
  hubsync lesson add 'Use pnpm here.' --forbid 'npm install'
  hubsync lesson drop 3f9a01c2`,
	},
		newLessonListCommand(app),
		newLessonAddCommand(app),
		newLessonEditCommand(app),
		newLessonDropCommand(app),
		newLessonRestoreCommand(app),
		newLessonApplyCommand(app),
		newLessonTakeCommand(app),
		newLessonMarkCommand(app, "skip", "Never offer a tutorial or show a tip again", true),
		newLessonMarkCommand(app, "reset", "Let a tutorial be offered, or a tip shown, again", false),
	)
}

// lessonBook is what the lesson commands work with. They need no hub.
type lessonBook struct {
	*lesson.Book
	env  hub.Env
	hub  *hub.Hub // nil if there is none
	here project.Project
}

// openLessons first reads what is new in this machine's sessions.
func (a *app) openLessons(ctx context.Context) (book lessonBook, err error) {
	if book.env, err = systemEnv(); err != nil {
		return book, err
	}
	if book.hub, err = a.open(hub.OpenIfAny); err != nil {
		return book, err
	}
	if book.hub != nil && book.hub.Configured {
		// If that config is broken, the checkout's stands.
		_ = state.UseFetchedConfig(book.hub)
	}
	dir, err := filepath.Abs(a.dir)
	if err != nil {
		return book, err
	}
	book.here = project.NewGate(book.env, book.hub).Place(project.Session{Dir: dir})
	book.Book = lesson.Open(book.env, book.hub)
	// The user can still see and decide what was learned before.
	skipped, err := book.CatchUp(ctx)
	a.warn(append(skipped, hint.NoticesOf(err)...)...)
	return book, ctx.Err()
}

// learnFromHistory gives the next session the lessons of the sessions so far, and sends those of listed projects.
// Whatever fails is tried again by the next lesson command or push, so it is only a warning.
func (a *app) learnFromHistory(ctx context.Context, h *hub.Hub) {
	_ = state.UseFetchedConfig(h) // if that config is broken, the checkout's stands
	skipped, err := lesson.Open(h.Env, h).CatchUp(ctx)
	a.warn(append(skipped, hint.NoticesOf(err)...)...)
	a.shareLessons(ctx, h)
}

// listLessons warns of a damaged decision, since all the others still count.
func (a *app) listLessons(book lessonBook, allProjects bool) ([]lesson.Entry, error) {
	list := book.List
	if allProjects {
		list = book.ListAll
	}
	entries, err := list(book.here)
	if _, isSkipped := errors.AsType[lesson.Skipped](err); isSkipped {
		a.warn(hint.NoticeOf(err))
		err = nil
	}
	return entries, err
}

func newLessonListCommand(app *app) *cobra.Command {
	var allProjects bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List what sessions are told, why and where, and then the hub's tutorials",
		Example: `  hubsync lesson list
  hubsync lesson list --all-projects --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			book, err := app.openLessons(cmd.Context())
			if err != nil {
				return err
			}
			entries, err := app.listLessons(book, allProjects)
			if err != nil {
				return err
			}
			list := lessonList{Tutorials: []tutorials.Entry{}, Learned: []lesson.Entry{}, Dropped: []lesson.Entry{}}
			for _, e := range entries {
				if e.Dropped {
					list.Dropped = append(list.Dropped, e)
				} else {
					list.Learned = append(list.Learned, e)
				}
			}
			if book.hub != nil {
				if list.Tutorials, err = tutorials.List(book.hub); err != nil {
					return err
				}
			}
			return app.print(list, func(s screen) { list.show(s, book, allProjects) })
		},
	}
	cmd.Flags().BoolVar(&allProjects, "all-projects", false, "list the lessons of every project")
	return cmd
}

type lessonList struct {
	Tutorials []tutorials.Entry `json:"lessons"`
	Learned   []lesson.Entry    `json:"learned"`
	Dropped   []lesson.Entry    `json:"dropped"`
}

func (l lessonList) show(s screen, book lessonBook, allProjects bool) {
	if len(l.Learned) == 0 && allProjects {
		s.line("There are no lessons yet. Write one with `hubsync lesson add TEXT`.")
	} else if len(l.Learned) == 0 {
		s.line("There are no lessons for %s. Write one with `hubsync lesson add TEXT`, or see --all-projects.",
			book.here.Name)
	}
	entries := slices.Concat(l.Learned, l.Dropped)
	slices.SortStableFunc(entries, func(a, b lesson.Entry) int { return cmp.Compare(a.Project, b.Project) })
	for i, e := range entries {
		if i == 0 || e.Project != entries[i-1].Project {
			s.labelled(toneHeading, strings.Repeat("\n", min(i, 1))+"In "+cmp.Or(e.Project, "every project"), "")
		}
		tones := map[string]tone{"dropped": toneBad, "told": toneGood, "applied": toneGood, "spare": toneWarning}
		grounds := book.Grounds(e)
		if len(e.Evidence) > 0 {
			grounds = slices.Insert(grounds, 1, "last in "+e.Evidence[len(e.Evidence)-1])
		}
		s.labelled(tones[e.Standing()], fmt.Sprintf("  %s  %-7s", e.ID, e.Standing()), " %s", e.Text)
		s.line("%21s%s", "", strings.Join(grounds, "; "))
	}
	showTutorials(s, l.Tutorials)
}
