package lesson

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// This file is the rules that refuse a command.

const (
	maxForbidBytes = 200
	// refusalFolder has a file for each rule, with one empty line for each call that it has stopped.
	refusalFolder = "refused"
)

func checkForbid(words string) error {
	first, _, _ := strings.Cut(words, " ")
	isPlain := text.Line(words) == words && !strings.ContainsAny(words, "|&;<>()$`'\"")
	if first == "" || first[0] == '-' || strings.ContainsAny(first, "=*") || strings.HasSuffix(words, " *") ||
		!isPlain || len(words) > maxForbidBytes {
		return hint.With(fmt.Errorf("%q is not the first words of one command", text.Cut(words, 60)),
			"name a program and its first arguments, without quotes or patterns, as in --forbid 'npm install'")
	}
	return nil
}

// Forbids returns the lesson that refuses a call.
func (b *Book) Forbids(p project.Project, call toolcall.Call) (_ Entry, found bool) {
	// The session's start has said so if a decision cannot be read.
	verdicts, _ := b.verdicts()
	a := areaOf(b.own(p))
	for _, v := range inOrderOfWriting(verdicts) {
		if v.written.Forbid != "" && !v.isDropped() && v.holdsIn(a) && call.Runs(v.written.Forbid) {
			return v.entry(a), true
		}
	}
	return Entry{}, false
}

// CountRefusal notes that a lesson has stopped a call.
func (b *Book) CountRefusal(e Entry) error {
	if err := b.prepare(refusalFolder); err != nil {
		return err
	}
	return files.AppendLine(b.path(refusalFolder, e.ID), nil, 0o600)
}

func (b *Book) withRefusals(entries []Entry) []Entry {
	for i, e := range entries {
		if info, err := os.Stat(b.path(refusalFolder, e.ID)); err == nil {
			entries[i].Refused = int(info.Size())
		}
	}
	return entries
}

// WouldHaveStopped counts the calls in this machine's past sessions that a lesson forbids.
func (b *Book) WouldHaveStopped(ctx context.Context, e Entry) (int, error) {
	found, err := b.transcripts(ctx)
	if err != nil {
		return 0, err
	}
	gate := project.NewGate(b.hub.Env, b.hub)
	calls, err := process.Map(ctx, found.Files, func(f transcript.File) (keys []transcript.Key) {
		reading, stop := context.WithCancel(ctx)
		defer stop()
		// CatchUp has reported a file that cannot be read.
		_ = f.Read(reading, &transcript.Cursor{}, func(event *transcript.Event) {
			if event.Kind != transcript.KindCall || event.Call.Op != toolcall.Shell {
				return
			}
			s := event.Session
			session := project.Session{ID: s.ID, Dir: cmp.Or(s.Dir, event.Call.Dir), Remote: s.Remote}
			if !gate.Allows(session, project.ToUser) || e.in.scope != "" && scopeOf(gate.Place(session)) != e.in.scope {
				stop()
			} else if event.Call.Runs(e.Forbid) {
				keys = append(keys, event.Key)
			}
		})
		return keys
	})
	// A fork repeats the calls of its parent.
	keys := slices.Concat(calls...)
	slices.Sort(keys)
	return len(slices.Compact(keys)), err
}
