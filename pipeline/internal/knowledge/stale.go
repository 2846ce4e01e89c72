package knowledge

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

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/notes"
	"hubsync/internal/hub/records"
	"hubsync/internal/lesson"
	"hubsync/pipeline/internal/rule"
)

const ruleStale = "memory-stale"

var staleRules = []rule.Rule{{
	Name: ruleStale, Phase: rule.Knowledge, Check: staleClaims, Store: markClaims,
	Input:  rule.Counting(checkedClaims, "claim", "no claim in "+hub.MemoryDir+" names a path, script or make target"),
	Advice: "Correct the entry, or remove it.",
}, {
	Name: "memory-wrong", Phase: rule.Review, Input: enoughNights, Check: wrongMemory,
	Advice: "Correct the entry, or remove it.",
}}

// checkedClaims checks the stale claims again, and a few others in rotation. It returns them in their files' order.
var checkedClaims = rule.Shared(func(ctx context.Context, in *rule.Input) []*claim {
	all, tree := readMemory(in), treeOf(ctx, in)
	today := in.Now.UTC().Truncate(rule.Day)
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

func staleClaims(ctx context.Context, in *rule.Input) rule.Verdict {
	found := pie.Filter(checkedClaims(ctx, in), func(c *claim) bool { return c.verdict == stale })
	verdict := rule.Verdict{Note: fmt.Sprint("stale memory entries: ", len(found))}
	// The subject is the memory file and what is missing, so that it outlasts edits around the claim.
	bySubject := pie.GroupBy(found, func(c *claim) string { return c.file.path + ": " + c.missing[0] })
	for subject, claims := range rule.InOrder(bySubject) {
		verdict.Add(rule.Finding{
			Subject: subject, Count: len(claims), Evidence: pie.Map(pie.Top(claims, rule.MaxEvidence), citeClaim),
			Summary: "memory names " + text.List(claims[0].missing, rule.MaxEvidence) + ", which the hub does not have",
		})
	}
	return verdict
}

func citeClaim(c *claim) rule.Evidence {
	at := records.Position{File: c.file.path, Line: c.line}
	return rule.Evidence{Position: at, Text: text.Cut(text.Line(c.text), 160)}
}

func markClaims(ctx context.Context, in *rule.Input) (note string, _ error) {
	for file, claims := range pie.GroupBy(checkedClaims(ctx, in), func(c *claim) *memoryFile { return c.file }) {
		in.Edits.Write(file.path, file.style.Encode([]byte(withMarks(file.content, claims, in.Now.UTC()))))
	}
	return "", nil
}

// lastNights returns the nights over which a claim's flags are counted.
func lastNights(in *rule.Input) []rule.Past {
	return in.Nights(rule.Knowledge, max(4, in.Config.ReviewMemoryNights))
}

func enoughNights(_ context.Context, in *rule.Input) rule.Signal {
	return rule.Enough(lastNights(in), in.Config.ReviewMemoryNights, "nightly memory check")
}

// wrongMemory finds the claims that stay stale.
func wrongMemory(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	nights := lastNights(in)
	for _, claim := range nights[0].Phases.Findings(ruleStale) {
		if flagged := len(rule.Sightings(nights, claim)); flagged >= in.Config.ReviewMemoryNights {
			verdict.Add(rule.Finding{
				Subject: claim.Subject, Count: flagged, Evidence: claim.Evidence,
				Summary: fmt.Sprintf("stale on %d nights: %s", flagged, claim.Summary),
				Item: &rule.Proposal{
					Title: "fix: stale memory entry: " + claim.Subject, Priority: rule.Medium, Kind: "memory",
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
func readMemory(in *rule.Input) (all []*claim) {
	_ = fs.WalkDir(in.Files, hub.MemoryDir, func(name string, entry fs.DirEntry, err error) error {
		// The notes and the profile speak of other repositories' files.
		if (name == notes.Dir || name == hub.ProfileDir) && err == nil && entry.IsDir() {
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

func readClaims(edits *rule.Edits, name string) ([]*claim, error) {
	raw, err := edits.Read(name)
	if err != nil {
		return nil, err
	}
	decoded, style, err := text.DecodeExactly(raw)
	if err != nil {
		return nil, err
	}
	if text.HasConflict(decoded) {
		return nil, rule.ErrConflict
	}
	file := &memoryFile{name, string(decoded), style}
	found := parseClaims(file)
	if name != lesson.File {
		return found, nil
	}
	own, err := locateSection(file.content)
	if err != nil {
		// The rule that writes the section says what is wrong with it.
		return nil, nil
	}
	return pie.Filter(found, func(c *claim) bool { return c.offset < own.start || c.offset >= own.end }), nil
}
