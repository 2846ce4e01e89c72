// Package history answers questions about past sessions, for the commands, the MCP server and the web page.
//
// It joins this machine's index with the primary's answer, and counts once what both have.
// All text that it returns is masked and printable.
package history

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/index"
)

// Service is safe for concurrent use. Every call sees the sessions as they are then.
type Service struct {
	// Progress and Tell report long work on the index. They may be nil.
	Progress func(done, total int64)
	Tell     func(news string)
	// CatchUpLater has another process call CatchUp. If it is nil, every question waits until all is read.
	CatchUpLater func() error

	hub      *hub.Hub // one without a Root, if there is none
	redactor *redact.Redactor
	audience audience
	hurry    index.Hurry
	// excludedElsewhere is what this user's other hubs exclude. Reloaded sets it for a model.
	excludedElsewhere []string
}

// New returns the service of a machine. h is nil if it has no hub.
func New(env hub.Env, h *hub.Hub) (*Service, error) {
	if h == nil {
		var err error
		if h, err = state.WithoutHub(env); err != nil {
			return nil, err
		}
	}
	redactor, err := redact.New(h.Config.Redact.Patterns)
	return &Service{hub: h, redactor: redactor}, err
}

// Reloaded returns the service with the config as it is now. A server calls it for each request, so that a new
// exclusion or redact pattern holds without a restart.
func (s *Service) Reloaded() (_ *Service, err error) {
	fresh := *s
	if s.hub.Root == "" {
		fresh.hub, err = state.WithoutHub(s.hub.Env)
	} else {
		fresh.hub = new(*s.hub)
		fresh.hub.NoGit = true // git would only be asked for the branch
		err = fresh.hub.LoadConfig()
	}
	if err != nil {
		return nil, err
	}
	if fresh.hub.Configured {
		_ = state.UseFetchedConfig(fresh.hub) // if that one is broken, the checkout's stands
	}
	if fresh.hub.Root != "" && s.audience.model != nil {
		others, err := state.WithoutHub(s.hub.Env)
		if err != nil {
			return nil, err
		}
		fresh.excludedElsewhere = others.Config.Archive.Exclude
	}
	fresh.redactor, err = redact.New(fresh.hub.Config.Redact.Patterns)
	return &fresh, err
}

// Hub returns the service's hub, or nil if the machine has none.
func (s *Service) Hub() *hub.Hub {
	if s.hub.Root == "" {
		return nil
	}
	return s.hub
}

// Config returns the settings that the service obeys, which it has even without a hub.
func (s *Service) Config() hub.Config { return s.hub.Config }

// Session is a conversation with its subagents.
type Session struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent"`
	Machine string    `json:"machine"`
	Project string    `json:"project"`
	Title   string    `json:"title"`
	Dir     string    `json:"dir"` // where it started, as its machine spells it
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Calls   int       `json:"calls"`
	Hits    []Hit     `json:"hits,omitempty"` // of a search, best first
	// Lacks has the query's terms that it does not have, or has only without their signs.
	Lacks []string `json:"lacks,omitempty"`

	// Folder is where it goes on, on its own machine. It is not masked, and so is not for display.
	Folder string `json:"-"`
	// Notices say why Find may not have found the newest copy.
	Notices []hint.Notice `json:"-"`
	// OnPrimary says that it was found there, and not on this machine.
	OnPrimary bool `json:"-"`
}

// Refresh brings the index up to date, so that the next question need not wait for that.
func (s *Service) Refresh(ctx context.Context) error {
	return s.use(ctx, func(*index.View) error { return nil })
}

func (s *Service) openIndex() (*index.Index, error) {
	x, err := index.Of(s.hub)
	if err == nil {
		x.Progress, x.Tell, x.Hurry = s.Progress, s.Tell, s.hurry
	}
	return x, err
}

func (s *Service) use(ctx context.Context, use func(*index.View) error) error {
	x, err := s.openIndex()
	if err != nil {
		return err
	}
	return x.Use(ctx, use)
}

func (s *Service) describe(gate access, found *index.Session) Session {
	return Session{
		ID: text.Line(found.ID), Agent: found.Agent, Machine: text.Line(found.Machine),
		Project: text.Line(gate.Names(nil).Of(found.Where())), Title: s.maskTitle(found.Title),
		Dir: text.Line(s.mask(found.Dir)), Start: found.Start, End: found.End, Calls: found.Calls,
		Folder: cmp.Or(found.MovedTo, found.Dir),
	}
}

// mask turns a transcript's text into what may be shown.
func (s *Service) mask(raw string) string {
	masked := s.redactor.Text(text.Plain(raw))
	return text.Printable(strings.ReplaceAll(strings.ReplaceAll(masked, "\r\n", "\n"), "\r", "\n"))
}

// maskTitle drops the word in which a title was cut short, since the start of a secret may not be recognised.
func (s *Service) maskTitle(title string) string {
	if start, cut := strings.CutSuffix(title, "…"); cut {
		title = strings.TrimRightFunc(start, func(r rune) bool { return ' ' < r && r <= '~' }) + "…"
	}
	return s.mask(title)
}

// skipped reports what could not be read of the sessions that matter, or of files whose session is not known.
func (s *Service) skipped(v *index.View, matters func(session string) bool) (notices []hint.Notice) {
	// Only a missing parent folder means a disk that is not mounted. The archive itself may not have been made yet.
	dir := s.hub.ArchivePath()
	moved := s.hub.Config.Archive.Dir != hub.ArchiveDir
	if s.hub.Configured && s.hub.IsPrimary() && moved && !files.IsDir(filepath.Dir(dir)) {
		message := "the archive " + dir + " is not there, so its sessions are missing"
		notices = append(notices, hint.Notice{Message: message, Next: "mount its disk"})
	}
	problems := slices.DeleteFunc(v.Problems(), func(p index.Problem) bool {
		return p.Session != "" && !matters(p.Session)
	})
	if len(problems) == 0 {
		return notices
	}
	if s.audience != (audience{}) && problems[0].Session == "" {
		// Nobody can tell whose file this is, so its name stays on this machine.
		return append(notices, hint.Notice{
			Message: "skipped some files that could not be read",
			Next:    "run `hubsync sessions list` on " + s.hub.Machine.Name + " to see which",
		})
	}
	message := "skipped " + problems[0].Message
	if len(problems) > 1 {
		message += fmt.Sprintf(", and parts of %s", text.Count(len(problems)-1, "more file"))
	}
	next := "all else was read; mend or remove what is named to end this warning"
	return append(notices, hint.Notice{Message: text.Line(message), Next: next})
}
