package record

import (
	"cmp"
	"hash/crc32"
	"path"
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
)

// RequestDigest matches a request for permission, which has no id, with its call in the transcript. The two may
// spell a file's folder differently, and Codex gives its hooks other names for its tools.
func RequestDigest(call toolcall.Call) uint32 {
	kind := cmp.Or(string(call.Op), call.Tool)
	return crc32.ChecksumIEEE([]byte(kind + call.Command + path.Base(files.Slashed(call.Path))))
}

// countApproval counts a call that the user was asked about, if it then ran.
func (r *recorder) countApproval(call toolcall.Call, step records.Step) {
	digest := RequestDigest(call)
	asked := take(&r.memory.Asked, digest) || take(&r.asked, digest)
	if !asked || toolcall.IsRefusal(step.Failed) {
		return
	}
	turn, command := &r.turn, ""
	if step.Run != "" {
		command = toolcall.Shape(call.Command)
	}
	isSame := func(a records.Approval) bool { return a.Tool == step.Tool && a.Command == command }
	switch i := slices.IndexFunc(turn.Approved, isSame); {
	case i >= 0:
		turn.Approved[i].Times++
	case len(turn.Approved) < maxNames:
		turn.Approved = append(turn.Approved, records.Approval{Tool: step.Tool, Command: command, Times: 1})
	default:
		turn.Partial = true
	}
}

// take removes one occurrence of a digest from a list, and reports whether there was one.
func take(list *[]uint32, digest uint32) bool {
	i := slices.Index(*list, digest)
	if i >= 0 {
		*list = slices.Concat((*list)[:i], (*list)[i+1:])
	}
	return i >= 0
}
