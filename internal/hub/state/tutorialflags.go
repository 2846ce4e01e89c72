package state

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// This file reads and sets the flags that remember which tutorials and tips a person has seen. They live in a YAML file
// that people also edit by hand.

const (
	// MaxFlagsBytes is the size of the largest flags file that is read.
	MaxFlagsBytes     = 1 << 20
	flagsLockPatience = 5 * time.Second
)

// Flags is what a flags file says.
type Flags struct {
	Onboarding bool            // onboarding.status is in_progress
	values     map[string]bool // by name in lower case
}

// ParseFlags reads a flags file in any encoding. An empty file has no flags.
func ParseFlags(raw []byte) (Flags, error) {
	if len(raw) > MaxFlagsBytes {
		return Flags{}, fmt.Errorf("the file is %w", files.TooLarge{Limit: MaxFlagsBytes})
	}
	root, err := text.ParseYAML(raw)
	if err != nil {
		return Flags{}, err
	}
	state := Flags{values: map[string]bool{}}
	if status := text.FindYAML(root, "onboarding", "status"); status != nil {
		state.Onboarding = strings.EqualFold(strings.TrimSpace(status.Value), "in_progress")
	}
	for section, prefix := range map[string]string{hub.FlagSection: "", hub.WarningSection: hub.WarningSection + "."} {
		node := text.FindYAML(root, section)
		if node == nil || node.Tag == "!!null" {
			continue
		}
		if node.Kind != yaml.MappingNode {
			return Flags{}, fmt.Errorf("line %d: %s must be `flag: true` lines", node.Line, section)
		}
		for pair := range slices.Chunk(node.Content, 2) {
			state.values[prefix+strings.ToLower(pair[0].Value)] = isTrue(pair[1])
		}
	}
	return state, nil
}

func isTrue(value *yaml.Node) bool {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return slices.Contains([]string{"true", "yes", "y", "on", "1"}, strings.ToLower(strings.TrimSpace(value.Value)))
}

// IsSet reports whether the flag is true.
func (s Flags) IsSet(flag string) bool { return s.values[strings.ToLower(flag)] }

// Declares reports whether the file has a line for the flag, true or not.
func (s Flags) Declares(flag string) bool {
	_, declared := s.values[strings.ToLower(flag)]
	return declared
}

// True returns the flags that are set, sorted.
func (s Flags) True() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.values)), func(flag string) bool { return !s.values[flag] })
}

// SetFlag gives each flag the value, and leaves every other byte of the file alone.
func SetFlag(raw []byte, value bool, flags ...string) ([]byte, error) {
	state, err := ParseFlags(raw)
	for _, flag := range flags {
		if err != nil {
			break
		}
		if state.Declares(flag) && state.IsSet(flag) == value {
			continue
		}
		path := []string{hub.FlagSection, flag}
		if name, isWarning := strings.CutPrefix(flag, hub.WarningSection+"."); isWarning {
			path = []string{hub.WarningSection, name}
		}
		raw, err = text.SetYAML(raw, path, value)
	}
	return raw, err
}

// LockFlags must be held from reading the checkout's flags file to replacing it.
func LockFlags(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	return files.Lock(ctx, h.SharedPrivate("flags.lock"), flagsLockPatience)
}
