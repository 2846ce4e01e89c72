package signals

import (
	"hash/crc32"
	"slices"

	"hubsync/hooks/internal/event"
	"hubsync/internal/mistake"
	"hubsync/internal/records"
	"hubsync/internal/toolcall"
)

// noteRequest remembers that the user is being asked to allow a call. The answer shows in how the call ends.
func (r *recorder) noteRequest() {
	r.state.Asked = latest(append(r.state.Asked, requestDigest(r.event.Call)), maxNames)
}

// requestDigest stands in for the call's id, which a request does not have.
func requestDigest(call event.Call) uint32 {
	return crc32.ChecksumIEEE([]byte(call.Tool + call.Input.Get("command").Str + call.Input.Get("file_path").Str))
}

// answerRequest reports whether the user was asked about the call, and counts an approval if it then ran.
func (r *recorder) answerRequest(call event.Call, step records.Step) (asked bool) {
	if len(r.state.Asked) == 0 {
		return false
	}
	i := slices.Index(r.state.Asked, requestDigest(call))
	if i < 0 {
		return false
	}
	r.state.Asked = slices.Delete(r.state.Asked, i, i+1)
	if !toolcall.IsRefusal(step.Failed) {
		command := ""
		if step.Run != "" {
			command = mistake.Shape(call.Input.Get("command").Str)
		}
		countApproval(&r.state.Turn, step.Tool, command)
	}
	return true
}

func countApproval(turn *records.Turn, tool, command string) {
	i := slices.IndexFunc(turn.Approved, func(a records.Approval) bool { return a.Tool == tool && a.Command == command })
	switch {
	case i >= 0:
		turn.Approved[i].Times++
	case len(turn.Approved) < maxNames:
		turn.Approved = append(turn.Approved, records.Approval{Tool: tool, Command: command, Times: 1})
	default:
		turn.Partial = true
	}
}
