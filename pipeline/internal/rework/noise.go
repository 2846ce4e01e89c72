package rework

import (
	"slices"
	"sort"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// In returns the corrections of a window, from a list that is oldest first.
func In(all []*records.Correction, window phase.Window) []*records.Correction {
	start := sort.Search(len(all), func(i int) bool { return all[i].Time.After(window.Start) })
	end := sort.Search(len(all), func(i int) bool { return all[i].Time.After(window.End) })
	return all[start:max(start, end)]
}

// Corrections returns the corrections of a window that are not noise.
func Corrections(in *phase.Input, window phase.Window) []*records.Correction {
	return slices.DeleteFunc(slices.Clone(In(in.Corrections, window)), func(c *records.Correction) bool {
		return isNoise(c, &in.Config)
	})
}

// isNoise matches work-queue bookkeeping and the tail of a rapid chain of edits,
// which is how a file is written rather than how it is put right.
func isNoise(c *records.Correction, config *hub.Pipeline) bool {
	rapid := c.GapSeconds != source.UnknownGap && c.GapSeconds < config.RapidGapSeconds &&
		c.ChainPosition > config.RapidChainPosition
	file := hubpath.Slashed(c.File)
	return rapid || strings.HasPrefix(file, hub.QueueDir+"/") || strings.Contains(file, "/"+hub.QueueDir+"/")
}
