package learned

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub"
	"hubsync/internal/memory"
	"hubsync/internal/projectnotes"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

const ruleStale = "memory-stale"

var staleRules = []phase.Rule{{
	Name: ruleStale, Phase: phase.Knowledge, Check: staleClaims, Store: markClaims,
	Input:  phase.Counting(checkedClaims, "claim", "no claim in "+hub.MemoryDir+" names a path, script or make target"),
	Advice: "Correct the entry, or remove it.",
}, {
	Name: "memory-wrong", Phase: phase.Review, Input: enoughNights, Check: wrongMemory,
	Advice: "Correct the entry, or remove it.",
}}

// checkedClaims checks the stale claims again, and a few others in rotation. It returns them in their files' order.
var checkedClaims = phase.Shared(func(ctx context.Context, in *phase.Input) []*claim {
	all, tree := readMemory(in), treeOf(ctx, in)
	today := in.Now.UTC().Truncate(phase.Day)
	// Claims take turns by their marks: unmarked ones come first, then those checked longest ago.
	waitingSince := func(c *claim) time.Time {
		if c.checked.After(today) {
			return time.Time{}
		}
		return c.checked
	}
	longestWaiting := func(a, b *claim) int { return waitingSince(a).Compare(waitingSince(b)) }
	// Today's marks use up the quota, so a second run on one day marks nothing more.
	quota := in.Config.MemoryChecks - len(pie.Filter(all, func(c *claim) bool { return c.checked.Equal(today) }))
	for _, c := range slices.SortedStableFunc(slices.Values(all), longestWaiting) {
		again := c.marked == stale || c.checked.Equal(today)
		if again || quota > 0 {
			c.verdict, c.missing = tree.checkClaim(c.file.path, c.text)
		}
		if !again && c.verdict != unknown {
			quota--
		}
	}
	return pie.Filter(all, func(c *claim) bool { return c.verdict != unknown })
})

func staleClaims(ctx context.Context, in *phase.Input) phase.Verdict {
	found := pie.Filter(checkedClaims(ctx, in), func(c *claim) bool { return c.verdict == stale })
	verdict := phase.Verdict{Note: fmt.Sprint("stale memory entries: ", len(found))}
	// The subject is the memory file and what is missing, so that it outlasts edits around the claim.
	bySubject := pie.GroupBy(found, func(c *claim) string { return c.file.path + ": " + c.missing[0] })
	for subject, claims := range phase.InOrder(bySubject) {
		verdict.Add(phase.Finding{
			Subject: subject, Count: len(claims), Evidence: pie.Map(pie.Top(claims, phase.MaxEvidence), citeClaim),
			Summary: "memory names " + text.List(claims[0].missing, phase.MaxEvidence) + ", which the hub does not have",
		})
	}
	return verdict
}

func citeClaim(c *claim) phase.Evidence {
	at := records.Position{File: c.file.path, Line: c.line}
	return phase.Evidence{Position: at, Text: text.Cut(text.Line(c.text), 160)}
}

func markClaims(ctx context.Context, in *phase.Input) (note string, _ error) {
	for file, claims := range pie.GroupBy(checkedClaims(ctx, in), func(c *claim) *memoryFile { return c.file }) {
		in.Edits.Write(file.path, file.style.Encode([]byte(withMarks(file.content, claims, in.Now.UTC()))))
	}
	return "", nil
}

// lastNights returns the nights over which a claim's flags are counted.
func lastNights(in *phase.Input) []phase.Past {
	return in.Nights(phase.Knowledge, max(4, in.Config.ReviewMemoryNights))
}

func enoughNights(_ context.Context, in *phase.Input) phase.Signal {
	return phase.Enough(lastNights(in), in.Config.ReviewMemoryNights, "nightly memory check")
}

// wrongMemory finds the claims that stay stale.
func wrongMemory(_ context.Context, in *phase.Input) (verdict phase.Verdict) {
	nights := lastNights(in)
	for _, claim := range nights[0].Phases.Findings(ruleStale) {
		if flagged := len(phase.Sightings(nights, claim)); flagged >= in.Config.ReviewMemoryNights {
			verdict.Add(phase.Finding{
				Subject: claim.Subject, Count: flagged, Evidence: claim.Evidence,
				Summary: fmt.Sprintf("stale on %d nights: %s", flagged, claim.Summary),
				Item: &phase.Proposal{
					Title: "fix: stale memory entry: " + claim.Subject, Priority: phase.Medium, Kind: "memory",
				},
			})
		}
	}
	return verdict
}

type memoryFile struct {
	path, content string
	style         text.Style
}

// readMemory returns people's claims in the Markdown files of the memory folder.
func readMemory(in *phase.Input) (all []*claim) {
	_ = fs.WalkDir(in.Files, hub.MemoryDir, func(name string, entry fs.DirEntry, err error) error {
		// Those notes speak of other repositories' files.
		if name == projectnotes.Dir && err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		// A link may lead out of the hub, where hubsync writes nothing.
		if err == nil && entry.Type().IsRegular() && strings.EqualFold(path.Ext(name), ".md") {
			var found []*claim
			found, err = readClaims(in.Edits, name)
			all = append(all, found...)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			in.Unreadable(name, err)
		}
		return nil
	})
	return all
}

func readClaims(edits *phase.Edits, name string) ([]*claim, error) {
	raw, err := edits.Read(name)
	if err != nil {
		return nil, err
	}
	decoded, style, err := text.DecodeExactly(raw)
	if err != nil {
		return nil, err
	}
	if text.HasConflict(decoded) {
		return nil, phase.ErrConflict
	}
	file := &memoryFile{name, string(decoded), style}
	found := parseClaims(file)
	if name != memory.File {
		return found, nil
	}
	own, err := memory.Locate(file.content)
	if err != nil {
		// The rule that writes the section says what is wrong with it.
		return nil, nil
	}
	return pie.Filter(found, func(c *claim) bool { return c.offset < own.Start || c.offset >= own.End }), nil
}
