package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

var errNoDate = errors.New("the record has no date that can be read")

// checkVersion puts the next step into its error, since a list of damage shows only causes.
func checkVersion(found int) error {
	if err := files.CheckVersion("the record", found, records.Version); err != nil {
		return fmt.Errorf("%w; %s", err, hint.Next(err))
	}
	return nil
}

func stampOf(record gjson.Result) string {
	return cmp.Or(record.Get("ts").Str, record.Get("timestamp").Str)
}

// signal is a record of session-signals/ that tells of one session.
type signal struct {
	session  string
	time     time.Time
	source   records.Position
	planMode bool
	turn     *records.Turn // nil for an old stop record
}

// signalFile is what one file of signals holds.
type signalFile struct {
	Source
	tracked  bool
	signals  []signal
	totals   int                  // see Log.Totals
	lastSeen map[string]time.Time // by machine
	damage   []records.Damage
}

// readSignals reads the tracked files of signals, and those among raw that machines keep out of git.
func (l *loader) readSignals(ctx context.Context, raw []transcript.File) error {
	tracked, err := readRecords(ctx, l.Options, hub.SignalsDir, func(name string, content []byte, err error) *signalFile {
		file := parseSignals(name, content, err, l.window)
		file.tracked = true
		return file
	})
	if err != nil {
		return err
	}
	for _, file := range tracked {
		l.log.Signals.join(file.Source)
		l.addSignals(file)
	}
	for _, unshared := range raw {
		if unsharedFolder(unshared) == hub.SignalsDir {
			content, err := unshared.ReadAll(maxRecordsBytes)
			file := parseSignals(shownName(unshared), content, err, l.window)
			l.log.Raw.join(file.Source)
			l.addSignals(file)
		}
	}
	return nil
}

func parseSignals(name string, content []byte, readErr error, within Window) *signalFile {
	f := &signalFile{Source: Source{Files: 1}, lastSeen: map[string]time.Time{}}
	day, _ := records.DateInName(name)
	var refused []records.Damage
	torn := records.Scan(name, content, func(at records.Position, record []byte) {
		if err := f.add(at, record, day, within); err != nil {
			refused = append(refused, records.Damage{Position: at, Cause: err.Error()})
		} else {
			f.Records++
		}
	})
	f.damage = slices.Concat(torn, refused)
	f.Damaged = len(f.damage)
	if readErr != nil {
		f.damage = append(f.damage, transcript.Unreadable(name, readErr))
	}
	return f
}

func (f *signalFile) add(at records.Position, line []byte, day time.Time, within Window) error {
	record := gjson.ParseBytes(line)
	event := record.Get("event").Str
	when, err := records.ParseTime(stampOf(record))
	if err != nil {
		when = day // An old stop record has no time of its own.
	}
	if when.IsZero() && event == records.TurnEvent {
		return errNoDate
	}
	if when.After(within.End) {
		return nil
	}
	f.Newest = Later(f.Newest, when)
	if machine := record.Get("machine").Str; machine != "" {
		f.lastSeen[machine] = Later(f.lastSeen[machine], when)
	}
	if !when.After(within.Start) {
		return nil
	}
	s := signal{session: strings.Clone(record.Get("session_id").Str), time: when.UTC(), source: at}
	switch {
	case event == records.TurnEvent:
		s.turn = &records.Turn{}
		if err := json.Unmarshal(line, s.turn); err != nil || s.turn.Version > records.Version {
			return cmp.Or(checkVersion(s.turn.Version), fmt.Errorf("not a turn record: %w", err))
		}
		s.planMode = s.turn.PlanMode
	case event == "session_tool_summary", event == "session_end":
		f.totals++
		return nil
	case event == "stop_signal_captured", record.Get("hook_event_name").Exists():
		s.planMode = record.Get("permission_mode").Str == "plan"
	default:
		return nil
	}
	if transcript.IsID(s.session) {
		f.signals = append(f.signals, s)
	}
	return nil
}

func (l *loader) addSignals(file *signalFile) {
	l.log.Totals += file.totals
	l.log.Damage = append(l.log.Damage, file.damage...)
	for host, at := range file.lastSeen {
		machine, _ := l.Hub.Config.Lookup(host)
		l.saw(machine.Name, at)
	}
	for _, s := range file.signals {
		input := l.inputOf(s.session)
		if s.turn != nil && s.turn.Machine != "" && input.machine == "" {
			machine, _ := l.Hub.Config.Lookup(s.turn.Machine)
			input.machine = machine.Name
		}
		// Nobody else can open a file that git does not carry, so the evidence is the session's id.
		if !file.tracked {
			s.source = records.Position{File: s.session}
		}
		input.signals = append(input.signals, s)
	}
}
