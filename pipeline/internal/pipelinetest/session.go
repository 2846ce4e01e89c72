package pipelinetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
)

// Session is an invented session on beta, whose checkout is /srv/hub. Its calls are a second apart.
type Session struct {
	ID    string
	Start time.Time // an hour before fleettest.Start if zero
	WRK   string
	Plan  bool
	// Calls are separated by commas: "Read a.py, Edit a.py:low, $ pytest -x!, mcp__db__query".
	// An edit names its function after a colon, and a read its page. A call that fails ends in "!",
	// which its error text may follow.
	Calls string
}

// Where beta's raw sessions are on the primary.
const (
	TraceDir      = hub.ArchiveDir + "/beta/hub"
	TranscriptDir = hub.ArchiveDir + "/beta/transcripts/-srv-hub"
)

// Private is in every prompt, reply, argument, file and error of a transcript.
const Private = "PRIVATE"

const failure = "Exit code 1\nconnection refused: " + Private

type object = map[string]any

func line(record any) string {
	data, err := json.Marshal(record)
	if err != nil {
		panic(err)
	}
	return string(data) + "\n"
}

type call struct {
	records.Call
	input     object
	errorText string
}

func (s Session) at(second int) time.Time {
	if s.Start.IsZero() {
		s.Start = fleettest.Start.Add(-time.Hour)
	}
	return s.Start.Add(time.Duration(second) * time.Second)
}

func (s Session) calls() (calls []call) {
	for spec := range strings.FieldsFuncSeq(s.Calls, func(r rune) bool { return r == ',' }) {
		spec, errorText, failed := strings.Cut(strings.TrimSpace(spec), "!")
		tool, target, _ := strings.Cut(spec, " ")
		c := call{Call: records.Call{
			Version: records.Version, Time: records.Time{Time: s.at(len(calls) + 1)}, SessionID: s.ID,
			ToolUseID: fmt.Sprintf("toolu_%s_%d", s.ID, s.at(len(calls)).Unix()), WRK: s.WRK, PlanMode: s.Plan,
		}}
		switch tool {
		case "$":
			tool, c.input = "Bash", object{"command": target + " " + Private}
		case "Skill":
			c.input = object{"skill": target, "args": Private}
		case "Read":
			file, page, _ := strings.Cut(target, ":")
			c.input = object{"file_path": "/srv/hub/" + file, "offset": page}
		default:
			target, c.Symbol, _ = strings.Cut(target, ":")
			c.input = object{"file_path": "/srv/hub/" + target, "old_string": "def " + c.Symbol + "():\n  " + Private}
		}
		outcome := toolcall.Succeeded
		if failed {
			c.errorText = cmp.Or(errorText, failure)
			outcome = cmp.Or(toolcall.Outcome(toolcall.Stopped(c.errorText)), toolcall.Failed)
		}
		at := files.Place{Roots: []string{"/srv/hub"}, Cwd: "/srv/hub"}
		ended := toolcall.Of(tool, gjson.Parse(line(c.input))).End(outcome, func() string { return c.errorText })
		c.Step, _ = ended.Reduce(at)
		calls = append(calls, c)
	}
	return calls
}

// Transcript returns the session as Claude Code writes it: a prompt, then two lines for each call.
func (s Session) Transcript() string {
	row := func(kind string, at time.Time, content any) object {
		return object{
			"type":      kind,
			"sessionId": s.ID,
			"uuid":      fmt.Sprintf("%s-%s-%d-0000-0000-0000-000000000000", s.ID, kind, at.Unix()),
			"cwd":       "/srv/hub",
			"timestamp": at,
			"message":   object{"role": kind, "content": content},
		}
	}
	prompt := row("user", s.at(0), Private+" work on "+s.WRK)
	if s.Plan {
		prompt["permissionMode"] = "plan"
	}
	var out strings.Builder
	out.WriteString(line(prompt))
	for _, c := range s.calls() {
		result := object{"type": "tool_result", "tool_use_id": c.ToolUseID, "content": Private}
		if c.Failed != "" {
			result["content"], result["is_error"] = c.errorText, true
		}
		use := object{"type": "tool_use", "id": c.ToolUseID, "name": c.Tool, "input": c.input}
		out.WriteString(line(row("assistant", c.Time.Time, []object{use})))
		out.WriteString(line(row("user", c.Time.Time, []object{result})))
	}
	return out.String()
}

