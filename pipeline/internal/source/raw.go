package source

import (
	"cmp"
	"context"
	"time"

	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

// rawFile is a transcript or a stored trace, and what came of reading it.
type rawFile struct {
	transcript.File
	cursor transcript.Cursor
	parts  []*part
	newest time.Time // of its last event
	err    error
}

// part is what one file tells of one session. A trace holds parts of many sessions.
type part struct {
	transcript.Session        // a trace gives only the ID, Start and PlanMode
	firstPrompt        prompt // of a transcript
	project            string // that a trace recorded
	events             []event
	requests           []request
	expenses           []*Expense
	skillsRead         []string
}

// event is a call, a hook's run or a prompt. A history has hundreds of thousands, so what few have is in the note.
type event struct {
	key        transcript.Key // equal for its copies in forks and in other versions of the file
	unanswered bool           // the file has no result for the call
	step       *Step
	hook       *HookRun
	note       *note
}

// note is what a prompt says, or what else there is to know of a call.
type note struct {
	time     time.Time // of a prompt
	source   records.Position
	skill    string // that a prompt loaded
	cleared  bool   // the prompt was /clear
	keywords []keyword

	// namesItem says that item is the active work item from here on. It may be "", for none.
	namesItem bool
	item      string
	// legacy marks a call traced by the shell hooks that came before hubsync, which knew no work items.
	legacy bool
}

func (e event) at() (time.Time, records.Position) {
	switch {
	case e.step != nil:
		return e.step.Time, e.step.Source
	case e.hook != nil:
		return e.hook.Time, e.hook.Source
	}
	return e.note.time, e.note.source
}

// clockSlack allows for file systems that keep times in the local zone.
const clockSlack = 24 * time.Hour

func (l *loader) readRaw(ctx context.Context, listed transcript.File) *rawFile {
	file := &rawFile{File: listed}
	// If HUBSYNC_NOW puts the window into the future, the times of files say nothing about it.
	cutoff := l.window.Start.Add(-clockSlack)
	if written := time.Unix(0, file.ModTime).UTC(); written.Before(cutoff) && cutoff.Before(time.Now()) {
		file.newest = written
		return file
	}
	if file.Agent == nil {
		file.err = file.readTrace(ctx)
	} else {
		file.err = file.readTranscript(ctx, l)
	}
	// A file with any event in the window is used whole, so that a long session keeps its beginning.
	if !file.newest.After(l.window.Start) {
		file.parts = nil
	}
	return file
}

func (f *rawFile) partOf(session string) *part {
	for i := len(f.parts) - 1; i >= 0; i-- {
		if f.parts[i].ID == session {
			return f.parts[i]
		}
	}
	f.parts = append(f.parts, &part{Session: transcript.Session{ID: session}})
	return f.parts[len(f.parts)-1]
}

// addParts hands the file's parts to their sessions.
func (l *loader) addParts(file *rawFile) {
	for _, p := range file.parts {
		input := l.inputOf(p.ID)
		input.machine = cmp.Or(input.machine, file.Machine)
		if file.Agent == nil {
			input.traces = append(input.traces, p)
		} else {
			input.transcripts = append(input.transcripts, p)
		}
	}
	file.parts = nil
}

// count adds a file to the log's figures and its list of damage. A private session's damage is reported without
// its name or lines, and a forgotten or excluded session's not at all.
func (l *loader) count(file *rawFile) {
	name, problems := shownName(file.File), file.cursor.Problems("")
	if file.err != nil {
		problems = append(problems, transcript.Unreadable("", file.err))
	}
	switch session, known := l.sessionIn(file); {
	case known && !l.gate.Allows(session, project.ToUser):
		return
	case l.personal:
		name = file.Path
	case known && len(problems) > 0 && !l.gate.Allows(session, project.ToGit):
		name, problems = "a private session on "+file.Machine, problems[:1]
		problems[0].Line = 0
	}
	for _, problem := range problems {
		problem.File = name
		l.log.Damage = append(l.log.Damage, problem)
	}
	l.log.Raw.join(Source{Files: 1, Records: file.cursor.Records, Damaged: file.cursor.Damaged})
	if !file.newest.IsZero() && !file.newest.After(l.Now) {
		l.log.Raw.Newest = Later(l.log.Raw.Newest, file.newest)
		l.saw(file.Machine, file.newest)
	}
}
