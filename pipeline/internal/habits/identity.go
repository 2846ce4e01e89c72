package habits

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
)

// keepIdentity gives a lesson's finding the rule, project and subject of the item that stands for it. An item is
// known by these three, and they would otherwise change as the counts shift.
func keepIdentity(in *rule.Input, f rule.Finding, failures []failure) rule.Finding {
	for _, item := range in.Filed {
		about := item.About()
		if !slices.Contains([]string{ruleMistake, ruleRunFirst, ruleRefusal}, about.Rule) {
			continue
		}
		if about.ID == f.ID || about.ID == "" && wasFiledFor(in, item, f, failures) {
			f.Rule, f.Project, f.Subject = about.Rule, about.Project, about.Subject
			if item.Rejected() {
				break
			}
		}
	}
	return f
}

// wasFiledFor reports whether an item without a finding's id, as earlier releases filed them, is about a lesson:
// it has its subject, cites one of its calls, or was its item in an earlier report.
func wasFiledFor(in *rule.Input, item rule.Filed, f rule.Finding, failures []failure) bool {
	about := item.About()
	return slices.ContainsFunc(failures, func(failed failure) bool {
		return failed.session.Place.Shared && failed.session.Project == about.Project &&
			isSubjectOf(*f.Lesson, about.Subject) ||
			strings.Contains(item.Body, " "+failed.Source.String()+"`")
	}) || slices.ContainsFunc(in.Reports, func(past rule.Past) bool {
		return slices.ContainsFunc(past.Phases.Findings(about.Rule), func(earlier rule.Finding) bool {
			return earlier.ID == f.ID && earlier.Key() == about.Key()
		})
	})
}

// hasReleasedItem reports whether an open or rejected item says that a program keeps failing with the same error.
// An earlier release filed those as mistakes, and such failures are now found as failing calls.
func hasReleasedItem(in *rule.Input, project, program string) bool {
	return slices.ContainsFunc(in.Filed, func(item rule.Filed) bool {
		about := item.About()
		return about.ID == "" && about.Rule == ruleMistake && about.Project == project &&
			(!item.Finished() || item.Rejected()) &&
			strings.Contains(about.Subject, " (error ") && strings.HasPrefix(about.Subject, path.Base(program)+" ")
	})
}

func isSubjectOf(l lesson.Learned, subject string) bool {
	return subjectOf(l) == subject ||
		slices.ContainsFunc(l.Mistakes, func(m toolcall.Mistake) bool { return m.Subject() == subject })
}

// lessonOfReleasedItem finds the lesson for an item that does not hold it, as those of earlier releases do not.
func lessonOfReleasedItem(in *rule.Input, about rule.Finding) *lesson.Learned {
	ctx := context.Background()
	for _, f := range recurringLessons(ctx, in) {
		if f.Key() == about.Key() {
			return f.Lesson
		}
	}
	// Without the successes, the fold has the lessons that have ended too.
	failed := pie.Filter(observed(ctx, in), func(o lesson.Observation) bool { return o.Event != lesson.Worked })
	for _, l := range lesson.Fold(failed, "", time.Time{}) {
		if isSubjectOf(l, about.Subject) && slices.Contains(activityOf(ctx, in).projectsOf(l), about.Project) {
			return &l
		}
	}
	return lesson.Released(in.Files, about.Project, about.Subject)
}
