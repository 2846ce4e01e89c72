package learned

import (
	"cmp"
	"context"
	"errors"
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

// RuleStale finds a claim in memory that the tree contradicts. The subject is
// the memory file and what is missing, so it outlasts edits around the claim.
const RuleStale = "memory-stale"

type memoryFile struct {
	path, content string
	style         text.Style
	marks         []Mark
}

type claim struct {
	Claim
	file *memoryFile
}

// CheckMemory checks the stale claims again, and a few others in rotation.
func CheckMemory(ctx context.Context, in *phase.Input, out *phase.Result) error {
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
		if checked++; !again {
			quota--
		}
		c.file.marks = append(c.file.marks, Mark{Claim: c.Claim, Verdict: verdict})
		if verdict == Stale {
			stale = append(stale, staleFinding(c, missing))
		}
	}
	if checked == 0 {
		out.Unavailable(RuleStale, "no claim in "+hub.MemoryDir+" names a path, script or make target")
		return nil
	}
	for _, file := range files {
		file.writeMarks(in, today)
	}
	out.Checked(RuleStale, "%s checked", text.Count(checked, "claim"))
	out.Notef("stale memory entries: %d", len(stale))
	out.AddFindings(mergeBySubject(stale)...)
	return nil
}

func treeOf(ctx context.Context, in *phase.Input) *Tree {
	return &Tree{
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

// MarkAgain is CheckMemory for a later phase that has to make this run's marks anew.
func MarkAgain(ctx context.Context, in *phase.Input, out *phase.Result) error {
	if !in.Earlier.Rule(RuleStale).Available {
		return nil
	}
	return CheckMemory(ctx, in, out)
}

func (f *memoryFile) writeMarks(in *phase.Input, today time.Time) {
	if len(f.marks) > 0 {
		slices.SortFunc(f.marks, func(a, b Mark) int { return a.Offset - b.Offset })
		in.Files.Write(f.path, f.style.Encode([]byte(Apply(f.content, f.marks, today))))
	}
}

func staleFinding(c claim, missing []string) phase.Finding {
	return phase.Finding{
		Rule:    RuleStale,
		Subject: c.file.path + ": " + missing[0],
		Count:   1,
		Summary: "memory names " + text.List(missing, maxEvidence) + ", which the hub does not have",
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
		if last.Count++; len(last.Evidence) < maxEvidence {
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
			found, err = file.read(in.Files)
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

func (f *memoryFile) read(files fs.FS) ([]Claim, error) {
	raw, err := phase.ReadBounded(files, f.path)
	if err != nil {
		return nil, err
	}
	decoded, style, err := text.DecodeExactly(raw)
	if err != nil {
		return nil, err
	}
	f.content, f.style = string(decoded), style
	if err := phase.RefuseConflict(decoded); err != nil {
		return nil, err
	}
	found := Parse(f.content)
	if f.path != memory.File {
		return found, nil
	}
	own, err := memory.Locate(f.content)
	if err != nil {
		// Phase 4, which writes the section, says what is wrong with it.
		return nil, nil
	}
	return slices.DeleteFunc(found, func(c Claim) bool { return own.Start <= c.Offset && c.Offset < own.End }), nil
}