// Trace returns the session as the hook traces it, a line for each call.
func (s Session) Trace() string {
	return strings.Join(pie.Map(s.calls(), func(c call) string { return line(c.Call) }), "")
}

// Turn returns the session as one turn record.
func (s Session) Turn() string {
	calls := s.calls()
	turn := records.Turn{
		Version:      records.Version,
		ID:           s.ID + s.at(0).String(),
		Time:         records.Time{Time: s.at(len(calls) + 1)},
		Event:        records.TurnEvent,
		SessionID:    s.ID,
		Machine:      "beta",
		PlanMode:     s.Plan,
		WRK:          s.WRK,
		ToolCalls:    len(calls),
		BeforeCommit: map[string]int{},
	}
	for _, c := range calls {
		turn.Steps = append(turn.Steps, records.Repeat{Step: c.Step})
		switch {
		case s.WRK == "" || turn.Committed != nil:
		case c.Kind == records.KindCommit && c.Failed == "":
			turn.Committed = []string{s.WRK}
		default:
			turn.BeforeCommit[s.WRK]++
		}
	}
	return line(turn)
}

// Form is one of the ways in which a session reaches the primary.
type Form func(...Session) Files

// Forms returns each way by name. A rule gives the same verdict on all of them.
func Forms() map[string]Form {
	return map[string]Form{
		"turns":       Turns,
		"traces":      Traces,
		"transcripts": Transcripts,
		"all three": func(sessions ...Session) Files {
			files := Turns(sessions...)
			maps.Copy(files, Traces(sessions...))
			maps.Copy(files, Transcripts(sessions...))
			return files
		},
	}
}

// Turns returns the sessions as a file of signals.
func Turns(sessions ...Session) Files {
	return gather(sessions, Session.Turn, func(Session) string { return hub.SignalsDir + "/beta.jsonl" })
}

// Traces returns the sessions as a trace in the archive.
func Traces(sessions ...Session) Files {
	return gather(sessions, Session.Trace, func(Session) string { return TraceDir + "/session_beta.jsonl" })
}

// Transcripts returns the sessions as transcripts in the archive.
func Transcripts(sessions ...Session) Files {
	return gather(sessions, Session.Transcript, func(s Session) string { return TranscriptDir + "/" + s.ID + ".jsonl" })
}

func gather(sessions []Session, content, name func(Session) string) Files {
	files := Files{}
	for _, s := range sessions {
		files[name(s)] += content(s)
	}
	return files
}

// Repeat returns calls n times over, ending in a comma.
func Repeat(n int, calls string) string { return strings.Repeat(calls+",", n) }

// Numbered returns a call n times over, with each %d in it counting up, and ending in a comma.
func Numbered(n int, call string) (calls string) {
	for i := range n {
		calls += strings.ReplaceAll(call, "%d", strconv.Itoa(i)) + ","
	}
	return calls
}

// Times returns n sessions that make the same calls.
func Times(n int, calls string) []Session { return Each(slices.Repeat([]string{calls}, n)...) }

// Each returns a session for each list of calls.
func Each(calls ...string) (sessions []Session) {
	for i, c := range calls {
		sessions = append(sessions, Session{ID: fmt.Sprint("s", i), Calls: c})
	}
	return sessions
}

// Logic is the content of a source file that is worth a test.
const Logic = "def clamp(level):\n    if level < 0:\n        return 0\n    return level\n"
