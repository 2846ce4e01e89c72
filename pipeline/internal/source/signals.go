package source

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/bounded"
	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/skim"
	"hubsync/internal/toolcall"
	"hubsync/internal/transcript"
)

// signal is a record of session-signals/ that tells of one session. An old one has only a time and plan mode.
type signal struct {
	moment
	session  string
	planMode bool
	*turn
}

// turn is a turn record in less memory.
type turn struct {
	id, machine, project string
	calls, failures      int
	steps                []Step        // without their moment
	rest                 *records.Turn // nil if it has nothing else
}

// signalFile is what one file of signals holds.
type signalFile struct {
	Source
	name    *string
	signals []signal
	actions map[Action]*Action
	totals  int
	seen    map[string]time.Time // by machine
	damage  []records.Damage
}

// span is the time that a run looks at: after from, and up to the clock.
type span struct{ from, now time.Time }

func readSignals(name string, content []byte, within span) *signalFile {
	f := &signalFile{Source: Source{Files: 1}, name: &name, seen: map[string]time.Time{}, actions: map[Action]*Action{}}
	day, _ := records.DateInName(name)
	var refused []records.Damage
	torn := records.Scan(name, content, func(at records.Position, record []byte) {
		if err := f.read(at, record, day, within); err != nil {
			refused = append(refused, records.Damage{Position: at, Cause: err.Error()})
		} else {
			f.Records++
		}
	})
	f.damage = slices.Concat(torn, refused)
	f.Damaged, f.actions = len(f.damage), nil
	return f
}

func (f *signalFile) read(at records.Position, record []byte, day time.Time, within span) error {
	var event, session, stamp, machine, mode, hook skim.Value
	c := skim.Over(record)
	for key := range c.Members() {
		switch string(key) {
		case "event":
			event = c.Raw()
		case "session_id":
			session = c.Raw()
		case "ts", "timestamp":
			stamp = c.Raw()
		case "machine":
			machine = c.Raw()
		case "permission_mode":
			mode = c.Raw()
		case "hook_event_name":
			hook = c.Raw()
		}
	}
	// A stop payload has no time of its own.
	when := day
	if stamp != nil {
		if parsed, err := records.ParseTime(stamp.Text()); err == nil {
			when = parsed
		}
	}
	if when.IsZero() && event.Is(records.TurnEvent) {
		return errNoDate
	}
	if when.After(within.now) {
		return nil
	}
	f.Newest = Later(f.Newest, when)
	if name := machine.Text(); name != "" {
		f.seen[name] = Later(f.seen[name], when)
	}
	switch {
	case !when.After(within.from):
	case event.Is(records.TurnEvent):
		return f.readTurn(at, record, when)
	case event.Is("session_tool_summary"), event.Is("session_end"):
		f.totals++
	case hook != nil, event.Is("stop_signal_captured"):
		f.add(signal{session: session.Text(), planMode: mode.Is("plan")}, at, when)
	}
	return nil
}

func (f *signalFile) readTurn(at records.Position, data []byte, when time.Time) error {
	var record records.Turn
	err := json.Unmarshal(data, &record)
	if err := checkVersion(record.Version); err != nil {
		return err
	}
	if err != nil {
		return fmt.Errorf("not a turn record: %w", err)
	}
	t := &turn{id: record.ID, machine: record.Machine, project: record.Project, failures: max(0, record.Failures)}
	t.steps = make([]Step, 0, len(record.Steps))
	for _, step := range record.Steps {
		times := min(max(step.Times, 1), maxTurnCalls)
		again := min(max(step.Again, 0), times)
		if again < times {
			t.steps = append(t.steps, Step{Action: f.action(step, false), Times: int32(times - again)})
		}
		if again > 0 {
			t.steps = append(t.steps, Step{Action: f.action(step, true), Times: int32(again)})
		}
		t.calls += times
		// Earlier versions counted refusals too.
		if toolcall.IsRefusal(step.Failed) && record.Project == "" {
			t.failures = max(0, t.failures-times)
		}
	}
	t.calls = max(t.calls, min(record.ToolCalls, maxTurnCalls))
	lists := len(record.BeforeCommit) + len(record.Committed) + len(record.Edited) + len(record.Skills) +
		len(record.Audit) + len(record.Provenance) + len(record.Approved)
	if lists > 0 || record.Cleared || record.WRK != "" {
		record.Steps, record.Scripts = nil, nil
		t.rest = &record
	}
	f.add(signal{session: record.SessionID, planMode: record.PlanMode, turn: t}, at, when)
	return nil
}

// maxTurnCalls keeps sums in range whatever a record claims.
const maxTurnCalls = 1 << 20

// action returns one value for each distinct step of the file.
func (f *signalFile) action(step records.Repeat, again bool) *Action {
	action := Action{Step: step.Step, Op: toolcall.OpOf(step.Tool), Agent: step.Agent, Again: again}
	action.confine("")
	if f.actions[action] == nil {
		f.actions[action] = new(action)
	}
	return f.actions[action]
}

func (f *signalFile) add(s signal, at records.Position, when time.Time) {
	if !transcript.IsID(s.session) {
		return
	}
	s.milli = when.UnixMilli()
	// Old hooks wrote the same line on every turn.
	if n := len(f.signals); n > 0 && s.turn == nil {
		last := f.signals[n-1]
		if last.turn == nil && last.session == s.session && last.planMode == s.planMode && last.milli == s.milli {
			return
		}
	}
	s.file, s.line = f.name, int32(at.Line)
	f.signals = append(f.signals, s)
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (l *loader) readSignals(ctx context.Context, raw []transcript.File) error {
	names, err := List(l.Tree, hub.SignalsDir, ".jsonl")
	if err != nil {
		return err
	}
	// A file without a path is a tracked one.
	var files []transcript.File
	for _, name := range names {
		files = append(files, transcript.File{Name: name})
	}
	for _, file := range raw {
		if unsharedFolder(file) == hub.SignalsDir {
			files = append(files, file)
		}
	}
	read, err := cores.Map(ctx, files, l.readSignalFile)
	if err != nil {
		return err
	}
	for i, file := range read {
		l.addSignals(file, files[i].Path == "")
	}
	return nil
}

func (l *loader) readSignalFile(file transcript.File) *signalFile {
	var content []byte
	var err error
	name := file.Name
	if file.Path == "" {
		content, err = bounded.ReadFile(l.Tree, name, maxRecordsBytes)
	} else {
		name = shownName(file)
		content, err = file.ReadAll(maxRecordsBytes)
	}
	read := readSignals(name, content, l.span)
	if err != nil {
		read.damage = append(read.damage, transcript.Unreadable(name, err))
	}
	return read
}

func (l *loader) addSignals(file *signalFile, tracked bool) {
	if tracked {
		l.log.Signals.join(file.Source)
	} else {
		l.log.Raw.join(file.Source)
	}
	l.log.Totals += file.totals
	l.log.Damage = append(l.log.Damage, file.damage...)
	names := map[string]string{}
	for host, at := range file.seen {
		machine, _ := l.Hub.Config.Lookup(host)
		names[host] = machine.Name
		l.saw(machine.Name, at)
	}
	for i := range file.signals {
		s := &file.signals[i]
		if s.turn != nil {
			s.machine = names[s.machine]
		}
		a := l.accountsOf(s.session)
		// Nobody else can open a file that git does not carry.
		if !tracked {
			s.file, s.line = &a.id, 0
		}
		a.signals = append(a.signals, s)
	}
}
