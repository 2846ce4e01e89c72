package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hubsync/internal/base/files"
)

// This file is for Codex, which files the user's trust in a hook under the hook's position.

// trustsByPosition reports whether moving or changing an entry makes the agent skip it until it is trusted again.
func (f File) trustsByPosition() bool { return f.Agent.Setup.TrustFile != "" }

// LacksTrust reports whether the user has yet to trust one of the entries, or has switched it off. The hooks are the
// content of f, and approvals is that of the agent's TrustFile.
func (f File) LacksTrust(hooks, approvals []byte) (bool, error) {
	entries, err := f.Entries(hooks)
	if err != nil {
		return false, err
	}
	config, err := f.parseTOML(approvals)
	if err != nil {
		return false, err
	}
	isTrusted := func(entry Entry) bool {
		event := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(entry.Event, "_$0"))
		for key := range config.table("hooks", "state") {
			file, found := strings.CutSuffix(key, fmt.Sprintf(":%s:%d:%d", event, entry.group, entry.position))
			if state := config.table("hooks", "state", key); found && files.Same(file, f.Name) {
				return state["trusted_hash"] != nil && state["enabled"] != false
			}
		}
		return false
	}
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.Command == f.command() && !isTrusted(e) }), nil
}

// LosesTrust reports whether removing hubsync's entries moves one of the user's own, which shares a group with them.
func (f File) LosesTrust(raw []byte) bool {
	entries, _ := f.Entries(raw) // nothing is removed from a file that cannot be parsed
	for i := 1; i < len(entries) && f.trustsByPosition(); i++ {
		if entries[i].position > 0 && !entries[i].Ours && entries[i-1].Ours {
			return true
		}
	}
	return false
}
