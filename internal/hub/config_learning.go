package hub

import "time"

// AgentStepVariable is 1 in the environment of the agent step, whose sessions are not the user's work.
const AgentStepVariable = "HUBSYNC_AGENT_STEP"

// Learning holds the keys of phases 2 to 4, the planning loop and the agent step.
type Learning struct {
	Repositories     []string `yaml:"repositories"` // beside the hub and its submodules
	RecurringCommits int      `yaml:"recurring_commits"`

	LessonSessions int `yaml:"lesson_sessions"`
	MemoryChecks   int `yaml:"memory_checks"`

	PatternOccurrences int     `yaml:"pattern_occurrences"`
	SkillMinOneShot    float64 `yaml:"skill_min_one_shot"`

	LowConsensus        float64 `yaml:"low_consensus"`
	LowAverageConsensus float64 `yaml:"low_average_consensus"`
	ConsensusDrop       float64 `yaml:"consensus_drop"`
	DegradedRuns        int     `yaml:"degraded_runs"`
	TimeoutPercent      int     `yaml:"timeout_percent"`
	RecurringSplits     int     `yaml:"recurring_splits"`
	StanceItems         int     `yaml:"stance_items"`
	ScopeCreepItems     int     `yaml:"scope_creep_items"`
	DriftCorrections    int     `yaml:"drift_corrections"`

	AgentCommand Command       `yaml:"agent_command" local:"only"`
	AgentTimeout time.Duration `yaml:"agent_timeout"`
}

func defaultLearning() Learning {
	return Learning{
		RecurringCommits: 3,
		LessonSessions:   3, MemoryChecks: 5,
		PatternOccurrences: 3, SkillMinOneShot: 0.5,
		LowConsensus: 70, LowAverageConsensus: 65, ConsensusDrop: 10, DegradedRuns: 3, TimeoutPercent: 20,
		RecurringSplits: 3, StanceItems: 5, ScopeCreepItems: 3, DriftCorrections: 3,
		AgentTimeout: 10 * time.Minute,
	}
}
