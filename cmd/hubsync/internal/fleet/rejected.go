package fleet

import (
	"context"

	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/lesson"
	"hubsync/pipeline"
)

// dropFindings drops the findings that some rejected items stand for, so that no session is told their lessons.
func dropFindings(ctx context.Context, h *hub.Hub, items []workqueue.Item) error {
	book := lesson.Open(h.Env, h)
	report, _, _ := OpenNewest(ctx, h).Report() // Without one, an item's own frontmatter has to tell.
	for _, item := range items {
		for id, project := range pipeline.FindingsOf(item, report.Learned) {
			if err := book.DropListed(ctx, id, project); err != nil {
				return err
			}
		}
	}
	// The book itself knows the lessons of an earlier release's items.
	return book.Refresh(ctx)
}
