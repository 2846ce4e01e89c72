package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/hint"
	"hubsync/internal/hubpath"
	"hubsync/internal/project"
	"hubsync/internal/records"
	"hubsync/internal/skim"
	"hubsync/internal/stored"
	"hubsync/internal/toolcall"
	"hubsync/internal/transcript"
)

var errNoDate = errors.New("the record has no date that can be read")

// checkVersion puts the next step into its error, since a list of damage shows only causes.
func checkVersion(found int) error {
	if err := stored.CheckVersion("the record", found, records.Version); err != nil {
		return fmt.Errorf("%w; %s", err, hint.Next(err))
	}
	return nil
}

// pooledPrefix starts the id given to the calls of a trace that names no sessions.
const pooledPrefix = "trace:"

// traceRow is a line of a trace. One with a version is hubsync's, and is decoded again in full. The other
// fields are those of the shell hooks that came before it.
type traceRow struct {
	version, session, stamp, tool, hook, file, command, skill skim.Value
}

func (row *traceRow) parse(data []byte) bool {
	c := skim.Over(data)
	for key := range c.Members() {
		switch string(key) {
		case "v":
			row.version = c.Raw()
		case "session_id", "sessionId":
			row.session = c.Raw()
		case "ts", "timestamp":
			row.stamp = c.Raw()
		case "tool":
			row.tool = c.Raw()
		case "hook":
			row.hook = c.Raw()
		case "file":
			row.file = c.Raw()
		case "cmd":
			row.command = c.Raw()
		case "skill_name":
			row.skill = c.Raw()
		}
	}
	return c.Whole()
}

// parseUnescaped reads a line from the early trace writer, which put a shell
// command last and left its quotes as they were.
func (row *traceRow) parseUnescaped(data []byte) bool {
	head, command, found := bytes.Cut(bytes.TrimSpace(data), []byte(`,"cmd":"`))
	command, closed := bytes.CutSuffix(command, []byte(`"}`))
	if !found || !closed || bytes.Contains(command, []byte(`{"ts":`)) || !row.parse(append(bytes.Clone(head), '}')) {
		return false
	}
	row.command = gjson.AppendJSONString(nil, string(command))
	return row.hook != nil && row.tool != nil
}

func (d *digester) traceRow(at transcript.Position, data []byte) bool {
	var row traceRow
	if !row.parse(data) && !row.parseUnescaped(data) {
		return false
	}
	if row.tool == nil {
		return true
	}
	if err := d.tracedCall(&row, at.Line, data); err != nil {
		d.Cursor.Damaging(at.Line, err.Error())
	}
	return true
}

func (d *digester) tracedCall(row *traceRow, line int, data []byte) error {
	var call records.Call
	e := event{fact: &fact{}}
	if row.version == nil {
		*e.fact = row.oldCall()
		e.key = hashOf(row.tool, row.file, row.command)
	} else {
		err := json.Unmarshal(data, &call)
		if err := checkVersion(call.Version); err != nil {
			return err
		}
		if err != nil {
			return fmt.Errorf("not a traced call: %w", err)
		}
		action := Action{Step: call.Step, Agent: call.AgentID, Asked: call.Asked, Again: call.Again}
		*e.fact = fact{kind: tracedCall, wrk: call.WRK, planMode: call.PlanMode, Action: action}
		e.symbol = &call.Symbol
		// Without an id, a call is known by its place, which a copy of its file has too.
		id := cmp.Or(call.ToolUseID, fmt.Sprint(line))
		e.id = uint32(hashOf([]byte(id)))
		e.key = hashOf([]byte(id), row.stamp, row.tool, []byte(call.File), []byte(call.Run))
	}
	when, err := records.ParseTime(row.stamp.Text())
	if err != nil {
		day, named := records.DateInName(d.file.Name)
		if !named {
			return errNoDate
		}
		when = day
	}
	e.Op, e.milli = toolcall.OpOf(e.Tool), when.UnixMilli()
	w := d.writer(d.sessionOf(row))
	w.Project = cmp.Or(call.Project, w.Project, project.HubName)
	w.add(e)
	d.Newest = max(d.Newest, e.milli)
	return nil
}

func (row *traceRow) oldCall() fact {
	call := toolcall.Call{Tool: row.tool.Text(), Command: row.command.Text(), Path: row.file.Text()}
	call.Op = toolcall.OpOf(call.Tool)
	// The early writer did not escape backslashes, so C:\temp holds no tab.
	if bare := string(row.file.Bare()); hubpath.HasDrive(bare) && !strings.Contains(bare, `\\`) {
		call.Path = bare
	}
	f := fact{kind: oldCallStart}
	f.Step, _ = call.Step(hubpath.Place{}, "", "")
	f.Skill = cmp.Or(toolcall.SkillName(row.skill.Text()), f.Skill)
	if row.hook.Is("post") {
		f.kind = oldCallEnd
	}
	return f
}

// sessionOf gives rows that name no session to one that is named for their file.
func (d *digester) sessionOf(row *traceRow) string {
	if id := row.session.Text(); transcript.IsID(id) {
		return id
	}
	name, _, _ := strings.Cut(path.Base(d.file.Name), ".")
	return pooledPrefix + d.file.Machine + "/" + name
}
