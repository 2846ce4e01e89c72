package hooks

import (
	"strings"

	"hubsync/hooks/internal/lessons"
	"hubsync/hooks/internal/session"
	"hubsync/internal/memory"
	"hubsync/internal/syncstatus"
	"hubsync/internal/text"
)

const maxWarningSize = 160

func (c *call) startSession() {
	c.try(func() (err error) {
		c.reply.Context, err = memory.Load(c.hub.WorkingTree())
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
	for _, problem := range append(status.Problems(), syncstatus.OverdueNightly(c.hub)...) {
		warnings = append(warnings, problem.Message)
	}
	return warnings
}
