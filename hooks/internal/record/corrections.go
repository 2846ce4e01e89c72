package record

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
)

const (
	// windowSeconds is how long after an edit another one counts as correcting it.
	windowSeconds = 600
	maxEdits      = 32
)

// The error classes of a user's correction, beside toolcall.Rejected.
const (
	classObjection = "objection"
	classRevert    = "revert"
	classModified  = "modified"
)

// lastEdit is the latest change to a file.
type lastEdit struct {
	File     string `json:"file"`
	Tool     string `json:"tool"`
	Unix     int64  `json:"at"`
	Chain    string `json:"chain,omitempty"`
	Position int    `json:"position,omitempty"`
	Blamed   bool   `json:"blamed,omitempty"` // a correction already explains the next edit
}

// failure is a failed test or lint run.
type failure struct {
	Type  records.CorrectionType `json:"type"`
	Class string                 `json:"class"`
	Unix  int64                  `json:"at"`
}

func (r *recorder) correctFromCall(event Event, step records.Step) {
	switch isEdit := event.Call.Op == toolcall.Edit && step.File != ""; {
	case isEdit && step.Failed == "":
		r.edited(step, event.UserModified)
	case isEdit && step.Failed == toolcall.Rejected:
		r.blame(r.editOf(step), records.UserCorrection, step.Failed)
	case !toolcall.IsFailure(step.Failed):
	case isEdit:
		r.blame(r.editOf(step), records.FailedEdit, step.Failed)
	case step.Kind == records.KindTest:
		r.checkFailed(event, records.Test, step.Failed)
	case step.Kind == records.KindLint:
		r.checkFailed(event, records.Lint, step.Failed)
	}
}

func (r *recorder) edited(step records.Step, userModified bool) {
	memory := r.memory
	memory.EditCount++
	edit := r.editOf(step)
	switch failure := memory.Unblamed; {
	case userModified:
		r.correct(edit, records.UserCorrection, classModified)
	case failure != nil && r.isRecent(failure.Unix):
		r.correct(edit, failure.Type, failure.Class)
	case r.isRecent(edit.Unix) && !edit.Blamed:
		r.correct(edit, records.ReEdit, "")
	}
	edit.Unix = r.now.Unix()
	edit.Blamed = false
	memory.Checked, memory.Unblamed = nil, nil
}

// editOf moves the step's file to the end of the session's edits, and returns its entry.
func (r *recorder) editOf(step records.Step) *lastEdit {
	edits, edit := r.memory.Edits, lastEdit{File: step.File}
	if i := slices.IndexFunc(edits, func(e lastEdit) bool { return e.File == step.File }); i >= 0 {
		edit = edits[i]
		edits = slices.Delete(edits, i, i+1)
	}
	edit.Tool = step.Tool
	r.memory.Edits = latest(append(edits, edit), maxEdits)
	return &r.memory.Edits[len(r.memory.Edits)-1]
}

// checkFailed records a failed test or lint run once, however often it is run again without an edit.
func (r *recorder) checkFailed(event Event, check records.CorrectionType, class string) {
	if slices.Contains(r.memory.Checked, check) {
		return
	}
	r.memory.Checked = append(r.memory.Checked, check)
	if edit := r.suspect(event.Call.Command + "\n" + event.Error); edit != nil {
		r.blame(edit, check, class)
	} else {
		r.memory.Unblamed = &failure{Type: check, Class: class, Unix: r.now.Unix()}
	}
}

// suspect returns the latest recent edit whose file the evidence names, or else the latest of all.
func (r *recorder) suspect(evidence string) (fallback *lastEdit) {
	for i, edit := range slices.Backward(r.memory.Edits) {
		if !r.isRecent(edit.Unix) {
			continue
		}
		if strings.Contains(evidence, path.Base(edit.File)) {
			return &r.memory.Edits[i]
		}
		fallback = cmp.Or(fallback, &r.memory.Edits[i])
	}
	return fallback
}

func (r *recorder) correctFromPrompt(prompt string) {
	if class := objection(prompt); class != "" {
		r.blame(cmp.Or(r.suspect(prompt), &lastEdit{}), records.UserCorrection, class)
	}
}

// blame records a correction that the file's next edit will answer, so that this edit is not counted again.
func (r *recorder) blame(edit *lastEdit, kind records.CorrectionType, class string) {
	r.correct(edit, kind, class)
	edit.Blamed = true
}

func (r *recorder) correct(edit *lastEdit, kind records.CorrectionType, class string) {
	if !r.hub.Config.Hooks.Corrections {
		return
	}
	gap := 0
	if r.isRecent(edit.Unix) {
		gap = int(r.now.Unix() - edit.Unix)
	}
	if edit.Chain == "" || !r.isRecent(edit.Unix) {
		edit.Chain = r.now.Format("20060102_") + r.id("chain")[:8]
		edit.Position = 0
	}
	edit.Position++
	_, basename := path.Split(edit.File)
	var files []string
	if edit.File != "" {
		files = []string{edit.File}
	}
	r.corrections = append(r.corrections, records.Correction{
		Time: records.Time{Time: r.now}, File: edit.File, Basename: basename, Tool: edit.Tool, GapSeconds: gap,
		Type: kind, Extension: cmp.Or(strings.TrimPrefix(path.Ext(basename), "."), "none"),
		ChainID: edit.Chain, ChainPosition: edit.Position, ChainFiles: files, EditSequence: r.memory.EditCount,
		Version: records.Version, ID: r.id("correction"), Machine: r.hub.Machine.Name, Project: r.note.Project.Name,
		SessionID: r.note.SessionID, WRK: r.activeWRK(), ErrorClass: class,
	})
}

func (r *recorder) isRecent(unix int64) bool {
	age := r.now.Unix() - unix
	return 0 <= age && age < windowSeconds
}
