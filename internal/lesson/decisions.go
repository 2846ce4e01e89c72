package lesson

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
)

// This file keeps what the user has decided. Each machine appends its decisions to a file of its own, and those that
// may travel to one in the hub. The latest decision about a lesson stands, whichever machine made it.

const (
	decisionsFile     = "decisions.jsonl"
	maxDecisionsBytes = 16 << 20
)

type action string

const (
	actionWrite   action = "write" // adds a lesson, or changes its words
	actionDrop    action = "drop"
	actionRestore action = "restore"
	actionApply   action = "apply" // names a file to look for the lesson in, beside the usual ones
)

// decision is one line of such a file.
type decision struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Machine string    `json:"machine"`
	Action  action    `json:"action"`
	Lesson  string    `json:"lesson"`
	Project string    `json:"project,omitempty"` // its name, or "" for all
	Text    string    `json:"text,omitempty"`
	Forbid  string    `json:"forbid,omitempty"`
	File    string    `json:"file,omitempty"`

	// The rest is never published.
	Scope   string `json:"scope,omitempty"`
	Root    string `json:"root,omitempty"`
	HubRoot string `json:"hub_root,omitempty"`
	Stays   bool   `json:"stays,omitempty"` // on this machine
}

var lessonID = text.Pattern(`^[0-9a-f]{4,32}$`)

func (d decision) isValid() bool {
	if d.Action == actionWrite {
		_, err := Draft{Text: d.Text, Forbid: d.Forbid}.Check()
		return lessonID().MatchString(d.Lesson) && err == nil && d.Text == oneLine(d.Text) && d.Forbid == oneLine(d.Forbid)
	}
	return lessonID().MatchString(d.Lesson) && slices.Contains([]action{actionDrop, actionRestore, actionApply}, d.Action)
}

// verdict is where all decisions about one lesson have led.
type verdict struct {
	written decision // the latest of actionWrite, if there is one
	veto    decision // the latest of actionDrop or actionRestore
	applied []decision
	first   time.Time
	latest  time.Time
}

func (v *verdict) isDropped() bool { return v != nil && v.veto.Action == actionDrop }

// holdsIn also knows a folder again that has since got a remote, become a hub, or been listed or unlisted.
func (v *verdict) holdsIn(a area) bool {
	w := v.written
	return w.Scope == "" || w.Scope == a.scope ||
		w.Root != "" && w.Root == a.root && (a.scope == project.HubName || !strings.HasPrefix(w.Scope, remoteScope))
}

func (v *verdict) entry(a area) Entry {
	w := v.written
	e := Entry{
		ID: w.Lesson, Text: w.Text, Origin: OriginWritten, Machines: []string{w.Machine}, Evidence: []string{},
		ThisMachine: w.Stays, Forbid: w.Forbid, Dropped: v.isDropped(),
	}
	if w.Scope != "" {
		e.Project, e.in = a.name, a
	}
	return e
}

// inOrderOfWriting returns the verdicts on the lessons that have the user's words.
func inOrderOfWriting(verdicts map[string]*verdict) []*verdict {
	written := slices.Collect(maps.Values(verdicts))
	written = slices.DeleteFunc(written, func(v *verdict) bool { return v.written.Text == "" })
	slices.SortFunc(written, func(a, b *verdict) int {
		return cmp.Or(a.first.Compare(b.first), cmp.Compare(a.written.Lesson, b.written.Lesson))
	})
	return written
}

// verdicts returns what could be read, also with an error.
func (b *Book) verdicts() (map[string]*verdict, error) {
	if b.decided == nil {
		var tree fs.FS
		if b.hasHub() {
			tree = b.fetched()
		}
		b.decided, b.decidedErr = b.verdictsWith(tree)
	}
	return b.decided, b.decidedErr
}

