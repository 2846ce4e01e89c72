package planning

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline/internal/rule"
)

const (
	synthesisName = "synthesis"
	maxFileBytes  = 4 << 20
)

// run is one ensemble's work on one item. The history is published, so it
// keeps figures and one word of each split, and none of the agents' prose.
type run struct {
	Digest  string    `json:"digest"` // of its files, which is all that tells a rerun
	Item    string    `json:"item"`
	Machine string    `json:"machine"`
	Folder  string    `json:"folder"`
	Time    time.Time `json:"time"`

	Synthesised bool               `json:"synthesised"`
	Score       *float64           `json:"score,omitempty"`
	Splits      []string           `json:"splits,omitempty"` // the category of each
	Stances     map[string]outcome `json:"stances,omitempty"`
	Solos       map[string]int     `json:"solos,omitempty"`
	Untraced    int                `json:"untraced_solos,omitempty"`
	OutOfScope  []string           `json:"out_of_scope,omitempty"` // the stances that raised such a concern

	plan string // the merged plan, while its file is there
}

// readResults returns the runs whose files are on this machine or in the archive, undated.
func readResults(in *rule.Input) []run {
	runs := readFolder(in, in.Hub.Path(hub.PlanningDir), hub.PlanningDir, in.Hub.Machine.Name)
	// Reporting an archive that cannot be listed is left to the reader of sessions.
	machines, _ := os.ReadDir(in.Hub.ArchivePath())
	for _, machine := range machines {
		if name := machine.Name(); !strings.HasPrefix(name, ".") && !machine.Type().IsRegular() {
			dir := filepath.Join(in.Hub.ArchivePath(), name, "planning")
			runs = append(runs, readFolder(in, dir, path.Join(hub.ArchiveDir, name, "planning"), name)...)
		}
	}
	return runs
}

func readFolder(in *rule.Input, dir, shownAs, machine string) (runs []run) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		in.Unreadable(shownAs, err)
	}
	for _, entry := range entries {
		// The archive keeps what a folder replaced as NAME.~1~.
		if entry.Type().IsRegular() || strings.HasSuffix(entry.Name(), "~") {
			continue
		}
		item := workqueue.CanonicalID(strings.TrimSuffix(entry.Name(), "-ensemble"))
		found := run{Item: item, Machine: machine, Folder: shownAs + "/" + entry.Name()}
		if files := readFiles(in, filepath.Join(dir, entry.Name()), found.Folder); len(files) > 0 {
			found.describe(in, files)
			runs = append(runs, found)
		}
	}
	return runs
}

// readFiles returns the clean text of the synthesis and of each PROVIDER-STANCE file, by name.
func readFiles(in *rule.Input, dir, shownAs string) map[string]string {
	entries, err := os.ReadDir(dir)
	if err != nil {
		in.Unreadable(shownAs, err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		name, isMarkdown := strings.CutSuffix(strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz"), ".md")
		// A plain file sorts before its compressed copy, and is the newer one.
		_, isRead := files[name]
		isResult := isMarkdown && (name == synthesisName || strings.Contains(name, "-"))
		if isRead || !isResult || !entry.Type().IsRegular() {
			continue
		}
		// The archive may have compressed it, as it does transcripts.
		content, err := transcript.File{Path: filepath.Join(dir, entry.Name()), Size: math.MaxInt64}.ReadAll(maxFileBytes)
		if err != nil {
			in.Unreadable(shownAs+"/"+entry.Name(), err)
			continue
		}
		files[name] = strings.TrimSpace(string(text.Clean(content)))
	}
	return files
}

func (r *run) describe(in *rule.Input, files map[string]string) {
	digest, answers := sha256.New(), map[string]string{}
	r.Stances = map[string]outcome{}
	for name, content := range rule.InOrder(files) {
		fmt.Fprintf(digest, "%s\x00%s\x00%s\x00", r.Item, name, content)
		if name != synthesisName {
			r.Stances[name] = outcomeOf(content)
		}
		if r.Stances[name] == answered {
			answers[name] = content
			if raisesScope(content) {
				r.OutOfScope = append(r.OutOfScope, name)
			}
		}
	}
	r.Digest = fmt.Sprintf("%x", digest.Sum(nil)[:8])

	content, present := files[synthesisName]
	parsed := parseSynthesis(content)
	r.Score, r.plan = parsed.score, parsed.plan
	r.Synthesised = parsed.score != nil || len(parsed.splits)+len(parsed.solos) > 0
	r.Solos, r.Untraced = creditSolos(parsed.solos, answers)
	for _, split := range parsed.splits {
		r.Splits = append(r.Splits, cmp.Or(text.Cut(category(in.Clean(split)), 30), "unnamed"))
	}
	if present && parsed.score == nil {
		in.Unreadable(r.synthesisPath(), errors.New("no CONSENSUS_SCORE from 0 to 100"))
	}
}

func (r *run) synthesisPath() string { return r.Folder + "/" + synthesisName + ".md" }
