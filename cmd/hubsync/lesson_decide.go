package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/hooks"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/lesson"
)

// The commands with which the user decides what sessions are told.

func newLessonAddCommand(app *app) *cobra.Command {
	var draft lesson.Draft
	cmd := &cobra.Command{
		Use:   "add TEXT",
		Short: "Write a lesson for this project's sessions, and perhaps forbid a command",
		Long: `Write a lesson that every session and subagent of this project is told, on all your machines.

With --forbid, a shell call in which any command begins with those words is refused, with the
lesson as the reason. That is a guard rail and no sandbox: it cannot see into scripts or aliases.`,
		Example: `  hubsync lesson add 'The staging database is read-only.'
  hubsync lesson add 'Use pnpm install.' --forbid 'npm install' --everywhere`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if draft.Text = args[0]; cmd.Flags().Changed("forbid") && draft.Forbid == "" {
				return usageError{errors.New("--forbid needs the first words of a command")}
			}
			checked, err := draft.Check()
			if err != nil {
				return usageError{err}
			}
			return app.addLesson(cmd.Context(), checked)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&draft.Forbid, "forbid", "", "refuse every `COMMAND` that begins with these words")
	flags.BoolVar(&draft.Everywhere, "everywhere", false, "tell it in every project")
	flags.BoolVar(&draft.ThisMachine, "this-machine", false, "keep it on this machine")
	return cmd
}

// writtenLesson is the result of `lesson add` and `lesson edit`.
type writtenLesson struct {
	lesson.Entry
	WouldHaveStopped *int   `json:"would_have_stopped,omitempty"`
	Stays            string `json:"stays,omitempty"` // why it reaches no other machine
}

func (a *app) addLesson(ctx context.Context, draft lesson.Draft) error {
	book, err := a.openLessons(ctx)
	if err != nil {
		return err
	}
	added, err := book.Add(ctx, book.here, draft)
	if err != nil {
		return err
	}
	result := writtenLesson{Entry: added}
	if added.Forbid != "" {
		count, err := book.WouldHaveStopped(ctx, added)
		if err != nil {
			return err
		}
		result.WouldHaveStopped = &count
		defer a.warn(hooks.Unguarded(book.env, filepath.FromSlash(book.here.Root))...)
	}
	return a.printWritten(ctx, book, "added", result)
}

func (a *app) printWritten(ctx context.Context, book lessonBook, verb string, w writtenLesson) error {
	entries, err := a.listLessons(book, w.Project != "" && w.Project != book.here.Name)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(entries, func(e lesson.Entry) bool { return e.ID == w.ID }); at >= 0 {
		w.Entry = entries[at]
	}
	w.Stays = book.WhyStays(w.Entry)
	a.shareLessons(ctx, book.hub)
	return a.print(w, func(s screen) {
		s.labelled(toneGood, verb, "%s in %s: %s", w.ID, cmp.Or(w.Project, "every project"), w.Text)
		if w.WouldHaveStopped != nil {
			s.line("`%s` is refused from now on. That would have stopped %s on this machine.",
				w.Forbid, text.Count(*w.WouldHaveStopped, "past call"))
		}
		switch {
		case w.Dropped:
			s.line("It is dropped. To have it told, run `hubsync lesson restore %s`.", w.ID)
		case w.Applied != "":
			s.line("It is not told, since %s has it already.", w.Applied)
		case !w.Brief:
			s.line("It is not told, since the brief is full. Drop or apply another written lesson.")
		}
		if w.Stays != "" {
			s.line("It stays on this machine, since %s.", w.Stays)
		}
	})
}

// sharePatience is how long a decision waits for the hub. It holds here already, and the next push takes it along.
const sharePatience = 10 * time.Second

func (a *app) shareLessons(ctx context.Context, h *hub.Hub) {
	if h == nil {
		return
	}
	// A slow remote must not be recorded as a failed sync, so this cancels rather than sets a deadline.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(sharePatience, cancel).Stop()
	a.warn(hint.NoticesOf(fleet.ShareLessons(ctx, h))...)
}

// lessonsNamed opens the book, and returns the lessons that have some ids, and the ids that none has.
func (a *app) lessonsNamed(
	ctx context.Context, ids []string,
) (book lessonBook, named []lesson.Entry, unknown []string, err error) {
	if book, err = a.openLessons(ctx); err != nil {
		return book, nil, nil, err
	}
	entries, err := a.listLessons(book, true)
	for _, id := range ids {
		id = strings.ToLower(strings.TrimSpace(id))
		if at := slices.IndexFunc(entries, func(e lesson.Entry) bool { return e.ID == id }); at >= 0 {
			named = append(named, entries[at])
		} else {
			unknown = append(unknown, id)
		}
	}
	return book, named, unknown, err
}

func noSuchLesson(unknown []string) error {
	if len(unknown) == 0 {
		return nil
	}
	return hint.With(fmt.Errorf("there is no lesson %q", unknown[0]),
		"take an id from `hubsync lesson list --all-projects` or `hubsync insights`; nothing was changed")
}

func newLessonEditCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "edit ID TEXT",
		Short:   "Put a lesson in your own words",
		Example: "  hubsync lesson edit 3f9a01c2 'Run the tests with make check.'",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			draft, err := lesson.Draft{Text: args[1]}.Check()
			if err != nil {
				return usageError{err}
			}
			book, named, unknown, err := app.lessonsNamed(cmd.Context(), args[:1])
			if err = cmp.Or(err, noSuchLesson(unknown)); err != nil {
				return err
			}
			edited, err := book.Edit(cmd.Context(), named[0], draft.Text)
			if err != nil {
				return err
			}
			return app.printWritten(cmd.Context(), book, "edited", writtenLesson{Entry: edited})
		},
	}
}

func newLessonDropCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "drop ID...",
		Short:   "Stop telling a lesson, or showing a finding of insights",
		Example: "  hubsync lesson drop 3f9a01c2",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, ids []string) error { return app.dropLessons(cmd.Context(), ids) },
	}
}

func (a *app) dropLessons(ctx context.Context, ids []string) error {
	book, named, unknown, err := a.lessonsNamed(ctx, ids)
	if err != nil {
		return err
	}
	dropped, _ := book.Dropped() // lessonsNamed has reported any error
	unknown = slices.DeleteFunc(unknown, func(id string) bool { return dropped[id] })
	findings, unknown, err := book.findingsNamed(ctx, unknown)
	if err = cmp.Or(err, noSuchLesson(unknown)); err != nil {
		return err
	}
	for _, f := range findings {
		if err := book.dropFinding(ctx, f); err != nil {
			return err
		}
	}
	for _, e := range named {
		if err := book.Veto(ctx, e, true); err != nil {
			return err
		}
	}
	return a.printVetoes(ctx, book, "dropped", ids, named)
}

func newLessonRestoreCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore ID...",
		Short:   "Take back a drop",
		Example: "  hubsync lesson restore 3f9a01c2",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, ids []string) error { return app.restoreLessons(cmd.Context(), ids) },
	}
}

func (a *app) restoreLessons(ctx context.Context, ids []string) error {
	book, named, others, err := a.lessonsNamed(ctx, ids)
	if err != nil {
		return err
	}
	dropped, _ := book.Dropped() // lessonsNamed has reported any error
	unknown := slices.DeleteFunc(slices.Clone(others), func(id string) bool { return dropped[id] })
	if err := noSuchLesson(unknown); err != nil {
		return err
	}
	for _, e := range named {
		err = errors.Join(err, book.Veto(ctx, e, false))
	}
	for _, id := range others {
		err = errors.Join(err, book.Restore(ctx, id))
	}
	if err != nil {
		return err
	}
	return a.printVetoes(ctx, book, "restored", ids, named)
}

// printVetoes has the text of those ids that are lessons.
func (a *app) printVetoes(ctx context.Context, book lessonBook, verb string, ids []string, named []lesson.Entry) error {
	a.shareLessons(ctx, book.hub)
	return a.print(map[string][]string{verb: ids}, func(s screen) {
		for _, id := range ids {
			if at := slices.IndexFunc(named, func(e lesson.Entry) bool { return strings.EqualFold(e.ID, id) }); at >= 0 {
				id += ": " + named[at].Text
			}
			s.labelled(toneGood, verb, "%s", id)
		}
	})
}

func newLessonApplyCommand(app *app) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "apply ID...",
		Short: "Write a lesson into the project's instruction file, and stop telling it there",
		Long: `Write a lesson into the instruction file that the project uses, such as AGENTS.md or CLAUDE.md.
hubsync stops telling it wherever that file has it. Commit the file, and your team has the lesson too.`,
		Example: `  hubsync lesson apply 3f9a01c2
  hubsync lesson apply 3f9a01c2 --file .claude/rules/testing.md`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) (err error) {
			if file != "" {
				if file, err = filepath.Abs(app.typedPath(file)); err != nil {
					return err
				}
			}
			return app.applyLessons(cmd.Context(), ids, file)
		},
	}
	cmd.Flags().StringVar(&file, "file", "", "write into `FILE` instead")
	return cmd
}

func (a *app) applyLessons(ctx context.Context, ids []string, file string) error {
	book, named, unknown, err := a.lessonsNamed(ctx, ids)
	if err != nil {
		return err
	}
	findings, unknown, err := book.findingsNamed(ctx, unknown)
	if err = cmp.Or(err, noSuchLesson(unknown)); err != nil {
		return err
	}
	for _, f := range findings {
		if f.Lesson == nil {
			return hint.With(fmt.Errorf("the finding %s has no lesson to write down", f.ID),
				"follow its fix, or end it with `hubsync lesson drop %s`; nothing was changed", f.ID)
		}
		if f.Place.Key == book.here.Key {
			f.Place = book.here
		}
		named = append(named, lesson.EntryOf(*f.Lesson, f.Place))
	}
	var result struct {
		Applied []lesson.Application `json:"applied"`
	}
	for _, e := range named {
		done, err := book.Apply(ctx, e, book.here, file)
		if err != nil {
			return err
		}
		result.Applied = append(result.Applied, done)
	}
	a.shareLessons(ctx, book.hub)
	return a.print(result, func(s screen) {
		for i, done := range result.Applied {
			if !done.Written {
				s.line("%s has %s already.", done.File, done.ID)
				continue
			}
			s.labelled(toneGood, "applied", "%s to %s: %s", done.ID, done.File, named[i].Text)
			if named[i].ThisMachine {
				s.line("It is about this machine. Before you commit it, see that it is true of others.")
			}
		}
	})
}
