package workqueue

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Frontmatter that marks a local item for the next push.
const (
	keyUnconfirmed = "unconfirmed"
	keyMovedFrom   = "unpublished_move_from"
	// keyUID tells an item from another that took the same id.
	keyUID = "uid"
)

const (
	statusPending = "pending"
	keyReason     = "reason"
)

// Draft is an item that has no id yet.
type Draft struct {
	Title       string
	Priority    string // "medium" if empty
	Source      string
	Fingerprint string
	Body        string            // Markdown
	Fields      map[string]string // further frontmatter
}

// Created is a newly filed item.
type Created struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Path        string `json:"path"`
	Unconfirmed bool   `json:"unconfirmed,omitempty"`
}

type itemFront struct {
	ID          string            `yaml:"id"`
	Title       quoted            `yaml:"title"`
	Status      string            `yaml:"status"`
	Priority    string            `yaml:"priority"`
	Source      string            `yaml:"source,omitempty"`
	Computer    string            `yaml:"computer"`
	Created     time.Time         `yaml:"created_at"`
	Fingerprint string            `yaml:"fingerprint,omitempty"`
	Unconfirmed bool              `yaml:"unconfirmed,omitempty"`
	Fields      map[string]string `yaml:",inline"`
}

// quoted is always written in double quotes, which every reader of items expects of a title.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

// File gives the drafts ids above all those in the view and the working tree,
// and returns the changes that file them, redacted. Changes meant for the
// working tree are made under Lock, and unconfirmed until Publish has run.
func File(h *hub.Hub, view fs.FS, drafts []Draft, unconfirmed bool) ([]Created, state.Changes, error) {
	created := []Created{}
	if len(drafts) == 0 {
		return created, state.Changes{}, nil
	}
	known := []fs.FS{view}
	if unconfirmed {
		// The checkout may be behind the last fetch.
		published, _ := state.Fetched(h).Published()
		known = append(known, published)
	}
	ids, err := newAllocator(h, known...)
	if err != nil {
		return nil, state.Changes{}, err
	}
	redactor, err := redact.New(h.Config.Redact.Patterns)
	if err != nil {
		return nil, state.Changes{}, err
	}
	set := state.Changes{Depends: []string{hub.QueueDir}}
	number := 0
	for _, draft := range drafts {
		number, err = ids.next()
		if err != nil {
			return nil, state.Changes{}, err
		}
		draft.Title, draft.Body = redactor.Text(text.Line(draft.Title)), redactor.Text(draft.Body)
		item, err := draft.render(h, number, unconfirmed)
		if err != nil {
			return nil, state.Changes{}, err
		}
		created = append(created, item.created())
		set.Files = append(set.Files, state.Change{Path: item.Path, Content: item.content})
	}
	err = raiseLastID(&set, view, number)
	return created, set, err
}

func (item Item) created() Created {
	return Created{ID: item.ID, Title: item.Title, Path: item.Path, Unconfirmed: item.Unconfirmed}
}

func (d Draft) render(h *hub.Hub, number int, unconfirmed bool) (Item, error) {
	front, err := yaml.Marshal(itemFront{
		ID: FormatID(number), Title: quoted(d.Title), Status: statusPending, Priority: cmp.Or(d.Priority, "medium"),
		Source: d.Source, Computer: h.Machine.Name, Created: stamp(h), Fingerprint: d.Fingerprint,
		Unconfirmed: unconfirmed, Fields: d.Fields,
	})
	if err != nil {
		return Item{}, err
	}
	content := "---\n" + string(front) + "---\n" + strings.TrimRight(d.Body, "\n") + "\n"
	item, problems := parseItem(hub.QueueDir+"/"+statusPending+"/"+FormatID(number)+".md", []byte(content))
	if len(problems) > 0 || item.Title != d.Title {
		return Item{}, fmt.Errorf("the item %q does not read back as it was written", d.Title)
	}
	return item, nil
}

func stamp(h *hub.Hub) time.Time { return h.Now().UTC().Truncate(time.Second) }
