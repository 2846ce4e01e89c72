package lesson

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
)

// This file is what the user does to lessons: add, edit, drop and restore.

// maxTextBytes is a paragraph. Every session and subagent pays for it in context.
const maxTextBytes = 2000

// Draft is a lesson that the user writes.
type Draft struct {
	Text        string
	Forbid      string // the first words of the command to refuse, if any
	Everywhere  bool   // it holds in all projects
	ThisMachine bool
}

// Check returns the draft with its white space evened out, or says what is wrong with it.
func (d Draft) Check() (Draft, error) {
	d.Text = oneLine(d.Text)
	if d.Forbid != "" {
		if err := checkForbid(oneLine(d.Forbid)); err != nil {
			return d, err
		}
	}
	d.Forbid = oneLine(d.Forbid)
	return d, checkText(d.Text)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func checkText(words string) error {
	switch {
	case words == "":
		return hint.With(errors.New("the lesson has no text"), "say in a sentence what sessions should know")
	case len(words) > maxTextBytes:
		return hint.With(fmt.Errorf("the lesson has %d bytes, and the limit is %d", len(words), maxTextBytes),
			"shorten it, or put it in the project's instruction file")
	case !utf8.ValidString(words) || text.Line(words) != words:
		return hint.With(errors.New("the lesson holds control characters, or is not UTF-8"), "write it as plain text")
	}
	return nil
}

func (a area) decision(act action, id string) decision {
	return decision{Action: act, Lesson: id, Project: a.name, Scope: a.scope, Root: a.root}
}

// Add keeps a checked draft for a project. A lesson that is there already is not added twice, but is restored.
func (b *Book) Add(ctx context.Context, p project.Project, draft Draft) (Entry, error) {
	a := areaOf(p)
	if draft.Everywhere {
		a = area{}
	}
	d := a.decision(actionWrite, records.NewID()[:8])
	d.Text, d.Forbid, d.Stays = draft.Text, draft.Forbid, draft.ThisMachine
	decisions := []decision{d}
	verdicts, _ := b.verdicts() // the command has reported what cannot be read
	for _, v := range inOrderOfWriting(verdicts) {
		if w := v.written; w.Scope == d.Scope && w.Text == d.Text && w.Forbid == d.Forbid && w.Stays == d.Stays {
			d, decisions = w, nil
			if v.isDropped() {
				decisions = []decision{b.about(v.entry(a), actionRestore)}
			}
			break
		}
	}
	return (&verdict{written: d}).entry(a), b.decide(ctx, decisions...)
}

// about returns a decision that travels no farther than its lesson.
func (b *Book) about(e Entry, act action) decision {
	d := e.in.decision(act, e.ID)
	d.Stays = e.ThisMachine
	if e.Origin == OriginLearned && e.in.scope == "" && act != actionWrite {
		// Another machine may learn the same fact. Its id may go there if a listed project has shown it.
		d.Stays = !slices.ContainsFunc(e.learned.Projects, func(scope string) bool { return b.sharedAs(scope) != "" }) ||
			e.learned.Private
	}
	return d
}

// Edit gives a lesson the checked text. A learned one becomes a written one, and is then told until it is dropped.
func (b *Book) Edit(ctx context.Context, e Entry, words string) (Entry, error) {
	d := b.about(e, actionWrite)
	d.Text, d.Forbid = words, e.Forbid
	e.Text, e.Origin = words, OriginWritten
	return e, b.decide(ctx, d)
}

// Veto drops a lesson, or restores it.
func (b *Book) Veto(ctx context.Context, e Entry, drop bool) error {
	if drop {
		return b.decide(ctx, b.about(e, actionDrop))
	}
	decisions := []decision{b.about(e, actionRestore)}
	verdicts, _ := b.verdicts() // the command has reported what cannot be read
	for _, id := range e.otherIDs() {
		if verdicts[id].isDropped() {
			decisions = append(decisions, b.restoring(id))
		}
	}
	return b.decide(ctx, decisions...)
}

// Drop is Veto for any id of a project's, such as that of a finding. It reaches the owner's other machines only
// if the project is listed.
func (b *Book) Drop(ctx context.Context, id string, p project.Project) error {
	return b.dropIn(ctx, id, areaOf(p))
}

func (b *Book) dropIn(ctx context.Context, id string, a area) error {
	if !lessonID().MatchString(id) {
		return fmt.Errorf("%q is not the id of a lesson or a finding", id)
	}
	return b.decide(ctx, a.decision(actionDrop, id))
}

// Restore takes back the Drop of an id. It does nothing if the id is not dropped.
func (b *Book) Restore(ctx context.Context, id string) error {
	if verdicts, _ := b.verdicts(); !verdicts[id].isDropped() {
		return nil
	}
	return b.decide(ctx, b.restoring(id))
}

func (b *Book) restoring(id string) decision {
	d := b.decided[id].veto
	d.Action = actionRestore
	return d
}
