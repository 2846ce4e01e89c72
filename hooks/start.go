package hooks

import (
	"context"
	"slices"
	"strings"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/lessons"
	"hubsync/hooks/internal/session"
	"hubsync/internal/fetched"
	"hubsync/internal/retention"
	"hubsync/internal/syncstatus"
	"hubsync/internal/text"
)

const maxWarningSize = 160

func (c *call) startSession(ctx context.Context) {
	c.try(c.brief)
	// Compaction drops the memory from the context, but is no new session to the user.
	if c.event.Source == "compact" {
		return
	}
	warnings := c.fleetWarnings()
	c.try(func() error { return c.followNotes(ctx) })
	c.startSync(true)
	session.Prune(c.hub)

	if c.project.IsHub() {
		c.try(func() error { return lessons.ForgetPublishedFlags(ctx, c.hub) })
		for _, problem := range lessons.Check(c.hub) {
			warnings = append(warnings, problem.Message)
		}
	}
	for _, problem := range c.problems {
		warnings = append(warnings, problem.Error())
	}
	c.warn(warnings...)
}

func (c *call) fleetWarnings() (warnings []string) {
	if c.configErr != nil {
		warnings = append(warnings, "nothing syncs while the config is broken: "+c.configErr.Error())
	}
	if expiring := retention.AtSessionStart(c.hub); expiring != nil {
		warnings = append(warnings, expiring.Message, expiring.Next)
	}
	status, err := syncstatus.Read(c.hub)
	if err != nil {
		c.problems = append(c.problems, err)
	}
	// That the main checkout is behind matters only to a session that works there and expects it to follow.
	if !c.project.IsHub() || c.hub.InWorktree() || c.hub.Config.Hooks.OutboxOnly {
		status.Blocked = nil
	}
	newest := fetched.FS(c.hub)
	nightly := slices.Concat(syncstatus.OverdueNightly(c.hub, newest), syncstatus.FutureReports(c.hub.Now(), newest))
	for _, problem := range append(status.Problems(), nightly...) {
		warnings = append(warnings, problem.Message)
	}
	return warnings
}

// warnOfLostHub speaks up in a session that may be a listed project's, since no project is recorded any more.
func (c *call) warnOfLostHub() {
	if c.lostHub != nil && c.event.Name == event.SessionStart && c.event.Source != "compact" {
		c.warn("no project's sessions are recorded: " + c.lostHub.Error())
	}
}

// warn shows the user one line.
func (c *call) warn(warnings ...string) {
	for i, warning := range warnings {
		warnings[i] = text.Cut(text.Line(c.withoutHome(warning)), maxWarningSize)
	}
	if len(warnings) > 0 {
		c.reply.Message = "hubsync: " + strings.Join(warnings, "; ") + ". Run `hubsync doctor`."
	}
}
