// Package lessonflags reads and sets the flags that remember which lessons and tips
// a person has seen. They live in a YAML file that people also edit by hand.
package lessonflags

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/internal/bounded"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/yamledit"
)

const (
	// MaxFileBytes is the size of the largest flags file that is read.
	MaxFileBytes = 1 << 20
	lockPatience = 5 * time.Second
)

// State is what a flags file says.
type State struct {
	Onboarding bool            // onboarding.status is in_progress
	values     map[string]bool // by name in lower case
}

// Parse reads a flags file in any encoding. An empty file has no flags.
func Parse(raw []byte) (State, error) {
	if len(raw) > MaxFileBytes {
		return State{}, fmt.Errorf("the file is %w", bounded.TooLarge{Limit: MaxFileBytes})
	}
	root, err := yamledit.Parse(raw)
	if err != nil {
		return State{}, err
	}
	state := State{values: map[string]bool{}}
	if status := yamledit.Find(root, "onboarding", "status"); status != nil {
		state.Onboarding = strings.EqualFold(strings.TrimSpace(status.Value), "in_progress")
	}
	for section, prefix := range map[string]string{hub.FlagSection: "", hub.WarningSection: hub.WarningSection + "."} {
		node := yamledit.Find(root, section)
		if node == nil || node.Tag == "!!null" {
			continue
		}
		if node.Kind != yaml.MappingNode {
			return State{}, fmt.Errorf("line %d: %s must be `flag: true` lines", node.Line, section)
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
func (s State) IsSet(flag string) bool { return s.values[strings.ToLower(flag)] }

// Declares reports whether the file has a line for the flag, true or not.
func (s State) Declares(flag string) bool {
	_, declared := s.values[strings.ToLower(flag)]
	return declared
}

// True returns the flags that are set, sorted.
func (s State) True() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.values)), func(flag string) bool { return !s.values[flag] })
}

// Set gives each flag the value, and leaves every other byte of the file alone.
func Set(raw []byte, value bool, flags ...string) ([]byte, error) {
	state, err := Parse(raw)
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
		raw, err = yamledit.Set(raw, path, value)
	}
	return raw, err
}

// Lock must be held from reading the checkout's flags file to replacing it.
func Lock(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	return lockfile.Lock(ctx, h.SharedPrivate("flags.lock"), lockPatience)
}
