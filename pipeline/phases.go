package pipeline

import (
	"hubsync/pipeline/internal/action"
	"hubsync/pipeline/internal/agent"
	"hubsync/pipeline/internal/feedback"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/improve"
	"hubsync/pipeline/internal/insights"
	"hubsync/pipeline/internal/knowledge"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/planning"
	"hubsync/pipeline/internal/reflection"
	"hubsync/pipeline/internal/review"
	"hubsync/pipeline/internal/trends"
)

// step is a phase as the runner sees it.
type step struct {
	number    int
	name      string
	mandatory bool
	needs     []string // the sources without which it fails
	parts     []phase.Func
}

// steps lists the phases before the report, which is phase 10.
func steps() []step {
	return []step{
		{number: 1, name: "Insights", mandatory: true, needs: []string{sourceSessions}, parts: []phase.Func{
			insights.Run, planning.Review, agent.Step("/insights"),
		}},

		{number: 2, name: "Reflect", parts: []phase.Func{
			reflection.Run, agent.Step("/reflect"),
		}},

		{number: 3, name: "Knowledge", parts: []phase.Func{
			knowledge.KeepLessons, knowledge.CheckMemory, agent.Step("/knowledge", knowledge.CheckMemory),
		}},

		{number: 4, name: "Improve", mandatory: true, needs: []string{sourceCorrections}, parts: []phase.Func{
			improve.Run, agent.Step("/improve", knowledge.MarkAgain, improve.Run),
		}},

		{number: 5, name: "Correction Trends", needs: []string{sourceCorrections}, parts: []phase.Func{trends.Run}},

		{number: 6, name: "WRK Feedback", needs: []string{sourceItems}, parts: []phase.Func{feedback.Run}},

		{
			number: 7,
			name:   "Candidates",
			needs:  []string{sourceItems, sourceSessions},
			parts:  []phase.Func{habits.Propose, action.Run},
		},

		{number: 8, name: "Report Review", needs: []string{sourceReports}, parts: []phase.Func{review.Run}},

		{number: 9, name: "Coverage Audit", needs: []string{sourceSessions}, parts: []phase.Func{habits.Audit}},
	}
}
