package habits

import (
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// ReworkRules returns the rules about work that had to be done again: corrections, and code that keeps breaking.
func ReworkRules() []rule.Rule {
	return slices.Concat(trendRules, brittleRules, untestedRules, recurringRules)
}

// CorrectionsIn returns the corrections of a window, from a list that is oldest first.
func CorrectionsIn(all []*records.Correction, window rule.Window) []*records.Correction {
	start := sort.Search(len(all), func(i int) bool { return all[i].Time.After(window.Start) })
	end := sort.Search(len(all), func(i int) bool { return all[i].Time.After(window.End) })
	return all[start:max(start, end)]
}

// Corrections returns the corrections of a window that are not noise. The list is shared, and must not be changed.
func Corrections(in *rule.Input, window rule.Window) []*records.Correction {
	return CorrectionsIn(withoutNoise(context.Background(), in), window)
}

var withoutNoise = rule.Shared(func(_ context.Context, in *rule.Input) []*records.Correction {
	return pie.Filter(in.Corrections, func(c *records.Correction) bool { return !isNoise(c, &in.Config) })
})

// isNoise matches work-queue bookkeeping and the tail of a rapid chain of edits,
// which is how a file is written rather than how it is put right.
func isNoise(c *records.Correction, config *hub.Pipeline) bool {
	rapid := c.GapSeconds != source.UnknownGap && c.GapSeconds < config.RapidGapSeconds &&
		c.ChainPosition > config.RapidChainPosition
	file := files.Slashed(c.File)
	return rapid || strings.HasPrefix(file, hub.QueueDir+"/") || strings.Contains(file, "/"+hub.QueueDir+"/")
}

// measureCorrections counts the corrections whose key is a finding's subject. It counts by working day, because the
// records of capture scripts name no session.
func measureCorrections(
	key func(*records.Correction) string,
) func(*rule.Input, rule.Finding, rule.Window) rule.Rate {
	return func(in *rule.Input, finding rule.Finding, window rule.Window) rule.Rate {
		hits := pie.Filter(Corrections(in, window), func(c *records.Correction) bool {
			return key(c) == finding.Subject && (finding.Project == "" || finding.Project == c.Project)
		})
		return in.WorkingDays(len(hits), window)
	}
}
