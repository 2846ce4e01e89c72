package knowledge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

// Other jobs regenerate the file's "skills", so hubsync's figures go under a
// key of their own. That also makes the update one edit, however many skills there are.
const (
	usageKey     = "skill_usage"
	usageVersion = 1
)

type skillUsage struct {
	Sessions    int     `yaml:"sessions"`
	UsageRate   float64 `yaml:"usage_rate"`    // of all sessions
	OneShotRate float64 `yaml:"one_shot_rate"` // of its sessions, those in which the user corrected nothing
	LastUsed    string  `yaml:"last_used"`

	corrected []rule.Evidence
}

// measureSkills scores the skills that recent sessions loaded, and finds the weak ones.
func (h *collector) measureSkills() {
	if h.in.Activity == nil {
		return
	}
	correctedAt := map[string]records.Position{}
	for _, c := range habits.CorrectionsIn(h.in.Corrections, h.window) {
		if c.Type == records.UserCorrection && c.SessionID != "" {
			correctedAt[c.SessionID] = c.Source
		}
	}
	sessions := 0
	for _, session := range h.in.Activity.Since(h.window.Start) {
		if session.Detailed {
			sessions++
		}
		for _, skill := range session.Skills {
			skill = h.in.Clean(skill)
			used := cmp.Or(h.usage[skill], &skillUsage{})
			h.usage[skill] = used
			used.Sessions++
			used.LastUsed = max(used.LastUsed, session.End.UTC().Format(time.DateOnly))
			if at, corrected := correctedAt[session.ID]; corrected {
				used.corrected = append(used.corrected, rule.Evidence{Position: at})
			}
		}
	}
	h.noteSource("skill use", len(h.usage))
	h.skillSignals += len(h.usage)
	for name, used := range h.usage {
		used.UsageRate = rate(used.Sessions, max(sessions, used.Sessions))
		used.OneShotRate = rate(used.Sessions-len(used.corrected), used.Sessions)
		if used.OneShotRate < h.in.Config.SkillMinOneShot && len(used.corrected) > 0 {
			summary := fmt.Sprintf("was corrected by the user in %d of %d sessions", len(used.corrected), used.Sessions)
			h.offer(pattern{topic{Kind: weakSkill, Subject: name}, summary, used.Sessions, rule.Newest(used.corrected)})
		}
	}
}

func rate(part, whole int) float64 { return math.Round(100*float64(part)/float64(whole)) / 100 }

// readTrackedSkills finds the weak skills among those that only another tool has a recent one-shot rate for.
func (h *collector) readTrackedSkills() {
	// A file that cannot be read is reported when it comes to be written.
	raw, _ := h.in.Edits.Read(hub.SkillScoresFile)
	root, err := parseYAML(raw)
	if err != nil {
		return
	}
	skills, tracked := text.FindYAML(root, "skills"), 0
	if skills == nil || skills.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(skills.Content, 2) {
		name, entry := pair[0].Value, pair[1]
		oneShot, err := strconv.ParseFloat(scalar(entry, "one_shot_rate"), 64)
		if err != nil || !h.isRecent(scalar(entry, "last_used")) {
			continue
		}
		tracked++
		if oneShot < h.in.Config.SkillMinOneShot && h.usage[name] == nil {
			sessions, _ := strconv.ParseInt(scalar(entry, "sessions_tracked"), 10, 32)
			fact := rule.Cite(hub.SkillScoresFile, "one_shot_rate %g", oneShot)
			h.offer(newPattern(topic{Kind: weakSkill, Subject: name}, int(sessions), fact))
		}
	}
	h.noteSource(hub.SkillScoresFile, tracked)
	h.skillSignals += tracked
}

// setUsage replaces hubsync's key. If no source had recent entries, it empties the key but does not add one.
func setUsage(raw []byte, usage map[string]*skillUsage, idle bool) ([]byte, error) {
	root, err := parseYAML(raw)
	if err != nil {
		return nil, notUnderstood(hub.SkillScoresFile, err)
	}
	own := text.FindYAML(root, usageKey)
	if own == nil && idle {
		return raw, nil
	}
	if own != nil {
		version, _ := strconv.Atoi(scalar(own, "version"))
		if err := files.CheckVersion(hub.SkillScoresFile+": its "+usageKey+" key", version, usageVersion); err != nil {
			return nil, err
		}
	}
	edited, err := text.SetYAML(raw, []string{usageKey}, struct {
		Version int                    `yaml:"version"`
		Days    int                    `yaml:"days"`
		Skills  map[string]*skillUsage `yaml:"skills"`
	}{usageVersion, recentDays, usage})
	if err != nil {
		return nil, notUnderstood(hub.SkillScoresFile, err)
	}
	return edited, nil
}
