package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/toolcall"
)

var (
	errNewerRecord = errors.New("written by a newer hubsync: upgrade this one to read it")
	errNoDate      = errors.New("the record has no date that can be read")
)

func (r *rowReader) tracedCall(data []byte) error {
	var call records.Call
	err := json.Unmarshal(data, &call)
	if call.Version > records.Version {
		return errNewerRecord
	}
	if err != nil {
		return fmt.Errorf("not a traced call: %w", err)
	}
	milli, err := r.time()
	if err != nil {
		return err
	}
	f := fact{kind: tracedCall, wrk: call.WRK, planMode: call.PlanMode,
		Action: Action{Step: call.Step, Symbol: call.Symbol, Agent: call.AgentID}}
	r.add(r.writer(r.row.session.Bare()), &f, r.callID([]byte(call.ToolUseID)), milli, r.line)
	return nil
}

// callID falls back on the call's place, which a copy of its file has too.
func (r *rowReader) callID(toolUseID []byte) uint64 {
	if len(toolUseID) > 0 {
		return hashOf(toolUseID)
	}
	return hashOf(r.row.stamp, r.row.agent, fmt.Append(nil, r.line, len(r.waiting)))
}

// oldCall reads a line of the trace that shell hooks wrote before hubsync.
func (r *rowReader) oldCall() error {
	milli, err := r.time()
	if err != nil {
		return err
	}
	file := r.row.file.Text()
	// The early writer did not escape backslashes, so C:\temp holds no tab.
	if bare := string(r.row.file.Bare()); hubpath.HasDrive(bare) && !strings.Contains(bare, `\\`) {
		file = bare
	}
	input := fmt.Appendf(nil, `{"file_path":%s,"command":%s}`, gjson.AppendJSONString(nil, file),
		cmp.Or(string(r.row.command), `""`))
	f := fact{kind: oldCallStart}
	f.Step = toolcall.Describe(hubpath.Place{Roots: r.file.roots}, r.row.tool.Text(), gjson.ParseBytes(input), "")
	f.Skill = cmp.Or(toolcall.SkillName(r.row.skillName.Text()), f.Skill)
	if r.row.hook.Is("post") {
		f.kind = oldCallEnd
	}
	r.add(r.writer(r.row.session.Bare()), &f, hashOf(r.row.tool, r.row.file, r.row.command), milli, r.line)
	return nil
}
