package web

import (
	"net/http"
	"slices"
	"time"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline"
)

// oldAfter is the age at which a report has plainly missed a night.
const oldAfter = 48 * time.Hour

type reportData struct {
	*pipeline.Report        // nil if another program wrote the newest report
	Foreign          string // which is then this Markdown

	Old           bool
	Needs         []hint.Notice
	Open, Settled []finding
	Verdicts      []verdict
	Filed         []*workItem // by this run, and not shown with a finding
}

// verdict says whether finishing an item helped.
type verdict struct {
	Item   *workItem
	Effect string
}

func (s *Server) reportPage(r *http.Request, v *view) error {
	h, err := s.ownHub(r.Context())
	if err != nil {
		return err
	}
	newest := fleet.OpenNewest(r.Context(), h)
	latest, notices, err := newest.ReportToRead()
	if v.Warnings = notices; err != nil {
		return err
	}
	if !latest.IsHubsyncs() {
		v.Data = reportData{Foreign: latest.Markdown}
		return nil
	}
	items, _, err := newest.Items() // Their own page names the damaged ones.
	v.Data = presentState(latest.Learned, items, s.env.Now())
	return err
}

// presentState sets a report beside the items as they are now.
func presentState(report *pipeline.Report, queue []workqueue.Item, now time.Time) reportData {
	items := map[string]*workItem{}
	for _, item := range among(queue, queue) {
		// Of two files with one id, the unfinished one can still be acted on.
		if other := items[item.ID]; other == nil || other.Finished() {
			items[item.ID] = item
		}
	}
	data := reportData{Report: report, Old: now.Sub(report.Time) > oldAfter, Needs: needsOf(report)}
	hasFinding := map[string]bool{}
	rejected := slices.DeleteFunc(report.Phases.All(), func(f pipeline.Finding) bool { return !f.Rejected })
	for _, f := range append(report.Problems(), rejected...) {
		shown := findingOf(f, items[f.Filed])
		hasFinding[f.Filed] = true
		if f.Rejected || shown.Item != nil && shown.Item.Finished() {
			data.Settled = append(data.Settled, shown)
			continue
		}
		shown.New = report.IsNew(f) && !data.Old
		data.Open = append(data.Open, shown)
	}
	for _, judged := range slices.Backward(report.Items) {
		if judged.Effect != "" && items[judged.ID] != nil {
			data.Verdicts = append(data.Verdicts, verdict{items[judged.ID], judged.Effect})
		}
	}
	for _, created := range report.Created {
		if item := items[created.ID]; item != nil && !hasFinding[item.ID] {
			data.Filed = append(data.Filed, item)
		}
	}
	return data
}

func needsOf(report *pipeline.Report) (needs []hint.Notice) {
	for _, m := range report.Machines {
		if m.Archive.Warning != "" {
			needs = append(needs, hint.Notice{Message: "the archive of " + m.Name + ": " + m.Archive.Warning})
		}
	}
	for _, phase := range report.Phases {
		if phase.Status == "FAILED" {
			needs = append(needs, hint.Notice{Message: phase.Name + " failed: " + phase.Notes})
		}
	}
	return slices.Concat(needs, report.Health, report.Warnings, report.DamageNotices())
}

func findingOf(f pipeline.Finding, item *workItem) finding {
	shown := finding{Item: item, Insight: pipeline.Insight{
		ID: f.ID, Rule: f.Rule, Project: f.Project, Fix: f.Remedy(), USD: f.USD, Minutes: f.Minutes, Machines: f.Machines,
	}}
	f.Project = "" // The page links it, so the sentence leaves it out.
	shown.Summary = f.About()
	if f.ID != "" && !f.Rejected {
		shown.Drop = "hubsync lesson drop " + quoted(f.ID)
		if item != nil && item.Field("lesson") != "" {
			shown.Apply = "hubsync lesson apply " + quoted(f.ID)
		}
	}
	for _, e := range f.Evidence {
		shown.Facts = append(shown.Facts, fact{Text: e.Text, At: e.Position.String(), Machine: e.Machine})
	}
	return shown
}
