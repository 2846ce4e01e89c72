package settings

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/session/transcript"
)

// This file tells whether an agent will run a hook that is registered. Codex files the user's trust in a hook under
// the hook's position.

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
				return state["trusted_hash"] == entry.trustHash(event) && state["enabled"] != false
			}
		}
		return false
	}
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.Command == f.command() && !isTrusted(e) }), nil
}

// trustHash is what Codex stores when the user trusts the entry: a digest of it as JSON, with the keys sorted and the
// defaults filled in. So the trust in another hook that stood at this position does not count.
func (e Entry) trustHash(event string) string {
	type handler struct {
		Async         bool   `json:"async"`
		Command       string `json:"command"`
		StatusMessage string `json:"statusMessage,omitempty"`
		Timeout       int64  `json:"timeout"`
		Type          string `json:"type"`
	}
	usualTimeout := int64(600)
	if e.Event == transcript.SessionEnd {
		usualTimeout = 1
	}
	hook := handler{e.async, e.Command, e.statusMessage, cmp.Or(e.timeout, usualTimeout), "command"}
	encoded, _ := json.Marshal(struct { // nothing in it can fail to encode
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher string    `json:"matcher,omitempty"`
	}{event, []handler{hook}, e.Matcher})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))
}

// SwitchedOff returns the key that turns the hook off in the content of f, the agent's SwitchFile, or "".
func (f File) SwitchedOff(raw []byte) string {
	// A file that cannot be parsed is reported when it is to be edited.
	content, _ := hujson.Standardize(bytes.Clone(text.Clean(raw)))
	if f.isTOML() {
		config, _ := f.parseTOML(raw)
		content, _ = json.Marshal(config.values)
	}
	isOurs := func(command gjson.Result) bool { return command.Str == f.command() }
	for _, key := range f.Agent.Setup.Switches {
		if value := gjson.GetBytes(content, key); value.Type == gjson.False || slices.ContainsFunc(value.Array(), isOurs) {
			return key
		}
	}
	return ""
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
