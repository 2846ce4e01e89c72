package fleet

import (
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
	"hubsync/pipeline"
)

// Report is the newest report, whichever program wrote it.
type Report struct {
	Path     string
	Markdown string
	// Learned is hubsync's own newest report, or nil. It is an older one than Path if another program wrote that.
	Learned *pipeline.Report
}

// IsHubsyncs reports whether Learned is the report at Path.
func (r Report) IsHubsyncs() bool { return r.Learned != nil && r.Learned.Path == r.Path }

// Report fails if the hub has none. Its notices name what was left out: reports dated in the future, and damaged ones.
func (s *Newest) Report() (Report, []hint.Notice, error) {
	notices := state.FutureReports(s.hub.Now(), s)
	files := pastReports{s, s.hub.Now()}
	learned, err := pipeline.Latest(files)
	notices = append(notices, hint.NoticesOf(err)...)
	name, markdown, err := pipeline.LatestText(files)
	return Report{Path: name, Markdown: markdown, Learned: learned}, notices, err
}

// ReportToRead is Report without the findings that the user has dropped or rejected since it was written.
func (s *Newest) ReportToRead() (Report, []hint.Notice, error) {
	report, notices, err := s.Report()
	if report.Learned == nil {
		return report, notices, err
	}
	vetoes, vetoErr := lesson.Open(s.hub.Env, s.hub).Dropped()
	items, _, itemsErr := s.Items() // `wrk list` names the damaged ones
	var rejected []string
	for _, item := range items {
		if item.Rejected() {
			rejected = append(rejected, item.ID)
		}
	}
	findings := report.Learned.Phases.All()
	report.Learned.Hide(vetoes, rejected)
	if report.IsHubsyncs() && !reflect.DeepEqual(findings, report.Learned.Phases.All()) {
		report.Markdown = report.Learned.Markdown()
	}
	return report, append(notices, hint.NoticesOf(errors.Join(vetoErr, itemsErr))...), err
}

// pastReports hides reports from the future. One that was written under a wrong clock
// would otherwise pass for the newest, and hide a nightly that has stopped.
type pastReports struct {
	fs.FS
	now time.Time
}

func (r pastReports) ReadDir(folder string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(r.FS, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return state.IsFromFuture(e.Name(), r.now) }), err
}
