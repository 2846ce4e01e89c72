package knowledge

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
)

// Other tools append to the file's "patterns" and trim it, so hubsync's go under a key of their own.
const (
	patternsKey     = "hubsync"
	patternsVersion = 1
)

// readRecommendations finds what other tools' entries in learned-patterns.json keep recommending.
func (h *collector) readRecommendations() {
	// A file that cannot be read is reported when it comes to be written.
	raw, _ := h.in.Edits.Read(hub.LearnedPatternsFile)
	file, _ := rule.ParseSummary(raw)
	tally, at := rule.Tally[topic]{}, records.Position{File: hub.LearnedPatternsFile}
	for _, entry := range file.Get("patterns").Array() {
		session, recent := firstOf(entry, "session_id", "timestamp").String(), h.isRecent(entry.Get("timestamp").String())
		for _, advice := range entry.Get("recommendations").Array() {
			if recent && advice.Type == gjson.String {
				see(tally, topic{Kind: remark, Subject: advice.Str}, session, 1, at)
			}
		}
	}
	h.noteSource(at.File, len(tally))
	for _, p := range tallied(tally) {
		h.offerCounted(remark, p.Subject, int64(p.Count), at.File)
	}
}

// setPatterns replaces hubsync's key. If no source had recent entries, it empties the key but does not add one.
func setPatterns(raw []byte, patterns []pattern, idle bool) ([]byte, error) {
	content, style, err := text.DecodeExactly(raw)
	if err != nil {
		return nil, notUnderstood(hub.LearnedPatternsFile, err)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{\n  \"patterns\": []\n}\n")
	}
	file, err := rule.ParseObject(content)
	if err != nil {
		return nil, notUnderstood(hub.LearnedPatternsFile, err)
	}
	own := file.Get(patternsKey)
	version := int(own.Get("version").Int())
	err = files.CheckVersion(hub.LearnedPatternsFile+": its "+patternsKey+" key", version, patternsVersion)
	if err != nil {
		return nil, err
	}
	if idle && !own.Exists() {
		return raw, nil
	}
	value, err := json.MarshalIndent(struct {
		Version  int       `json:"version"`
		Patterns []pattern `json:"patterns"`
	}{patternsVersion, patterns}, "  ", "  ")
	if err != nil {
		return nil, err
	}
	if own.Exists() {
		content, err = sjson.SetRawBytes(content, patternsKey, value)
	} else {
		content = addKey(content, patternsKey, value)
	}
	return style.Encode(content), err
}

// addKey adds a last key to a valid JSON object. sjson would drop the white space around the object.
func addKey(object []byte, key string, value []byte) []byte {
	end := len(bytes.TrimRight(object[:bytes.LastIndexByte(object, '}')], " \t\r\n"))
	lead := ",\n"
	if object[end-1] == '{' {
		lead = "\n"
	}
	return slices.Concat(object[:end], []byte(lead+`  "`+key+`": `), value, object[end:])
}
