// Package workqueue reads, files and moves work items, and keeps their ids unique across machines.
package workqueue

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// Item is one file in the queue. A zero-byte file reserves an id, and has only the fields that its path gives.
type Item struct {
	ID          string    `json:"id"`
	Number      int       `json:"-"` // 0 unless the file is named WRK-N
	Title       string    `json:"title"`
	Path        string    `json:"path"`
	Folder      string    `json:"folder"` // the first below the queue; "" in its root
	Status      string    `json:"status"` // in lower case; the folder's if the file gives none
	Priority    string    `json:"priority,omitempty"`
	Source      string    `json:"source,omitempty"`
	Fingerprint string    `json:"fingerprint,omitempty"`
	Created     time.Time `json:"created_at,omitzero"`
	Completed   time.Time `json:"completed_at,omitzero"`
	Reason      string    `json:"reason,omitempty"` // why it was closed
	Unconfirmed bool      `json:"unconfirmed,omitempty"`
	Body        string    `json:"-"`

	front   *yaml.Node
	content []byte // as saved
	unread  error  // why content is missing
}

// Field returns a frontmatter value as text, a list joined by commas, and "" for null or no such key.
func (item Item) Field(key string) string {
	value := item.value(key)
	if value == nil {
		return ""
	}
	var values []string
	for _, element := range value.Content {
		values = append(values, element.Value)
	}
	return cmp.Or(strings.Join(values, ", "), strings.TrimSpace(value.Value))
}

func (item Item) value(key string) *yaml.Node {
	if item.front == nil {
		return nil
	}
	if value := text.FindYAML(item.front, key); value != nil && value.Tag != "!!null" {
		return value
	}
	return nil
}

// rewritten returns the item's file with other values. It fails for a file that was not read, which would be lost.
func (item Item) rewritten(fields ...field) ([]byte, error) {
	if item.unread != nil {
		return nil, item.unread
	}
	return withFields(item.content, fields...)
}

// Reserved reports whether the file only holds its id.
func (item Item) Reserved() bool { return len(item.content) == 0 && item.unread == nil }

// Unread says why the item's file could not be read, such as its size, or returns nil.
func (item Item) Unread() error { return item.unread }

// Rejected reports whether the item was closed as not worth doing.
func (item Item) Rejected() bool {
	return item.Folder == "rejected" || slices.Contains(
		[]string{"rejected", "resolved-no-action", "wontfix", "wont-fix", "declined", "cancelled", "canceled"}, item.Status)
}

// Finished reports whether the item is closed, rejected ones included. Status
// and folder often disagree, and either one counts.
func (item Item) Finished() bool {
	finished := []string{
		"done", "archive", "archived", "complete", "completed", "closed", "merged", "superseded", "resolved",
	}
	return item.Rejected() || slices.Contains(finished, item.Status) || slices.Contains(finished, item.Folder)
}

// parseItem makes what it can of a file, and returns what it could not read.
func parseItem(file string, content []byte) (item Item, problems []string) {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	item = Item{ID: name, Number: IDNumber(name), Path: file, content: content}
	if folder, _, nested := strings.Cut(strings.TrimPrefix(file, hub.QueueDir+"/"), "/"); nested {
		item.Folder = strings.ToLower(folder)
	}

	doc, err := splitDocument(content)
	if err == nil {
		item.front, err = doc.parse()
	}
	if err != nil {
		problems = append(problems, "unreadable frontmatter: "+err.Error())
	}
	item.Body = strings.ReplaceAll(doc.Body, "\r\n", "\n")
	item.ID = cmp.Or(FormatID(item.Number), item.Field("id"), name)
	item.Title = cmp.Or(item.Field("title"), firstHeading(item.Body))
	item.Status = cmp.Or(strings.ToLower(item.Field("status")), item.Folder, statusPending)
	item.Priority, item.Source, item.Fingerprint = item.Field("priority"), item.Field("source"), item.Field("fingerprint")
	item.Reason = item.Field(keyReason)
	item.Unconfirmed = item.Field(keyUnconfirmed) == "true"

	date := func(keys ...string) time.Time {
		for _, key := range keys {
			// Some items say `completed: true`.
			if spelling := item.Field(key); strings.ContainsAny(spelling, "0123456789") {
				parsed, err := records.ParseTime(spelling)
				if err == nil {
					return parsed
				}
				problems = append(problems, key+": "+err.Error())
			}
		}
		return time.Time{}
	}
	item.Created, item.Completed = date("created_at", "created"), date("completed_at", "completed")
	return item, problems
}

func firstHeading(body string) string {
	for line := range strings.Lines(body) {
		if title, ok := strings.CutPrefix(line, "# "); ok {
			return strings.TrimSpace(title)
		}
	}
	return ""
}

// Waiting reports whether the item is new or moved, and not yet published.
func (item Item) Waiting() bool { return item.Unconfirmed || item.Field(keyMovedFrom) != "" }

// Text returns the item's whole file as UTF-8.
func (item Item) Text() string { return string(text.Clean(item.content)) }
