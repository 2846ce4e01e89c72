package learned

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/yamledit"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
)

const accumulatorFile = hub.StateDir + "/accumulator.json"

func (h *harvest) readCorrections() {
	if len(rework.In(h.in.Corrections, h.window)) == 0 {
		return
	}
	h.sources = append(h.sources, path.Base(hub.CorrectionsDir))
	counted := phase.Tally[patternKey]{}
	for _, c := range rework.Corrections(h.in, h.window) {
		counted.Add(patternKey{kind: hotFile, subject: c.File}, rework.Sighting(c))
		if class := rework.Class(c); class != "" {
			counted.Add(patternKey{recurringError, cmp.Or(path.Ext(c.File), c.Tool), class}, rework.Sighting(c))
		}
	}
	h.offerAll(counted, func(p *pattern) string {
		if p.Kind == hotFile {
			return "needed " + text.Count(p.Count, "correction")
		}
		return fmt.Sprintf("edits ran into %s %s", p.Error, text.Count(p.Count, "time"))
	})
}

// filesFor returns the view that has a path which a hub may either track or ignore.
func (h *harvest) filesFor(name string) fs.FS {
	if h.in.Has(name) {
		return h.in.Files
	}
	return h.in.Disk
}

// readOptional returns a source file's content, or false if there is none to be had.
func (h *harvest) readOptional(name string) ([]byte, bool) {
	raw, err := phase.ReadFile(h.filesFor(name), name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		h.in.Unreadable(name, err)
	}
	return raw, err == nil
}

func (h *harvest) readAccumulator() {
	raw, present := h.readOptional(accumulatorFile)
	if !present {
		return
	}
	accumulator, err := phase.ParseSummary(raw)
	if err != nil {
		h.in.Unreadable(accumulatorFile, err)
		return
	}
	sequences := accumulator.Get("skill_patterns").Map()
	date, recent := h.isRecent(accumulator.Get("last_processed").String())
	h.in.Count(path.Base(accumulatorFile), phase.Source{Files: 1, Records: len(sequences), Newest: date})
	if !recent || len(sequences) == 0 {
		return
	}
	h.sources = append(h.sources, path.Base(accumulatorFile))
	h.skillSignals += len(sequences)
	for sequence, seen := range sequences {
		sessions := int64(len(seen.Get("sessions").Array()))
		if mature := seen.Get("mature"); mature.Bool() || !mature.Exists() && sessions > 1 {
			total := max(seen.Get("total").Int(), sessions)
			h.offer(single(workflow, sequence, total, accumulatorFile, "was done by hand %d times"))
		}
	}
}

// readSummaries takes the newest file of each kind in patterns/.
func (h *harvest) readSummaries() {
	seen, entries := map[string]bool{}, 0
	for _, summary := range phase.Summaries(h.in, hub.PatternsDir) {
		fileKind, _, _ := strings.Cut(path.Base(summary.Path), "_")
		if seen[fileKind] || !summary.In(h.window) {
			continue
		}
		seen[fileKind] = true
		for _, entry := range summary.Get("correction_patterns").Array() {
			entries++
			file := strings.ReplaceAll(entry.Get("file").String(), `\`, "/")
			if !strings.Contains(file, hub.QueueDir+"/") && !h.isHot(file) {
				h.offer(single(hotFile, file, entry.Get("correction_count").Int(), summary.Path, "needed %d corrections"))
			}
		}
		for _, entry := range summary.Get("workflow_patterns").Array() {
			entries++
			h.skillSignals++
			steps, count := sequenceOf(firstOf(entry, "pattern", "sequence")), firstOf(entry, "count", "occurrences").Int()
			h.offer(single(workflow, steps, count, summary.Path, "was done by hand %d times"))
		}
		for _, entry := range summary.Get("script_ideas").Array() {
			entries++
			h.skillSignals++
			if score := entry.Get("score"); !score.Exists() || score.Float() >= h.in.Config.CandidateMinScore {
				command, count := entry.Get("pattern").String(), entry.Get("count").Int()
				h.offer(single(scriptIdea, command, count, summary.Path, "was typed %d times"))
			}
		}
	}
	if entries > 0 {
		h.sources = append(h.sources, path.Base(hub.PatternsDir))
	}
}

// isHot reports whether the corrections themselves gave the file, under any
// root. Their count is the better one, for it leaves out noise.
func (h *harvest) isHot(file string) bool {
	for more := true; more; _, file, more = strings.Cut(file, "/") {
		known := h.found[patternKey{kind: hotFile, subject: file}]
		if known != nil && !hub.Within(known.Evidence[0].File, hub.PatternsDir) {
			return true
		}
	}
	return false
}

func firstOf(object gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if value := object.Get(key); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

// sequenceOf spells a list of tools, or text with arrows, as A→B→C. It returns "" if a tool is unknown.
func sequenceOf(value gjson.Result) string {
	var tools []string
	for _, element := range value.Array() {
		for tool := range strings.SplitSeq(strings.ReplaceAll(element.String(), "->", "→"), "→") {
			tool = strings.TrimSpace(tool)
			if tool == "unknown" {
				return ""
			}
			tools = append(tools, tool)
		}
	}
	return strings.Join(tools, "→")
}

// readReleaseNotes takes what the hub's owner noted about recent versions of Claude Code.
func (h *harvest) readReleaseNotes() {
	raw, present := h.readOptional(hub.UserInsightsFile)
	if !present {
		return
	}
	root, err := parseYAML(raw)
	if err != nil {
		h.in.Unreadable(hub.UserInsightsFile, err)
		return
	}
	var notes []*yaml.Node
	for i := 0; i+1 < len(root.Content); i += 2 {
		if list := root.Content[i+1]; list.Kind == yaml.SequenceNode && root.Content[i].Value != "versions_covered" {
			notes = append(notes, list.Content...)
		}
	}
	date, recent := h.isRecent(cmp.Or(scalar(root, "review_date"), scalar(root, "last_reviewed")))
	h.in.Count(path.Base(hub.UserInsightsFile), phase.Source{Files: 1, Records: len(notes), Newest: date})
	if !recent || len(notes) == 0 {
		return
	}
	h.sources = append(h.sources, path.Base(hub.UserInsightsFile))
	for _, note := range notes[:min(len(notes), maxPerKind)] {
		found := single(releaseNote, note.Value, 1, hub.UserInsightsFile,
			"is noted %d time in the review of Claude Code's releases")
		found.Evidence[0].Line = note.Line
		h.offer(found)
	}
}

// parseYAML also refuses conflict markers, some of which YAML would take for text.
func parseYAML(raw []byte) (*yaml.Node, error) {
	if text.HasConflict(text.Clean(raw)) {
		return nil, phase.ErrConflict
	}
	return yamledit.Parse(raw)
}

func scalar(mapping *yaml.Node, key string) string {
	if value := yamledit.Find(mapping, key); value != nil && value.Tag != "!!null" {
		return value.Value
	}
	return ""
}
