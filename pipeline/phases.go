package pipeline

import (
	"hubsync/pipeline/internal/agent"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/commits"
	"hubsync/pipeline/internal/learned"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/planning"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/sessions"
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
			sessions.Insights, planning.Review, agent.Step("/insights"),
		}},

		{number: 2, name: "Reflect", parts: []phase.Func{
			commits.Run, agent.Step("/reflect"),
		}},

		{number: 3, name: "Knowledge", parts: []phase.Func{
			learned.KeepLessons, learned.CheckMemory, agent.Step("/knowledge", learned.CheckMemory),
		}},

		{number: 4, name: "Improve", mandatory: true, needs: []string{sourceCorrections}, parts: []phase.Func{
			learned.Improve, agent.Step("/improve", learned.MarkAgain, learned.Improve),
		}},

		{number: 5, name: "Correction Trends", needs: []string{sourceCorrections}, parts: []phase.Func{rework.Trends}},

		{number: 6, name: "WRK Feedback", needs: []string{sourceItems}, parts: []phase.Func{backlog.Feedback}},

		{
			number: 7,
			name:   "Candidates",
			needs:  []string{sourceItems, sourceSessions},
			parts:  []phase.Func{sessions.Propose, backlog.Candidates},
		},

		{number: 8, name: "Report Review", needs: []string{sourceReports}, parts: []phase.Func{backlog.Review}},

		{number: 9, name: "Coverage Audit", needs: []string{sourceSessions}, parts: []phase.Func{sessions.Audit}},
	}
}
