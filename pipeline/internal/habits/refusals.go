package habits

import (
	"fmt"

	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/cure"
	"hubsync/pipeline/internal/rule"
)

// refusalFinding describes a command that the user keeps refusing.
func (a *activity) refusalFinding(found cure.Found, instructions *instructions) rule.Finding {
	t, command := tallyOfFailures(found.Failures), toolcall.Code(found.Refused)
	f := a.finding(t, found.Subject,
		fmt.Sprintf("You refused %s in %d of its %d calls, %s", command, t.Count, found.Chances, t.InSessions()))
	f.Rule = found.Rule
	f.Fix = "Tell sessions in the project's instructions not to run " + command + " unless you ask."
	if line := instructions.causing(found.Lesson); line != "" {
		f.Fix = line + " tells sessions to run " + command + ": say there when you want it run."
	}
	f.Item = proposal("Sessions keep asking to run "+found.Refused, found.Sessions, "Sessions run it only when asked.")
	return f
}
