package workqueue

import (
	"fmt"
	"path"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// The frontmatter in which an item says whether finishing it helped, and since when that is known.
const (
	KeyEffect   = "effect"
	KeyEffectAt = "effect_at"
)

// Verdict is whether finishing an item helped.
type Verdict struct {
	Text   string // one line of plain text
	Reopen bool
	// Unpublished marks a move in the working tree, so that Publish carries it to the remote.
	Unpublished bool
}

// Judge returns the item with a verdict in its frontmatter and at the end of its body, and the path where it belongs.
func (item Item) Judge(verdict Verdict, now time.Time) (state.Change, error) {
	now = now.UTC().Truncate(time.Second)
	judged := state.Change{Path: item.Path}
	fields := []field{{KeyEffect, verdict.Text}, {KeyEffectAt, now}}
	section := fmt.Sprintf("\n\n## Verdict, %s\n%s", now.Format(time.DateOnly), text.Markdown(verdict.Text))
	if verdict.Reopen {
		judged.Path = path.Join(hub.QueueDir, statusPending, path.Base(item.Path))
		section += ". Reopened"
		fields = append(fields,
			field{"status", statusPending}, field{"updated_at", now}, field{"completed_at", nil}, field{"completed", nil})
		if verdict.Unpublished && !item.Waiting() {
			fields = append(fields, field{keyMovedFrom, item.Path})
		}
	}
	content, err := item.rewritten(fields...)
	decoded, style := text.Decode(content)
	judged.Content = style.Encode([]byte(strings.TrimRight(string(decoded), "\n") + section + ".\n"))
	return judged, err
}
