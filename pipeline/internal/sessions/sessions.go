// Package sessions holds the rules that read what sessions did: how they went, and what they keep doing by hand.
package sessions

import (
	"context"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// Insights adds the four session rules, the week's figures and the day's scores.
func Insights(_ context.Context, in *phase.Input, out *phase.Result) error {
	recent := in.Recent()
	if recent.Bare > 0 {
		out.Notef("%s, %d with tool calls on record", text.Count(len(recent.Sessions)+recent.Bare, "session"),
			len(recent.Sessions))
	} else {
		out.Notef("%s", text.Count(len(recent.Sessions), "session"))
	}
	judge(in, recent, out)
	skillUse(recent, out)
	toolPatterns(recent, out)
	outcomes(recent, out)
	correctionEvents(in, out)
	tags(recent, out)
	dailySummaries(in, out)
	releaseNotes(in, out)
	return nil
}
