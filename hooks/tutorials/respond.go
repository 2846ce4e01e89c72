// Package tutorials offers tutorials and shows tips the first time a person does something.
package tutorials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/hooks/internal/record"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// Respond returns the one offer or tip that the event is due, for the model to
// pass on, or "". It may return both a text and an error that did not stop it.
func Respond(ctx context.Context, h *hub.Hub, at files.Place, e transcript.HookEvent) (string, error) {
	config := h.Config.Tutorials
	// What a subagent is told never reaches the user.
	if e.AgentID != "" || len(config.Offers)+len(config.Tips) == 0 {
		return "", nil
	}
	action := actionOf(h, at, e)
	offers := slices.DeleteFunc(slices.Clone(config.Offers), func(o hub.Offer) bool { return !action.fires(o.Trigger) })
	tips := slices.DeleteFunc(slices.Clone(config.Tips), func(t hub.Tip) bool { return !action.fires(t.Trigger) })
	if len(offers)+len(tips) == 0 {
		return "", nil
	}
	flags, err := readFlags(h)
	if err != nil || flags.file.Onboarding {
		return "", err
	}

	var problems []error
	show := func(kind, flag, content string) (string, error) {
		logErr := record.Log(h, record.LogEntry{Event: kind, SessionID: e.SessionID, Flag: flag})
		return content, errors.Join(append(problems, logErr)...)
	}
	for _, offer := range offers {
		if flags.isSet(offer.Flag) {
			continue
		}
		due, err := claimOffer(ctx, h, e.SessionID, offer)
		if due {
			return show("lesson-offered", offer.Flag, offerText(offer.Tutorial, config.FlagsFile))
		}
		problems = append(problems, err)
	}
	for _, tip := range tips {
		if flags.isSet(tip.Flag) {
			continue
		}
		// Of hooks that run in parallel, only the one that stores the flag shows the tip.
		stored, err := setFlag(ctx, h, tip.Flag, true)
		if stored {
			return show("tip-shown", tip.Flag,
				"Pass this one-time tip on to the user in a sentence or two, then carry on:\n\n"+tip.Text)
		}
		problems = append(problems, err)
	}
	return "", errors.Join(problems...)
}

// claimOffer reports whether this call is the one in the session that makes the offer.
func claimOffer(ctx context.Context, h *hub.Hub, sessionID string, offer hub.Offer) (due bool, err error) {
	if _, err := load(h, offer.Tutorial); err != nil {
		return false, err
	}
	err = record.UpdateSession(ctx, h.Env, sessionID, func(state *record.SessionState) {
		due = !slices.Contains(state.Offered, offer.Flag)
		if due {
			state.Offered = append(state.Offered, offer.Flag)
		}
	})
	return due && err == nil, err
}

func offerText(tutorial hub.Tutorial, flagsFile string) string {
	choice := strings.Join(strings.Fields("Load the "+tutorial.Duration), " ")
	choice += ` "` + cmp.Or(tutorial.Title, tutorial.Flag) + `" lesson`
	if tutorial.Topics != "" {
		choice += " (covers: " + tutorial.Topics + ")"
	}
	return fmt.Sprintf(
		`FIRST TIME: there is a lesson for what the user is doing. Ask them now to choose 1, 2 or 3, and wait for the answer.

1) %[1]s
2) Skip for now (ask again in another session)
3) Skip forever (never ask again)

How to handle the user's choice:
- Choice 1: run `+"`hubsync lesson take %[2]s`"+`, which prints %[3]s. Teach the whole lesson, then go back to the task.
- Choice 2: run nothing, leave the flags alone, and carry on with the task.
- Choice 3: run `+"`hubsync lesson skip %[2]s`"+`, which sets that flag in %[4]s, and carry on with the task.`,
		choice, tutorial.Flag, tutorial.Skill, flagsFile)
}
