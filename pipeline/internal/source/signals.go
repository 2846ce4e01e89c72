package source

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/records"
	"hubsync/internal/skim"
)

// signal is a record of session-signals/ that tells of one session.
type signal struct {
	records.Turn // an old record fills in only the session, the time and plan mode
	source       records.Position
}

func (s *signal) isTurn() bool { return s.Event == records.TurnEvent }

// signalFile is what one file of signals holds.
type signalFile struct {
	Source
	signals []signal
	totals  int
	seen    map[string]time.Time // by machine
	damage  []records.Damage
}

// span is the time that a run looks at: after from, and up to the clock.
type span struct{ from, now time.Time }

func readSignals(name string, content []byte, within span) *signalFile {
	f := &signalFile{Source: Source{Files: 1}, seen: map[string]time.Time{}}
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
	f.Damaged = len(f.damage)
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
	f.Newest = later(f.Newest, when)
	if name := machine.Text(); name != "" {
		f.seen[name] = later(f.seen[name], when)
	}
	switch {
	case !when.After(within.from):
	case event.Is(records.TurnEvent):
		return f.readTurn(at, record, when)
	case event.Is("session_tool_summary"), event.Is("session_end"):
		f.totals++
	case hook != nil, event.Is("stop_signal_captured"):
		f.add(at, records.Turn{SessionID: session.Text(), PlanMode: mode.Is("plan")}, when)
	}
	return nil
}

func (f *signalFile) readTurn(at records.Position, record []byte, when time.Time) error {
	var turn records.Turn
	err := json.Unmarshal(record, &turn)
	if turn.Version > records.Version {
		return errNewerRecord
	}
	if err != nil {
		return fmt.Errorf("not a turn record: %w", err)
	}
	f.add(at, turn, when)
	return nil
}

func (f *signalFile) add(at records.Position, turn records.Turn, when time.Time) {
	if !isSessionID(turn.SessionID) {
		return
	}
	turn.Time.Time = when
	// Old hooks wrote the same line on every turn.
	if last := len(f.signals) - 1; last >= 0 && turn.Event == "" {
		if s := &f.signals[last]; !s.isTurn() && s.SessionID == turn.SessionID && s.PlanMode == turn.PlanMode &&
			s.Time.Equal(when) {
			return
		}
	}
	f.signals = append(f.signals, signal{turn, at})
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
