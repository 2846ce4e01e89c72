package rule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// This file runs the optional command that follows each of phases 1 to 4.

const (
	inputVersion   = 1
	maxOutputBytes = 64 << 10
)

// input is what the command reads on stdin.
type input struct {
	Version  int       `json:"version"`
	Prompt   string    `json:"prompt"`
	Notes    string    `json:"notes"`
	Rules    []Line    `json:"rules"`
	Findings []Finding `json:"findings"`
	Earlier  Outcomes  `json:"earlier_phases"`
}

// AgentWanted reports whether this run has an agent step. An agent that runs hubsync must not start another agent.
func AgentWanted(in *Input) bool {
	return len(in.Config.AgentCommand) > 0 && !in.DryRun && os.Getenv(hub.AgentStepVariable) == ""
}

// AskAgent gives the command a prompt, such as /insights, and the findings of the phases so far. The warnings say where
// its output is after a failure, or why that was not kept.
func AskAgent(ctx context.Context, in *Input, prompt string) (warnings []hint.Notice, err error) {
	last := len(in.Earlier) - 1
	out := in.Earlier[last]
	findings, err := json.Marshal(input{
		inputVersion, prompt, out.Notes, out.Rules, append([]Finding{}, out.Findings...), in.Earlier[:last],
	})
	if err != nil {
		return nil, err
	}
	output, err := run(ctx, in, prompt, append(findings, '\n'))
	log := in.Hub.Private("agent", strings.TrimPrefix(prompt, "/")+".log")
	if err := files.Write(log, output, 0o600); err != nil {
		warnings = append(warnings, hint.Notice{Message: "the agent's output was not kept: " + err.Error()})
	}
	if err != nil {
		err = fmt.Errorf("agent step %s: %w", prompt, err)
		next := "read " + log + ", and check pipeline.agent_command in " + hub.LocalConfigFile
		warnings = append(warnings, hint.Notice{Message: err.Error(), Next: next})
	}
	return warnings, err
}

func run(ctx context.Context, in *Input, prompt string, findings []byte) ([]byte, error) {
	command, timeout := in.Config.AgentCommand, in.Config.AgentTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("timed out after %s (pipeline.agent_timeout)", timeout))
	defer cancel()

	var output tail
	cmd := process.Command(ctx, command[0], append(slices.Clone(command[1:]), prompt)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = in.Hub.Root, bytes.NewReader(findings), &output, &output
	// Claude Code refuses to start inside what it takes for another session.
	cmd.Env = slices.DeleteFunc(cmd.Environ(),
		func(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "CLAUDECODE=") })
	cmd.Env = append(cmd.Env, hub.AgentStepVariable+"=1")
	err := cmd.Run()
	lines := strings.TrimSpace(string(output.kept))
	lastLine := lines[strings.LastIndexByte(lines, '\n')+1:]
	switch {
	// A server that the agent started may keep its pipes open.
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return output.kept, nil
	case ctx.Err() != nil:
		return output.kept, context.Cause(ctx)
	case lastLine != "":
		return output.kept, fmt.Errorf("%w: %s", err, text.Cut(text.Line(in.Clean(lastLine)), 120))
	default:
		return output.kept, err
	}
}

// tail keeps the end of what is written to it, which is where a program says why it failed.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-maxOutputBytes):]
	return len(p), nil
}
