package record

import (
	"slices"
	"strings"

	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
)

// These keep a turn's record small. The transcript has every call.
const (
	maxNames = 40
	maxSteps = 40
	// A turn with maxSteps still has room for maxLoops runs of loopLength equal calls.
	maxLoops   = 10
	loopLength = 5

	maxCommitted   = 100
	maxTaggedBytes = 256 << 10
)

// count adds a call to the turn.
func (r *recorder) count(event Event, step records.Step, scripts []string) {
	turn, wrk := &r.turn, r.activeWRK()
	turn.ToolCalls++
	addStep(turn, step, event.Subagent)
	if r.isLastCallAgain(event) {
		turn.Steps[len(turn.Steps)-1].Again++
	}
	for _, script := range scripts {
		turn.Scripts = added(turn, turn.Scripts, r.published(script))
	}
	switch {
	case toolcall.IsFailure(step.Failed):
		turn.Failures++
	case step.Failed != "": // it was stopped, and did nothing
	case event.Call.Op == toolcall.Edit:
		turn.Edited = added(turn, turn.Edited, step.File)
	case step.Tool == "EnterPlanMode", step.Tool == "ExitPlanMode":
		turn.PlanMode = true
	default:
		turn.Skills = added(turn, turn.Skills, step.Skill)
	}

	switch {
	case wrk == "" || slices.Contains(r.memory.Committed, wrk):
	case step.Kind == records.KindCommit && step.Failed == "":
		r.memory.Committed = latest(append(r.memory.Committed, wrk), maxCommitted)
		turn.Committed = added(turn, turn.Committed, wrk)
	case turn.BeforeCommit == nil:
		turn.BeforeCommit = map[string]int{wrk: 1}
	default:
		turn.BeforeCommit[wrk]++
	}
}

func addStep(turn *records.Turn, step records.Step, agent string) {
	last := len(turn.Steps) - 1
	if last >= 0 && turn.Steps[last].Step == step && turn.Steps[last].Agent == agent {
		turn.Steps[last].Times = max(turn.Steps[last].Times, 1) + 1
		return
	}
	if last >= maxSteps && (turn.Steps[last].Times < loopLength || last >= maxSteps+maxLoops) {
		// The turn is full, so the new step takes the place of the last.
		turn.Steps = turn.Steps[:last]
		turn.Partial = true
	}
	turn.Steps = append(turn.Steps, records.Repeat{Step: step, Agent: agent})
}

// added returns one of the turn's lists with name in it, if there is room.
func added(turn *records.Turn, names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	if len(names) >= maxNames {
		turn.Partial = true
		return names
	}
	return append(names, name)
}

// tag notes the configured keywords that content mentions. Only the keyword is kept.
func (r *recorder) tag(content string) {
	turn, config := &r.turn, r.hub.Config.Hooks
	content = toolcall.Folded(content[:min(len(content), maxTaggedBytes)])
	mentioned := func(tags, keywords []string) []string {
		for _, keyword := range keywords {
			if strings.Contains(content, toolcall.Folded(keyword)) {
				tags = added(turn, tags, keyword)
			}
		}
		return tags
	}
	turn.Audit = mentioned(turn.Audit, config.AuditKeywords)
	turn.Provenance = mentioned(turn.Provenance, config.ProvenanceKeywords)
}
