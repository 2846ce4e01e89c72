package learned

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hub"
	"hubsync/internal/memory"
	"hubsync/internal/projectnotes"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/commits"
	"hubsync/pipeline/internal/phase"
)

const ruleStale = "memory-stale"

var staleRules = []phase.Rule{{
	Name: ruleStale, Phase: phase.Knowledge, Input: checkedClaims, Check: staleClaims, Store: markClaims,
	Advice: "Correct the entry, or remove it.",
}, {
	Name: "memory-wrong", Phase: phase.Review, Input: enoughNights, Check: wrongMemory,
	Advice: "Correct the entry, or remove it.",
}}

// check is what came of checking tonight's share of the claims.
type check struct {
	files   []*memoryFile
	checked int
	stale   []phase.Finding
}

func checkedClaims(ctx context.Context, in *phase.Input) phase.Signal {
	return phase.Counted(checkMemory(ctx, in).checked, "claim",
		"no claim in "+hub.MemoryDir+" names a path, script or make target")
}

func staleClaims(ctx context.Context, in *phase.Input) phase.Verdict {
	stale := checkMemory(ctx, in).stale
	return phase.Verdict{Findings: mergeBySubject(stale), Note: fmt.Sprint("stale memory entries: ", len(stale))}
}

func markClaims(ctx context.Context, in *phase.Input) (note string, _ error) {
	for _, f := range checkMemory(ctx, in).files {
		if len(f.marks) > 0 {
			slices.SortFunc(f.marks, func(a, b Mark) int { return a.Offset - b.Offset })
			in.Edits.Write(f.path, f.style.Encode([]byte(withMarks(f.content, f.marks, in.Now.UTC()))))
		}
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
			verdict.Findings = append(verdict.Findings, phase.Finding{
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
	marks         []Mark
}

type claim struct {
	Claim
	file *memoryFile
}

// checkMemory checks the stale claims again, and a few others in rotation.
var checkMemory = phase.Shared(func(ctx context.Context, in *phase.Input) check {
	files, all := readMemory(in)
	today := in.Now.UTC().Truncate(phase.Day)
	// The marks are the rotation: unmarked claims first, then those checked longest ago.
	waitingSince := func(c claim) time.Time {
		if c.Checked.After(today) {
			return time.Time{}
		}
		return c.Checked
	}
	slices.SortStableFunc(all, func(a, b claim) int { return waitingSince(a).Compare(waitingSince(b)) })
	// Today's marks use up the quota, so a second run on one day marks nothing more.
	quota := in.Config.MemoryChecks
	for _, c := range all {
		if c.Checked.Equal(today) {
			quota--
		}
	}

	tree := treeOf(ctx, in)
	var stale []phase.Finding
	checked := 0
	for _, c := range all {
		again := c.Marked == Stale || c.Checked.Equal(today)
		if !again && quota <= 0 {
			continue
		}
		verdict, missing := tree.Check(c.file.path, c.Claim)
		if verdict == Unknown {
			continue
		}
		checked++
		if !again {
			quota--
		}
		c.file.marks = append(c.file.marks, Mark{Claim: c.Claim, Verdict: verdict})
		if verdict == Stale {
			stale = append(stale, staleFinding(c, missing))
		}
	}
	return check{files, checked, stale}
})

func treeOf(ctx context.Context, in *phase.Input) *hubTree {
	return &hubTree{
		Tracked: in.Files,
		Disk:    in.Disk,
		Root:    filepath.ToSlash(in.Hub.Root),
		Nested: slices.DeleteFunc(commits.Repositories(ctx, in),
			func(dir string) bool { return !fs.ValidPath(dir) || dir == "." }),
		Ignored: func(name string) bool {
			if in.Hub.GitDir == "" {
				return false
			}
			// git refuses a path beyond a link, which is no more the hub's to vouch for.
			rules, err := in.Git.IgnoreRules(ctx, []string{name, name + "/"})
			return err != nil || len(rules) > 0
		},
	}
}

// staleFinding's subject is the memory file and what is missing, so that it outlasts edits around the claim.
func staleFinding(c claim, missing []string) phase.Finding {
	return phase.Finding{

		Subject: c.file.path + ": " + missing[0],
		Count:   1,
		Summary: "memory names " + text.List(missing, phase.MaxEvidence) + ", which the hub does not have",
		Evidence: []phase.Evidence{
			{Position: records.Position{File: c.file.path, Line: c.Line}, Text: text.Cut(text.Line(c.Text), 160)},
		},
	}
}

// mergeBySubject makes one finding of the claims in a file that miss the same thing.
func mergeBySubject(findings []phase.Finding) []phase.Finding {
	slices.SortFunc(findings, func(a, b phase.Finding) int {
		return cmp.Or(strings.Compare(a.Subject, b.Subject), a.Evidence[0].Line-b.Evidence[0].Line)
	})
	var merged []phase.Finding
	for _, finding := range findings {
		if len(merged) == 0 || merged[len(merged)-1].Subject != finding.Subject {
			merged = append(merged, finding)
			continue
		}
		last := &merged[len(merged)-1]
		last.Count++
		if len(last.Evidence) < phase.MaxEvidence {
			last.Evidence = append(last.Evidence, finding.Evidence...)
		}
	}
	return merged
}

// readMemory returns the Markdown files of the memory folder, and people's claims in them.
func readMemory(in *phase.Input) (files []*memoryFile, all []claim) {
	_ = fs.WalkDir(in.Files, hub.MemoryDir, func(name string, entry fs.DirEntry, err error) error {
		// Those notes speak of other repositories' files.
		if name == projectnotes.Dir && err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		// A link may lead out of the hub, where hubsync writes nothing.
		if err == nil && entry.Type().IsRegular() && strings.EqualFold(path.Ext(name), ".md") {
			file := &memoryFile{path: name}
			var found []Claim
			found, err = file.read(in.Edits)
			for _, c := range found {
				all = append(all, claim{c, file})
			}
			files = append(files, file)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			in.Unreadable(name, err)
		}
		return nil
	})
	return files, all
}

func (f *memoryFile) read(edits *phase.Edits) ([]Claim, error) {
	raw, err := edits.Read(f.path)
	if err != nil {
		return nil, err
	}
	decoded, style, err := text.DecodeExactly(raw)
	if err != nil {
		return nil, err
	}
	f.content, f.style = string(decoded), style
	if text.HasConflict(decoded) {
		return nil, phase.ErrConflict
	}
	found := parseClaims(f.content)
	if f.path != memory.File {
		return found, nil
	}
	own, err := memory.Locate(f.content)
	if err != nil {
		// The rule that writes the section says what is wrong with it.
		return nil, nil
	}
	return slices.DeleteFunc(found, func(c Claim) bool { return own.Start <= c.Offset && c.Offset < own.End }), nil
}
