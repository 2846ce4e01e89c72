package doctor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const maxSettingsBytes = 4 << 20

// rejectedSettings names the files that Claude Code skips whole, hooks and deny rules included, over one mistake.
func rejectedSettings(h *hub.Hub) (found problems) {
	for _, file := range slices.Compact(settingsFiles(h)) {
		content, err := files.ReadPath(file, maxSettingsBytes)
		if err == nil {
			err = checkSettings(text.Clean(content))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			found = append(found, problem("correct the file; `/doctor` in Claude Code lists all that it objects to",
				"Claude Code ignores all of %s: %v", file, err)...)
		}
	}
	return found
}

// A shape is the kind of value that some settings must have.
type shape struct {
	name string
	fits func(gjson.Result) bool
	keys []string
}

// shapes has the settings that people most often edit by hand. The client checks more.
func shapes() []shape {
	modes := []string{"default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions", "delegate"}
	return []shape{
		{"an object", gjson.Result.IsObject, []string{"permissions", "env", "statusLine"}},
		{"a list", gjson.Result.IsArray, []string{
			"permissions.allow", "permissions.deny", "permissions.ask", "permissions.additionalDirectories",
		}},
		{"true or false", gjson.Result.IsBool, []string{"disableAllHooks", "includeCoAuthoredBy"}},
		{"text", func(v gjson.Result) bool { return v.Type == gjson.String }, []string{"model"}},
		{"a whole number above 0", func(v gjson.Result) bool {
			return v.Type == gjson.Number && v.Num >= 1 && v.Num == float64(v.Int())
		}, []string{"cleanupPeriodDays"}},
		{"one of " + strings.Join(modes, ", "), func(v gjson.Result) bool {
			return slices.Contains(modes, v.Str)
		}, []string{"permissions.defaultMode"}},
	}
}

func checkSettings(content []byte) error {
	if len(bytes.TrimSpace(content)) == 0 {
		return nil
	}
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); bad {
		line := 1 + bytes.Count(content[:max(0, syntax.Offset-1)], []byte("\n"))
		return fmt.Errorf("line %d is not valid JSON: %w", line, syntax)
	}
	settings := gjson.ParseBytes(content)
	if !settings.IsObject() {
		return errors.New("it must be a JSON object")
	}
	for _, wanted := range shapes() {
		for _, key := range wanted.keys {
			if value := settings.Get(key); value.Exists() && !wanted.fits(value) {
				return fmt.Errorf("%s must be %s", key, wanted.name)
			}
		}
	}
	for event, groups := range settings.Get("hooks").ForEach {
		for _, matcher := range groups.Get("#.matcher").Array() {
			if matcher.Type != gjson.String {
				return fmt.Errorf(`a matcher of hooks.%s must be text, such as "Edit|Write"`, text.Line(event.Str))
			}
		}
	}
	return nil
}
