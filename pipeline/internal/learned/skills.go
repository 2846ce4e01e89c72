package learned

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/stored"
	"hubsync/internal/yamledit"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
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

	corrected []records.Position
}

// readSkills scores the skills that recent sessions loaded, and finds the weak ones among those and in the file.
func (h *harvest) readSkills(scoresFile []byte) map[string]*skillUsage {
	usage := h.measureSkills()
	for name, used := range usage {
		if used.OneShotRate < h.in.Config.SkillMinOneShot && len(used.corrected) > 0 {
			weak := pattern{
				Kind:    weakSkill,
				Subject: name,
				Count:   used.Sessions,
				Summary: fmt.Sprintf("was corrected by the user in %d of %d sessions", len(used.corrected), used.Sessions),
			}
			for _, at := range used.corrected[max(0, len(used.corrected)-phase.MaxEvidence):] {
				weak.Evidence = append(weak.Evidence, phase.Evidence{Position: at})
			}
			h.offer(weak)
		}
	}
	tracked := h.readTrackedSkills(scoresFile, usage)
	h.skillSignals += len(usage) + tracked
	if len(usage) > 0 {
		h.sources = append(h.sources, "skill use")
	}
	if tracked > 0 {
		h.sources = append(h.sources, path.Base(hub.SkillScoresFile))
	}
	return usage
}

func (h *harvest) measureSkills() map[string]*skillUsage {
	usage := map[string]*skillUsage{}
	if h.in.Activity == nil {
		return usage
	}
	correctedAt := map[string]records.Position{}
	for _, c := range rework.In(h.in.Corrections, h.window) {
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
			used := cmp.Or(usage[skill], &skillUsage{})
			usage[skill] = used
			used.Sessions++
			used.LastUsed = max(used.LastUsed, session.End.UTC().Format(time.DateOnly))
			if at, corrected := correctedAt[session.ID]; corrected {
				used.corrected = append(used.corrected, at)
			}
		}
	}
	for _, used := range usage {
		used.UsageRate = rate(used.Sessions, max(sessions, used.Sessions))
		used.OneShotRate = rate(used.Sessions-len(used.corrected), used.Sessions)
	}
	return usage
}

func rate(part, whole int) float64 { return math.Round(100*float64(part)/float64(whole)) / 100 }

// readTrackedSkills returns how many skills another tool has a recent one-shot rate for.
func (h *harvest) readTrackedSkills(raw []byte, measured map[string]*skillUsage) (tracked int) {
	root, err := parseYAML(raw)
	if err != nil {
		return 0 // It is reported when it comes to be written.
	}
	skills := yamledit.Find(root, "skills")
	if skills == nil || skills.Kind != yaml.MappingNode {
		return 0
	}
	for pair := range slices.Chunk(skills.Content, 2) {
		name, entry := pair[0], pair[1]
		oneShot, err := strconv.ParseFloat(scalar(entry, "one_shot_rate"), 64)
		if _, recent := h.isRecent(scalar(entry, "last_used")); err != nil || !recent {
			continue
		}
		tracked++
		sessions, _ := strconv.ParseInt(scalar(entry, "sessions_tracked"), 10, 32)
		if oneShot < h.in.Config.SkillMinOneShot && measured[name.Value] == nil {
			weak := single(weakSkill, name.Value, sessions, hub.SkillScoresFile, "has a low one-shot rate over %d sessions")
			weak.Evidence[0].Text = fmt.Sprintf("one_shot_rate %g", oneShot)
			h.offer(weak)
		}
	}
	return tracked
}

// setUsage replaces hubsync's key. With idle sources it only empties one that is there.
func setUsage(raw []byte, usage map[string]*skillUsage, idle bool) ([]byte, error) {
	root, err := parseYAML(raw)
	if err != nil {
		return nil, notUnderstood(hub.SkillScoresFile, err)
	}
	own := yamledit.Find(root, usageKey)
	if own == nil && idle {
		return raw, nil
	}
	if own != nil {
		version, _ := strconv.Atoi(scalar(own, "version"))
		if err := stored.CheckVersion(hub.SkillScoresFile+": its "+usageKey+" key", version, usageVersion); err != nil {
			return nil, err
		}
	}
	edited, err := yamledit.Set(raw, []string{usageKey}, struct {
		Version int                    `yaml:"version"`
		Days    int                    `yaml:"days"`
		Skills  map[string]*skillUsage `yaml:"skills"`
	}{usageVersion, recentDays, usage})
	if err != nil {
		return nil, notUnderstood(hub.SkillScoresFile, err)
	}
	return edited, nil
}
