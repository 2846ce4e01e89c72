package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
)

type lessonRow struct {
	lesson.Entry
	NewProject bool // it is the first of its project
	Facts      []fact
	Grounds    []string
}

// ProjectName leaves out the folder or remote that follows a name which two projects share.
func (row lessonRow) ProjectName() string {
	name, _, _ := strings.Cut(row.Project, " (")
	return name
}

type lessonsData struct{ Rows []lessonRow }

func (s *Server) lessonsPage(r *http.Request, v *view) error {
	h, _, err := s.reloaded(r.Context())
	if err != nil {
		return err
	}
	book := lesson.Open(s.env, h)
	// What was learned before can still be shown.
	skipped, err := book.CatchUp(r.Context())
	v.Warnings = slices.Concat(skipped, hint.NoticesOf(err))
	entries, err := book.ListAll(project.NewGate(s.env, h).Place(project.Session{Dir: s.dir}))
	if _, isSkipped := errors.AsType[lesson.Skipped](err); isSkipped {
		v.Warnings, err = append(v.Warnings, hint.NoticeOf(err)), nil
	}
	slices.SortStableFunc(entries, func(a, b lesson.Entry) int { return cmp.Compare(a.Project, b.Project) })
	var data lessonsData
	for i, e := range entries {
		data.Rows = append(data.Rows, lessonRow{
			Entry: e, NewProject: i == 0 || entries[i-1].Project != e.Project,
			Facts: factsAt(e.Evidence), Grounds: book.Grounds(e),
		})
	}
	v.Data = data
	return err
}
