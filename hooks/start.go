package hooks

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"hubsync/hooks/internal/record"
	"hubsync/hooks/profile"
	"hubsync/hooks/tutorials"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/retention"
	"hubsync/internal/session/transcript"
)

const maxWarningSize = 160

func (c *call) startSession(ctx context.Context) {
	if !c.isNewToUser() {
		return
	}
	record.PruneSessions(c.Env)
	var warnings []string
	if c.isShared {
		warnings = c.fleetWarnings()
		c.try(func() error { return c.followNotes(ctx) })
	}
	// A private session pulls too, for the lessons that the user wrote on other machines.
	c.startSync(true)

	if c.project.IsHub() {
		c.try(func() error { return tutorials.ForgetPublishedFlags(ctx, c.hub) })
		for _, problem := range tutorials.Check(c.hub) {
			warnings = append(warnings, problem.Message)
		}
		if c.missesTutorials() {
			warnings = append(warnings, "the hook is not registered for every tool that has a tutorial or tip")
		}
	}
	for _, problem := range c.problems {
		warnings = append(warnings, problem.Error())
	}
	c.warn(warnings...)
	if c.hasProfile() {
		c.try(func() error {
			news, err := profile.News(c.hub)
			c.show(news)
			return err
		})
	}
}

// hasProfile reports whether the owner's profile follows the hub. It belongs to no project, so any session counts.
func (c *call) hasProfile() bool { return c.hub != nil && profile.IsOn(c.hub) }

func (c *call) endSession(ctx context.Context) {
	if c.isShared {
		// The project may have been listed while the session ran.
		c.try(func() error { return c.followNotes(ctx) })
	}
	if c.isShared || c.hasProfile() {
		c.startSync(false)
	} else {
		c.startFinishing()
	}
}

// isNewToUser reports whether a session starts. Compaction sends that event too, and only the model notices it.
func (c *call) isNewToUser() bool {
	return c.event.Name == transcript.SessionStart && c.event.Source != "compact"
}

func (c *call) fleetWarnings() (warnings []string) {
	for _, waiting := range c.hub.Waiting {
		warnings = append(warnings, waiting.Message)
	}
	if c.configErr != nil {
		warnings = append(warnings, "nothing syncs while the config is broken: "+c.configErr.Error())
	}
	if expiring := retention.AtSessionStart(c.hub); expiring != nil {
		warnings = append(warnings, expiring.Message, expiring.Next)
	}
	status, err := state.ReadSyncStatus(c.hub)
	if err != nil {
		c.problems = append(c.problems, err)
	}
	// No session moves the checkout, so it is no trouble that the checkout is behind.
	status.Blocked = nil
	if failure, err := os.ReadFile(failureFile(c.Env)); err == nil {
		warnings = append(warnings, string(failure))
	}
	newest := state.Fetched(c.hub)
	nightly := slices.Concat(state.OverdueNightly(c.hub, newest), state.FutureReports(c.hub.Now(), newest))
	for _, problem := range append(status.Problems(), nightly...) {
		warnings = append(warnings, problem.Message)
	}
	return warnings
}

// warnOfLostHub speaks up in a session that may be a listed project's, since no project is recorded any more.
func (c *call) warnOfLostHub() {
	if c.lostHub != nil && c.isNewToUser() {
		c.warn("no project's sessions are recorded: " + c.lostHub.Error())
	}
}

// warn shows the user what is wrong.
func (c *call) warn(warnings ...string) {
	for i, warning := range warnings {
		warnings[i] = text.Cut(text.Line(withoutHome(c.Env, c.hub, warning)), maxWarningSize)
	}
	if len(warnings) > 0 {
		c.show(strings.Join(warnings, "; ") + ". Run `hubsync doctor`.")
	}
}

// show adds a sentence, if there is one, to the one line that the user sees and the model does not.
func (c *call) show(sentence string) {
	if sentence != "" {
		c.reply.Message = cmp.Or(c.reply.Message, "hubsync:") + " " + strings.TrimPrefix(sentence, "hubsync: ")
	}
}
