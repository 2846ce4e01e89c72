package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// pooledPrefix starts the id given to the calls of a trace that names no sessions.
const pooledPrefix = "trace:"

var traceSeed = maphash.MakeSeed()

// traceReader reads a stored trace. Its lines are those of an earlier hubsync, which have a version, or those of the
// shell hooks that came before it, which wrote one line before a call and one after it.
type traceReader struct {
	file    *rawFile
	started map[string]int // the legacy calls whose second line is still to come
	repeats map[string]int // how often each call has come up, which tells equal calls of one second apart
}

func (f *rawFile) readTrace(ctx context.Context) error {
	r := &traceReader{file: f, started: map[string]int{}, repeats: map[string]int{}}
	return f.Records(ctx, &f.cursor, func(at transcript.Position, line []byte) bool {
		if !gjson.ValidBytes(line) {
			line = withEscapedCommand(line)
		}
		row := gjson.ParseBytes(line)
		if row.Get("tool").Exists() {
			if err := r.addCall(row); err != nil {
				f.cursor.Damaging(at.Line, err.Error())
			}
		}
		return row.IsObject()
	})
}

// withEscapedCommand repairs a line of the shell hooks, which put the command or file last and escaped nothing in
// it. It returns nil for any other line.
func withEscapedCommand(line []byte) []byte {
	for _, key := range []string{`,"cmd":`, `,"file":`} {
		head, value, found := bytes.Cut(bytes.TrimSpace(line), []byte(key+`"`))
		value, closed := bytes.CutSuffix(value, []byte(`"}`))
		if !found || !closed || bytes.Contains(value, []byte(`{"ts":`)) {
			continue
		}
		repaired := append(gjson.AppendJSONString(slices.Concat(head, []byte(key)), string(value)), '}')
		if gjson.ValidBytes(repaired) && gjson.GetBytes(repaired, "hook").Exists() {
			return repaired
		}
	}
	return nil
}

func (r *traceReader) addCall(row gjson.Result) error {
	var traced records.Call
	legacy := !row.Get("v").Exists()
	if legacy {
		traced.Step = legacyStep(row)
	} else if err := json.Unmarshal([]byte(row.Raw), &traced); err != nil || traced.Version > records.Version {
		return cmp.Or(checkVersion(traced.Version), fmt.Errorf("not a traced call: %w", err))
	}
	when, err := r.timeOf(row)
	if err != nil {
		return err
	}
	p := r.file.partOf(r.sessionOf(row))
	call := strings.Join([]string{p.ID, traced.ToolUseID, traced.Tool, row.Get("file").Raw, row.Get("cmd").Raw}, " ")
	switch isSecondLine := row.Get("hook").Str == "post"; {
	case isSecondLine && r.started[call] > 0:
		r.started[call]--
		return nil
	case legacy && !isSecondLine:
		r.started[call]++
	}
	call += when.String()
	r.repeats[call]++

	step := &Step{
		Step: traced.Step, Op: toolcall.OpOf(traced.Tool), Agent: traced.AgentID, Symbol: traced.Symbol, Times: 1,
		Again: traced.Again, Time: when, Source: records.Position{File: p.ID},
	}
	p.Start = cmp.Or(p.Start, when)
	p.project, p.PlanMode = cmp.Or(traced.Project, p.project, project.HubName), p.PlanMode || traced.PlanMode
	p.events = append(p.events, event{
		key:  transcript.Key(maphash.String(traceSeed, fmt.Sprint(call, " ", r.repeats[call]))),
		step: step, note: &note{namesItem: true, item: traced.WRK, legacy: legacy},
	})
	r.file.newest = Later(r.file.newest, when)
	return nil
}

func legacyStep(row gjson.Result) records.Step {
	call := toolcall.Call{Tool: row.Get("tool").Str, Command: row.Get("cmd").Str, Path: row.Get("file").Str}
	call.Op = toolcall.OpOf(call.Tool)
	// The shell hooks did not escape backslashes, so C:\temp holds no tab.
	if raw := strings.Trim(row.Get("file").Raw, `"`); files.HasDrive(raw) && !strings.Contains(raw, `\\`) {
		call.Path = raw
	}
	step, _ := call.End(toolcall.Succeeded, func() string { return "" }).Reduce(files.Place{})
	step.Skill = cmp.Or(toolcall.SkillName(row.Get("skill_name").Str), step.Skill)
	return step
}

// timeOf falls back on the date in the file's name.
func (r *traceReader) timeOf(row gjson.Result) (time.Time, error) {
	if when, err := records.ParseTime(stampOf(row)); err == nil {
		return when.UTC(), nil
	}
	if day, named := records.DateInName(r.file.Name); named {
		return day, nil
	}
	return time.Time{}, errNoDate
}

// sessionOf pools the rows that name no session into one that is named for their file.
func (r *traceReader) sessionOf(row gjson.Result) string {
	if id := cmp.Or(row.Get("session_id").Str, row.Get("sessionId").Str); transcript.IsID(id) {
		return id
	}
	name, _, _ := strings.Cut(path.Base(r.file.Name), ".")
	return pooledPrefix + r.file.Machine + "/" + name
}

// withoutTranscribedDays drops each pooled day of a trace during which its machine has a transcript of the same
// project. The two would tell of the same calls.
func withoutTranscribedDays(sessions []*Session) []*Session {
	return pie.Filter(sessions, func(day *Session) bool {
		return !day.Pooled || !slices.ContainsFunc(sessions, func(s *Session) bool {
			return s.Transcribed && s.Machine == day.Machine && s.Project == day.Project &&
				!s.Start.After(day.End) && !s.End.Before(day.Start)
		})
	})
}