// verdictsWith takes this machine's decisions, and those that the owner's others have put in the hub, if it is not nil.
func (b *Book) verdictsWith(tree fs.FS) (map[string]*verdict, error) {
	raw, err := files.ReadPath(b.path(decisionsFile), maxDecisionsBytes)
	own, parseErr := parseDecisions(b.path(decisionsFile), raw)
	own = slices.DeleteFunc(own, func(d decision) bool { return !b.wasMadeHere(d) && dependsOnHub(d.Scope) })
	others, othersErr := b.decisionsIn(tree)
	known := map[string]bool{}
	all := slices.DeleteFunc(slices.Concat(own, others), func(d decision) bool {
		isCopy := known[d.ID]
		known[d.ID] = true
		return isCopy
	})
	slices.SortFunc(all, func(a, b decision) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	verdicts := map[string]*verdict{}
	for _, d := range all {
		v := cmp.Or(verdicts[d.Lesson], &verdict{first: d.Time})
		verdicts[d.Lesson], v.latest = v, d.Time
		switch d.Action {
		case actionWrite:
			v.written = d
		case actionApply:
			v.applied = append(v.applied, d)
		default:
			v.veto = d
		}
	}
	return verdicts, cmp.Or(unlessAbsent(err), parseErr, othersErr)
}

// wasMadeHere reports whether a decision was made under the book's hub, which may have become the user's since.
func (b *Book) wasMadeHere(d decision) bool {
	return d.HubRoot == b.otherHub || d.HubRoot == b.hub.MainRoot
}

// dependsOnHub reports whether a scope means something else in each hub.
func dependsOnHub(scope string) bool {
	return scope != "" && !strings.HasPrefix(scope, remoteScope) && !strings.HasPrefix(scope, folderScope)
}

// parseDecisions returns the lines that can be used, and an error about the first that cannot.
func parseDecisions(file string, raw []byte) (decisions []decision, err error) {
	var damage []records.Damage
	torn := records.Scan(file, raw, func(at records.Position, line []byte) {
		var d decision
		intact := json.Unmarshal(line, &d) == nil && d.isValid()
		if newer := files.CheckVersion(at.String(), d.Version, storeVersion); newer != nil {
			err = newer
		} else if intact {
			decisions = append(decisions, d)
		} else {
			damage = append(damage, records.Damage{Position: at, Cause: "not a decision about a lesson"})
		}
	})
	if damage = append(damage, torn...); err == nil && len(damage) > 0 {
		err = Skipped{hint.With(fmt.Errorf("a lesson was skipped: %s", damage[0]), "repair or delete that line")}
	}
	return decisions, err
}

// Skipped is the error about a damaged decision. All the others were read, so the result beside it is good.
type Skipped struct{ error }

func (s Skipped) Unwrap() error { return s.error }

// decide appends decisions, each later than all before it, whatever the clocks of the machines say.
func (b *Book) decide(ctx context.Context, decisions ...decision) error {
	unlock, err := b.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	b.decided = nil
	verdicts, _ := b.verdicts() // what cannot be read is left as it is
	b.decided = nil
	at := b.hub.Now().UTC().Truncate(time.Millisecond)
	for _, d := range decisions {
		for id, v := range verdicts {
			// Lessons that are added at one moment keep their order.
			if (id == d.Lesson || v.latest.Sub(at) < time.Second) && !v.latest.Before(at) {
				at = v.latest.Add(time.Millisecond)
			}
		}
		d.Version, d.ID, d.Time, d.Machine, d.HubRoot = storeVersion, records.NewID(), at, b.hub.Machine.Name, b.otherHub
		line, err := json.Marshal(d)
		if err != nil {
			return err
		}
		if err := files.AppendLine(b.path(decisionsFile), line, 0o600); err != nil {
			return hint.With(fmt.Errorf("keep the lesson: %w", err), "make %s writable", b.path())
		}
	}
	return nil
}

// Dropped returns the ids of the lessons and findings that the owner has dropped, on any machine.
// One that was restored is there as false. It reads no transcript.
// What could be read is returned with an error too.
func (b *Book) Dropped() (map[string]bool, error) {
	verdicts, err := b.verdicts()
	return droppedOf(verdicts), err
}

// DroppedIn is Dropped with a snapshot of the hub in place of what was last fetched.
func (b *Book) DroppedIn(tree fs.FS) (map[string]bool, error) {
	verdicts, err := b.verdictsWith(tree)
	return droppedOf(verdicts), err
}

func droppedOf(verdicts map[string]*verdict) map[string]bool {
	dropped := map[string]bool{}
	for id, v := range verdicts {
		if v.veto.Action != "" {
			dropped[id] = v.isDropped()
		}
	}
	return dropped
}
