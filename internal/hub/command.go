package hub

import (
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"
	"gopkg.in/yaml.v3"
)

// Command is a program and its arguments, written as a list or as one line
// with shell-style quotes. It runs without a shell.
type Command []string

// UnmarshalYAML accepts both spellings.
func (c *Command) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(c))
	}
	words, err := shellquote.Split(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	// Passed on as an argument, a pipe or redirection would fail without a word.
	for _, word := range words {
		if slices.Contains([]string{"|", "||", "&&", ">", ">>", "<", "2>&1"}, word) {
			return fmt.Errorf("line %d: %s needs a shell, so write the command as [sh, -c, '...']", node.Line, word)
		}
	}
	*c = words
	return nil
}

// Programs returns the programs that the local config names.
func (c Config) Programs() []string {
	var programs []string
	for _, command := range []Command{c.Nightly.OnFailure, c.Pipeline.AgentCommand} {
		if len(command) > 0 {
			programs = append(programs, command[0])
		}
	}
	return programs
}
