package signals

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/session"
	"hubsync/internal/records"
	"hubsync/internal/toolcall"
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

func (r *recorder) correctFromCall(call event.Call, step records.Step) {
	switch isEdit := toolcall.IsEdit(step.Tool) && step.File != ""; {
	case isEdit && step.Failed == "":
		r.edited(step, call.Response.Get("userModified").Bool())
	case isEdit && step.Failed == toolcall.Rejected:
		r.blame(r.editOf(step), records.UserCorrection, step.Failed)
	case !toolcall.IsFailure(step.Failed):
	case isEdit:
		r.blame(r.editOf(step), records.FailedEdit, step.Failed)
	case step.Kind == records.KindTest:
		r.checkFailed(call, records.Test, step.Failed)
	case step.Kind == records.KindLint:
		r.checkFailed(call, records.Lint, step.Failed)
	}
}

func (r *recorder) edited(step records.Step, userModified bool) {
	state := r.state
	state.EditCount++
	edit := r.editOf(step)
	switch failure := state.Unblamed; {
	case userModified:
		r.correct(edit, records.UserCorrection, classModified)
	case failure != nil && r.isRecent(failure.Unix):
		r.correct(edit, failure.Type, failure.Class)
	case r.isRecent(edit.Unix) && !edit.Blamed:
		r.correct(edit, records.ReEdit, "")
	}
	edit.Unix = r.now.Unix()
	edit.Blamed = false
	state.Checked, state.Unblamed = nil, nil
}

// editOf moves the step's file to the end of the session's edits, and returns its entry.
func (r *recorder) editOf(step records.Step) *session.Edit {
	edits, edit := r.state.Edits, session.Edit{File: step.File}
	if i := slices.IndexFunc(edits, func(e session.Edit) bool { return e.File == step.File }); i >= 0 {
		edit = edits[i]
		edits = slices.Delete(edits, i, i+1)
	}
	edit.Tool = step.Tool
	r.state.Edits = latest(append(edits, edit), maxEdits)
	return &r.state.Edits[len(r.state.Edits)-1]
}

// checkFailed records a failed test or lint run once, however often it is run again without an edit.
func (r *recorder) checkFailed(call event.Call, check records.CorrectionType, class string) {
	if slices.Contains(r.state.Checked, check) {
		return
	}
	r.state.Checked = append(r.state.Checked, check)
	if edit := r.suspect(call.Input.Get("command").Str + "\n" + call.Error); edit != nil {
		r.blame(edit, check, class)
	} else {
		r.state.Unblamed = &session.Failure{Type: check, Class: class, Unix: r.now.Unix()}
	}
}

// suspect returns the latest recent edit whose file the evidence names, or else the latest of all.
func (r *recorder) suspect(evidence string) (fallback *session.Edit) {
	for i, edit := range slices.Backward(r.state.Edits) {
		if !r.isRecent(edit.Unix) {
			continue
		}
		if strings.Contains(evidence, path.Base(edit.File)) {
			return &r.state.Edits[i]
		}
		fallback = cmp.Or(fallback, &r.state.Edits[i])
	}
	return fallback
}

func (r *recorder) correctFromPrompt(prompt string) {
	if class := objection(prompt); class != "" {
		r.blame(cmp.Or(r.suspect(prompt), &session.Edit{}), records.UserCorrection, class)
	}
}

// blame records a correction that the file's next edit will answer, so that this edit is not counted again.
func (r *recorder) blame(edit *session.Edit, kind records.CorrectionType, class string) {
	r.correct(edit, kind, class)
	edit.Blamed = true
}

func (r *recorder) correct(edit *session.Edit, kind records.CorrectionType, class string) {
	if !r.hub.Config.Hooks.Corrections {
		return
	}
	gap := 0
	if r.isRecent(edit.Unix) {
		gap = int(r.now.Unix() - edit.Unix)
	}
	if edit.Chain == "" || !r.isRecent(edit.Unix) {
		edit.Chain = r.now.Format("20060102_") + records.NewID()[:8]
		edit.Position = 0
	}
	edit.Position++
	_, basename := path.Split(edit.File)
	var files []string
	if edit.File != "" {
		files = []string{edit.File}
	}
	r.errs = append(r.errs, r.to.Correction(records.Correction{
		Time: records.Time{Time: r.now}, File: edit.File, Basename: basename, Tool: edit.Tool, GapSeconds: gap,
		Type: kind, Extension: cmp.Or(strings.TrimPrefix(path.Ext(basename), "."), "none"),
		ChainID: edit.Chain, ChainPosition: edit.Position, ChainFiles: files, EditSequence: r.state.EditCount,
		SessionID: r.event.SessionID, WRK: r.activeWRK(), ErrorClass: class,
	}))
}

func (r *recorder) isRecent(unix int64) bool {
	age := r.now.Unix() - unix
	return 0 <= age && age < windowSeconds
}
