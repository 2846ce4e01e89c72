package rule

// The numbers of the phases. They are in reports, in the source of work items and in `learn --phase`, so they
// never change. No other file knows them.
const (
	Insights = iota + 1
	Reflect
	Knowledge
	Improve
	Trends
	Feedback
	Candidates
	Review
	Audit
	Report
)

// The sources that a phase may be unable to do without.
const (
	SourceCorrections = "corrections"
	SourceSessions    = "sessions"
	SourceItems       = "work items"
	SourceReports     = "earlier reports"
)

// Phase is a row of the report's table. Its work is done by the rules that name it.
type Phase struct {
	Number    int
	Name      string
	Mandatory bool     // its failure fails the run
	Weekly    bool     // it runs on Sundays
	Needs     []string // the sources without which it fails
	Prompt    string   // what the agent step is asked after it, if anything
	Problems  string   // what its row calls the problems that it counts, if it does
}

// All lists the phases before the report, in order.
func All() []Phase {
	return []Phase{
		{Number: Insights, Name: "Insights", Prompt: "/insights", Mandatory: true, Needs: []string{SourceSessions}},
		{Number: Reflect, Name: "Reflect", Prompt: "/reflect"},
		{Number: Knowledge, Name: "Knowledge", Prompt: "/knowledge"},
		{Number: Improve, Name: "Improve", Prompt: "/improve", Mandatory: true, Needs: []string{SourceCorrections}},
		{Number: Trends, Name: "Correction Trends", Needs: []string{SourceCorrections}, Problems: "escalated types"},
		{Number: Feedback, Name: "WRK Feedback", Needs: []string{SourceItems}},
		{Number: Candidates, Name: "Candidates", Needs: []string{SourceItems, SourceSessions}},
		{Number: Review, Name: "Report Review", Needs: []string{SourceReports}, Problems: "escalated recurring issues"},
		{Number: Audit, Name: "Coverage Audit", Weekly: true, Needs: []string{SourceSessions}},
	}
}
