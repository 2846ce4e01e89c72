package knowledge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"
	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

const accumulatorFile = hub.StateDir + "/accumulator.json"

func (h *collector) readCorrections() {
	h.noteSource(hub.CorrectionsDir, len(habits.CorrectionsIn(h.in.Corrections, h.window)))
	tally := rule.Tally[topic]{}
	for _, c := range habits.Corrections(h.in, h.window) {
		tally.Add(topic{Kind: hotFile, Subject: c.File}, habits.Sighting(c))
		if class := habits.Class(c); class != "" {
			tally.Add(topic{recurringError, cmp.Or(path.Ext(c.File), c.Tool), class}, habits.Sighting(c))
		}
	}
	for _, p := range tallied(tally) {
		if p.Kind == recurringError {
			p.Summary = fmt.Sprintf("edits ran into %s %s", p.Error, text.Count(p.Count, "time"))
		}
		h.offer(p)
	}
}

// filesFor returns the view that has a path which a hub may either track or ignore.
func filesFor(in *rule.Input, name string) fs.FS {
	if in.Has(name) {
		return in.Files
	}
	return in.Disk
}

// readOptional parses a source file, or returns false if there is none to be had.
func readOptional[T any](in *rule.Input, name string, parse func([]byte) (T, error)) (parsed T, ok bool) {
	raw, err := rule.ReadFile(filesFor(in, name), name)
	if err == nil {
		parsed, err = parse(raw)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		in.Unreadable(name, err)
	}
	return parsed, err == nil
}

// admit lists a source file in the report, and reports whether its entries are recent enough to use.
func (h *collector) admit(file, stamp string, entries int) bool {
	date, _ := records.ParseTime(stamp)
	h.in.Count(path.Base(file), rule.Source{Files: 1, Records: entries, Newest: date})
	if h.isRecent(stamp) {
		h.noteSource(file, entries)
	}
	return h.isRecent(stamp)
}

func (h *collector) readAccumulator() {
	accumulator, ok := readOptional(h.in, accumulatorFile, rule.ParseSummary)
	sequences := accumulator.Get("skill_patterns").Map()
	if !ok || !h.admit(accumulatorFile, accumulator.Get("last_processed").String(), len(sequences)) {
		return
	}
	h.skillSignals += len(sequences)
	for sequence, seen := range sequences {
		sessions := int64(len(seen.Get("sessions").Array()))
		if mature := seen.Get("mature"); mature.Bool() || !mature.Exists() && sessions > 1 {
			h.offerCounted(workflow, sequence, max(seen.Get("total").Int(), sessions), accumulatorFile)
		}
	}
}

// readSummaries takes the newest file of each kind in patterns/.
func (h *collector) readSummaries() {
	recent := pie.Filter(rule.Summaries(h.in, hub.PatternsDir), func(s rule.Summary) bool { return s.In(h.window) })
	kindOf := func(s rule.Summary) string { return strings.Split(path.Base(s.Path), "_")[0] }
	entries := 0
	for _, summary := range rule.Distinct(recent, kindOf) {
		list := summary.Get("correction_patterns").Array()
		workflows, scripts := summary.Get("workflow_patterns").Array(), summary.Get("script_ideas").Array()
		entries += len(list) + len(workflows) + len(scripts)
		h.skillSignals += len(workflows) + len(scripts)
		for _, entry := range list {
			file := files.Slashed(entry.Get("file").String())
			if !strings.Contains(file, hub.QueueDir+"/") && !h.isHot(file) {
				h.offerCounted(hotFile, file, entry.Get("correction_count").Int(), summary.Path)
			}
		}
		for _, entry := range workflows {
			steps := sequenceOf(firstOf(entry, "pattern", "sequence"))
			h.offerCounted(workflow, steps, firstOf(entry, "count", "occurrences").Int(), summary.Path)
		}
		for _, entry := range scripts {
			if score := entry.Get("score"); !score.Exists() || score.Float() >= h.in.Config.CandidateMinScore {
				h.offerCounted(scriptIdea, entry.Get("pattern").String(), entry.Get("count").Int(), summary.Path)
			}
		}
	}
	h.noteSource(hub.PatternsDir, entries)
}

// isHot reports whether the corrections themselves gave the file, under any
// root. Their count is the better one, for it leaves out noise.
func (h *collector) isHot(file string) bool {
	for more := true; more; _, file, more = strings.Cut(file, "/") {
		known, hot := h.found[topic{Kind: hotFile, Subject: file}]
		if hot && !hub.Within(known.Evidence[0].File, hub.PatternsDir) {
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
	written := strings.Join(pie.Map(value.Array(), gjson.Result.String), "→")
	tools := pie.Map(strings.Split(strings.ReplaceAll(written, "->", "→"), "→"), strings.TrimSpace)
	if slices.Contains(tools, "unknown") {
		return ""
	}
	return strings.Join(tools, "→")
}

// readReleaseNotes takes what the hub's owner noted about recent versions of Claude Code.
func (h *collector) readReleaseNotes() {
	root, ok := readOptional(h.in, hub.UserInsightsFile, parseYAML)
	if !ok {
		return
	}
	var notes []*yaml.Node
	for pair := range slices.Chunk(root.Content, 2) {
		if key, list := pair[0], pair[1]; list.Kind == yaml.SequenceNode && key.Value != "versions_covered" {
			notes = append(notes, list.Content...)
		}
	}
	if !h.admit(hub.UserInsightsFile, cmp.Or(scalar(root, "review_date"), scalar(root, "last_reviewed")), len(notes)) {
		return
	}
	for _, note := range pie.Top(notes, maxPerKind) {
		at := rule.Evidence{Position: records.Position{File: hub.UserInsightsFile, Line: note.Line}}
		p := newPattern(topic{Kind: releaseNote, Subject: note.Value}, 1, at)
		p.Summary = "is noted 1 time in the review of Claude Code's releases"
		h.offer(p)
	}
}

// parseYAML also refuses conflict markers, some of which YAML would take for text.
func parseYAML(raw []byte) (*yaml.Node, error) {
	if text.HasConflict(text.Clean(raw)) {
		return nil, rule.ErrConflict
	}
	return text.ParseYAML(raw)
}

func scalar(mapping *yaml.Node, key string) string {
	if value := text.FindYAML(mapping, key); value != nil && value.Tag != "!!null" {
		return value.Value
	}
	return ""
}
