package hub

import (
	"slices"
	"strings"
)

// Paths within a hub, relative to its root and with forward slashes.
const (
	ConfigFile      = ".claude/hubsync.yaml"
	LocalConfigFile = ".claude/hubsync.local.yaml"
	SettingsFile    = ".claude/settings.json"

	QueueDir    = ".claude/work-queue"
	MemoryDir   = ".claude/memory"
	ProfileDir  = MemoryDir + "/profile"
	SkillsDir   = ".claude/skills"
	PlanningDir = "scripts/planning/results"

	StateDir       = ".claude/state"
	CandidatesDir  = StateDir + "/candidates"
	CorrectionsDir = StateDir + "/corrections"
	PatternsDir    = StateDir + "/patterns"
	SignalsDir     = StateDir + "/session-signals"

	ReflectHistoryDir   = StateDir + "/reflect-history"
	TrendsDir           = StateDir + "/trends"
	InsightsDir         = StateDir + "/cc-insights"
	ReportsDir          = StateDir + "/learning-reports"
	PipelineDir         = StateDir + "/pipeline" // what the pipeline remembers between nights
	LearnedPatternsFile = StateDir + "/learned-patterns.json"
	SkillScoresFile     = StateDir + "/skill-scores.yaml"
	UserInsightsFile    = StateDir + "/cc-user-insights.yaml"
	TrendMetaFile       = StateDir + "/correction-trend-meta.json"

	// These never enter git.
	SessionsDir   = StateDir + "/sessions"
	UnsharedDir   = SessionsDir + "/unshared" // records of folders a machine does not contribute
	ArchiveDir    = StateDir + "/sessions-archive"
	ActiveWRKFile = StateDir + "/active-wrk"
)

// JoinedSetting is on in the git config of a clone that `hubsync join` made.
const JoinedSetting = "hubsync.joined"

// ContributedPaths are the state folders that any machine may publish.
func ContributedPaths() []string {
	return []string{CandidatesDir, CorrectionsDir, PatternsDir, SignalsDir}
}

// SyncedPaths are all the state folders and files that enter git.
func SyncedPaths() []string {
	return append(ContributedPaths(),
		ReflectHistoryDir, TrendsDir, InsightsDir, ReportsDir, PipelineDir,
		LearnedPatternsFile, SkillScoresFile, UserInsightsFile, TrendMetaFile)
}

// PublishedPaths are the synced folders and files that this machine publishes.
func (h *Hub) PublishedPaths() []string {
	return slices.DeleteFunc(SyncedPaths(), func(path string) bool {
		if slices.Contains(ContributedPaths(), path) {
			return !slices.Contains(h.Machine.Contributes, strings.TrimPrefix(path, StateDir+"/"))
		}
		return !h.IsPrimary()
	})
}

// RecordDir is where this machine writes records meant for one of the
// ContributedPaths: the folder itself, or ignored storage that the archive collects.
func (h *Hub) RecordDir(folder string) string {
	if slices.Contains(h.PublishedPaths(), folder) {
		return folder
	}
	return UnsharedDir + strings.TrimPrefix(folder, StateDir)
}

// Within reports whether path is one of roots or lies below one.
func Within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		rest, ok := strings.CutPrefix(path, root)
		return ok && (rest == "" || rest[0] == '/')
	})
}
