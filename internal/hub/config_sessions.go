package hub

import "fmt"

// SessionRules holds the thresholds of the rules that read sessions' tool calls.
type SessionRules struct {
	PollutionTasks int `yaml:"pollution_tasks"`
	PlanModeFiles  int `yaml:"plan_mode_files"`
	LoopRepeats    int `yaml:"loop_repeats"`
	ScopeCalls     int `yaml:"scope_calls"`

	HabitSessions    int `yaml:"habit_sessions"`
	RepetitiveCalls  int `yaml:"repetitive_calls"`
	FailingPercent   int `yaml:"failing_percent"`
	BrittleSessions  int `yaml:"brittle_sessions"`
	UntestedSessions int `yaml:"untested_sessions"`

	WorkflowRuns  int `yaml:"workflow_runs"`
	WorkflowCalls int `yaml:"workflow_calls"`
}

func defaultSessionRules() SessionRules {
	return SessionRules{
		PollutionTasks: 3, PlanModeFiles: 3, LoopRepeats: 5, ScopeCalls: 15,
		HabitSessions: 3, RepetitiveCalls: 5, FailingPercent: 50, BrittleSessions: 2, UntestedSessions: 2,
		WorkflowRuns: 3, WorkflowCalls: 5,
	}
}

func (r SessionRules) validate() error {
	if r.FailingPercent > 100 {
		return fmt.Errorf("pipeline.failing_percent is %d, and must be at most 100", r.FailingPercent)
	}
	return nil
}
