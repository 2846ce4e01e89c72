package backlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

const (
	// Many problems stop by themselves for a while, so a verdict waits for this many chances.
	neededChances = 10
	// beforeDays is how far back the rate before an item is measured.
	beforeDays = 30

	didNotHelp = "did not help"
)

func finishedItems(_ context.Context, in *rule.Input) rule.Signal {
	return rule.Counted(len(itemsThatAre(in, actioned)), "finished item", "no item of the pipeline is finished")
}

// effects says of each finished item whether it helped, writes a new verdict into it, and reopens one that did not.
func effects(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	room := in.Config.MaxOpenItems - openCount(in)
	for _, item := range itemsThatAre(in, actioned) {
		state := rule.ItemState{ID: item.ID, Title: item.Title, State: actioned, Effect: writtenVerdict(item)}
		final := false
		if state.Effect == "" {
			state.Effect, final = effect(in, item)
		}
		failed := strings.HasPrefix(state.Effect, didNotHelp)
		// While the queue is full, an item that did not help gets no verdict yet, so that a later night can reopen it.
		if final && (!failed || room > 0) {
			state.Judged = judge(in, item, state.Effect, failed)
		}
		if state.Judged && failed {
			state.State = reopened
			room--
		}
		verdict.Items = append(verdict.Items, state)
		verdict.Add(rule.Finding{
			Subject: item.ID, Summary: state.Effect, Group: item.Kind, Info: !failed || !final,
			Evidence: []rule.Evidence{rule.Cite(item.Path, "%s", item.Title)},
		})
	}
	return verdict
}

// writtenVerdict returns the verdict that an item has had since it was last finished, or "".
func writtenVerdict(item rule.Filed) string {
	if at, err := records.ParseTime(item.Field(workqueue.KeyEffectAt)); err != nil || !at.After(item.Completed) {
		return ""
	}
	return item.Field(workqueue.KeyEffect)
}

// judge writes a verdict into an item, and reports whether it could.
func judge(in *rule.Input, item rule.Filed, verdict string, reopen bool) bool {
	// An item that only the checkout has waits until it is published.
	if content, err := in.Edits.Read(item.Path); err != nil || len(content) == 0 {
		return false
	}
	judged, err := item.Judge(workqueue.Verdict{Text: verdict, Reopen: reopen, Unpublished: !in.Pushed}, in.Now)
	moves := judged.Path != item.Path
	if moves && in.Has(judged.Path) {
		err = errors.New(judged.Path + " is in the way")
	}
	if err != nil {
		in.Warn(hint.Notice{
			Message: fmt.Sprintf("%s was not given its verdict: %v", item.Path, err), Next: "run `hubsync wrk check`",
		})
		return false
	}
	in.Edits.Write(judged.Path, judged.Content)
	if moves {
		in.Edits.Remove(item.Path)
	}
	return true
}

// effect compares the rate of an item's problem before and after it was finished. A verdict that is not final is
// worked out again the next night.
func effect(in *rule.Input, item rule.Filed) (verdict string, final bool) {
	about := problemOf(item)
	switch {
	case about.Rule == "":
		return "not measurable: the item names no pattern", false
	case item.Completed.IsZero():
		return "not measurable: neither the item nor git says when it was finished", false
	}
	before, after := rates(in, item, about)
	expected := float64(before.Hits) / float64(max(1, before.Chances)) * float64(after.Chances)
	// Halved, or down by more than two standard deviations.
	fell := float64(after.Hits) <= max(expected/2, expected-2*math.Sqrt(expected))
	figures := fmt.Sprintf("%s before it was finished, %s since", before, after)
	switch {
	case after.Chances < neededChances:
		return fmt.Sprintf("too early to tell: %s; a verdict takes about %d", figures, neededChances), false
	case before.Hits == 0:
		return "not measurable: " + figures, false
	case fell:
		return "helped: " + figures, true
	case after.Hits == 1:
		return "too early to tell: " + figures + ", and once may be chance", false
	}
	return didNotHelp + ": " + figures, true
}

func rates(in *rule.Input, item rule.Filed, about rule.Finding) (before, after rule.Rate) {
	since := rule.Window{Start: item.Completed, End: in.Now}
	measure := in.Rule(about.Rule).Measure
	if measure == nil {
		// Most rules look back a week, so in the first week after the item they still see the old problem.
		since.Start = since.Start.Add(rule.Week)
		open := rule.Window{Start: item.Created.Add(-rule.Day), End: item.Completed}
		return nightsFound(in, about, open), nightsFound(in, about, since)
	}
	before = measure(in, about, rule.Window{Start: item.Completed.Add(-beforeDays * rule.Day), End: item.Completed})
	// The sessions from before the item may be out of the window by now, so the item stores the rate at which it was
	// filed.
	filed := rule.Rate{Of: before.Of}
	_, _ = fmt.Sscanf(item.Field(keyBaseline), "%d in %d", &filed.Hits, &filed.Chances) // Without one it stays zero.
	if before.Hits == 0 || filed.Hits > 0 && filed.Chances > before.Chances {
		before = filed
	}
	return before, measure(in, about, since)
}

// nightsFound measures a rule that has no Measure: by the nights on which it looked, and found the problem.
func nightsFound(in *rule.Input, about rule.Finding, window rule.Window) rule.Rate {
	nights := pie.Filter(in.Nights(in.Rule(about.Rule).Phase, len(in.Reports)+1), func(night rule.Past) bool {
		return window.Holds(night.Time) && night.Phases.Rule(about.Rule).Available
	})
	return rule.Rate{Hits: len(rule.Sightings(nights, about)), Chances: len(nights), Of: "nightly check"}
}

// problemOf returns the rule, project and subject that an item stands for. It also knows the title that a hub's own
// scripts gave to a trend.
func problemOf(item rule.Filed) rule.Finding {
	rest, recurring := strings.CutPrefix(item.Title, "fix: recurring ")
	group, isTrend := strings.CutSuffix(rest, " correction pattern")
	if item.Field(rule.KeyRule) == "" && recurring && isTrend && group != string(records.Untyped) {
		return rule.Finding{Rule: "correction-trend", Subject: group}
	}
	return item.About()
}
