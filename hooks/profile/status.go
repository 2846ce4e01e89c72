package profile

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/state"
)

// Status is how this machine's profile differs from the hub's, as that was last fetched. It may name private files.
type Status struct {
	On bool `json:"on"`
	// Stopped says why a profile that is on does not travel.
	Stopped   *hint.Notice `json:"stopped,omitempty"`
	InHub     int          `json:"in_hub"` // files and rules
	Outgoing  []Change     `json:"outgoing"`
	Incoming  []Change     `json:"incoming"`
	Waiting   []Change     `json:"waiting"`
	Held      []state.Held `json:"held"`
	LeftAlone []state.Held `json:"left_alone"`

	report followed.Report
}

// Change is a change of one file or permission rule.
type Change struct {
	Path   string `json:"path"`   // or a rule, such as "deny rule Bash(rm *)"
	Action string `json:"action"` // add, change or remove
	Reason string `json:"reason,omitempty"`
	IsRule bool   `json:"rule"`

	Followed followed.Change `json:"-"`
}

// StatusOf uses no network, and changes no file of the profile.
func StatusOf(ctx context.Context, h *hub.Hub) (Status, error) {
	status := describe(followed.Report{})
	if !IsOn(h) {
		return status, nil
	}
	known, err := readHomes(h)
	if err != nil {
		return status, err
	}
	var stopped error
	status, err = preview(ctx, h, known, func(newest *hub.Hub) bool {
		stopped = whyStopped(newest)
		return stopped == nil
	})
	status.On = true
	if stopped != nil {
		status.Stopped = new(hint.NoticeOf(stopped))
	}
	return status, err
}

// Propose returns what TurnOn and a sync would do.
func Propose(ctx context.Context, h *hub.Hub) (Status, error) {
	return preview(ctx, h, homesIn(h.Env), func(*hub.Hub) bool { return true })
}

func preview(ctx context.Context, h *hub.Hub, known homes, travels func(newest *hub.Hub) bool) (Status, error) {
	folders, leftAlone := known.folders(h.Env)
	report, err := followed.Preview(ctx, h, func(newest *hub.Hub) ([]followed.Folder, error) {
		if !travels(newest) {
			return nil, nil
		}
		return folders, nil
	})
	report.LeftAlone = append(leftAlone, report.LeftAlone...)
	return describe(report), err
}

func describe(report followed.Report) Status {
	return Status{
		InHub: len(report.InHub), Outgoing: changesOf(report.Outgoing), Incoming: changesOf(report.Incoming),
		Waiting: changesOf(report.Waiting), Held: append([]state.Held{}, report.Held...),
		LeftAlone: append([]state.Held{}, report.LeftAlone...), report: report,
	}
}

func changesOf(all []followed.Change) []Change {
	changes := []Change{}
	for _, c := range all {
		change := Change{Path: c.Path, Action: "change", Reason: c.Reason, IsRule: isRule(c), Followed: c}
		if !c.From.Exists {
			change.Action = "add"
		} else if !c.To.Exists {
			change.Action = "remove"
		}
		changes = append(changes, change)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// ToPublish returns the outgoing changes, under their names in the hub.
func (s Status) ToPublish() []followed.Change { return s.report.Outgoing }

// Removed returns the files and rules that were removed lately, as the changes that Restore would make.
func Removed(ctx context.Context, h *hub.Hub) ([]Change, error) {
	if !IsOn(h) {
		return []Change{}, nil
	}
	removed, err := followed.Removed(ctx, h, choose(nil))
	return changesOf(removed), err
}

// IsNamedBy reports whether a user's word names the file, a folder above it, or the rule. Dir is where they typed it.
func (c Change) IsNamedBy(word, dir, home string) bool {
	if c.IsRule {
		return word == c.Path || strings.HasSuffix(c.Path, " rule "+word)
	}
	path := files.CleanPath(word)
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(word) {
		path = filepath.Join(dir, word)
	}
	return files.Holds(path, c.Path) || hub.Within(c.Followed.Name, files.CleanPath(word))
}

// Notices says in a line or two why the profile is stopped, and how much of it waits.
func (s Status) Notices() (notices []hint.Notice) {
	if s.Stopped != nil {
		notices = append(notices, stoppedNotice(*s.Stopped))
	}
	if len(s.Waiting) > 0 {
		notices = append(notices, waitingNotice(len(s.Waiting)))
	}
	return notices
}

func stoppedNotice(why hint.Notice) hint.Notice {
	return hint.Notice{Message: "the profile is stopped: " + why.Message, Next: why.Next}
}

func waitingNotice(count int) hint.Notice {
	message := text.Count(count, "change") + " of your profile wait here, since they"
	if count == 1 {
		message = "1 change of your profile waits here, since it"
	}
	return hint.Notice{Message: message + " can run code or grant a permission", Next: "run `hubsync profile accept`"}
}
