package newest

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/syncstatus"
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

// Report fails if the hub has none. Its notices name what was set aside: reports dated in the future, and damaged ones.
func (s *State) Report() (Report, []hint.Notice, error) {
	notices := syncstatus.FutureReports(s.hub.Now(), s.Views()...)
	files := reports{s.Views(), s.hub.Now()}
	learned, err := pipeline.Latest(files)
	notices = append(notices, hint.NoticesOf(err)...)
	name, markdown, err := pipeline.LatestText(files)
	return Report{Path: name, Markdown: markdown, Learned: learned}, notices, err
}

// reports is the reports of several views as one folder, less those from the future: one written
// under a wrong clock would otherwise pass for the newest, and hide a nightly that has stopped.
type reports struct {
	views []fs.FS
	now   time.Time
}

func (r reports) Open(name string) (file fs.File, err error) {
	for _, view := range r.views {
		file, err = view.Open(name)
		if err == nil {
			break
		}
	}
	return file, err
}

func (r reports) ReadDir(folder string) ([]fs.DirEntry, error) {
	var all []fs.DirEntry
	for _, view := range r.views {
		entries, err := fs.ReadDir(view, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		all = append(all, entries...)
	}
	all = slices.DeleteFunc(all, func(entry fs.DirEntry) bool { return syncstatus.IsFromFuture(entry.Name(), r.now) })
	slices.SortFunc(all, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(all, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
