package hooks

import (
	"fmt"
	"os"
	"strings"
	"time"

	"hubsync/hooks/internal/lessons"
	"hubsync/hooks/internal/session"
	"hubsync/internal/hub"
	"hubsync/internal/memory"
	"hubsync/internal/records"
	"hubsync/internal/syncstatus"
	"hubsync/internal/text"
)

const (
	// nightlyOverdue counts from the start of a report's day, in whatever zone, so one missed night passes and two do not.
	nightlyOverdue = 3 * 24 * time.Hour
	maxWarningSize = 160
)

func (c *call) startSession() {
	c.try(func() (err error) {
		c.reply.Context, err = memory.Load(os.DirFS(c.hub.Root))
		return err
	})
	// Compaction drops the memory from the context, but is no new session to the user.
	if c.event.Source == "compact" {
		return
	}
	warnings := c.fleetWarnings()
	c.startSync(true)
	session.Prune(c.hub)

	for _, problem := range lessons.Check(c.hub) {
		warnings = append(warnings, problem.Message)
	}
	for _, problem := range c.problems {
		warnings = append(warnings, problem.Error())
	}
	for i, warning := range warnings {
		warnings[i] = text.Cut(text.Line(warning), maxWarningSize)
	}
	if len(warnings) > 0 {
		c.reply.Message = "hubsync: " + strings.Join(warnings, "; ") + ". Run `hubsync doctor`."
	}
}

func (c *call) fleetWarnings() (warnings []string) {
	if c.configErr != nil {
		warnings = append(warnings, "nothing syncs while the config is broken: "+c.configErr.Error())
	}
	status, err := syncstatus.Read(c.hub)
	if err != nil {
		c.problems = append(c.problems, err)
	}
	if status.Failure != nil {
		warnings = append(warnings, fmt.Sprintf("pushes have been failing since %s: %s", status.FailingSince.Format(time.DateOnly), status.Failure.Message))
	}
	if status.Blocked != nil {
		warnings = append(warnings, "this checkout cannot settle: "+status.Blocked.Message)
	}
	if overdue := overdueNightly(c.hub); overdue != "" {
		warnings = append(warnings, overdue)
	}
	return warnings
}

func overdueNightly(h *hub.Hub) string {
	if reports := records.DatesIn(h.WorkingTree(), ".md", hub.ReportsDir); len(reports) > 0 {
		if newest := reports[len(reports)-1]; h.Now().Sub(newest) > nightlyOverdue {
			return "the nightly has not run since " + newest.Format(time.DateOnly) + ", as far as this checkout knows"
		}
		return ""
	}
	days := records.DatesIn(h.WorkingTree(), ".jsonl", hub.SignalsDir, hub.CorrectionsDir)
	if h.Configured && len(days) > 0 && h.Now().Sub(days[0]) > nightlyOverdue {
		return "the nightly has not run yet on " + h.Config.Primary + ", though records have been waiting for days"
	}
	return ""
}
