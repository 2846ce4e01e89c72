package gitsync_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/hooks"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

const sessionStartPush = "push --state-only --from-hook --and-pull"

// step makes one operation, or a few at the same moment.
func (m *model) step(on *clone) {
	switch chance := m.random.IntN(100); {
	case chance < 36:
		require.NoError(m, m.prepareTurn(on)())
	case chance < 68:
		m.appendRecord(on)
	case chance < 76:
		m.useGit(on, m.chooseGit(on))
	case chance < 83:
		command := m.chooseSync()
		m.note(on, command)
		require.NoError(m, m.hubsync(on, command))
		if command != "pull" {
			on.unpublished = nil
		}
	case chance < 96:
		m.race(on)
	case chance < 97:
		m.crash(on)
	case chance < 98:
		m.useUpCandidates(on)
	case chance < 99:
		m.forget(on)
	default:
		m.note(on, "a day passes")
		on.Now = on.Now.Add(24 * time.Hour)
	}
}

func (m *model) chooseSync() string {
	return pick(m, "push", "push --state-only", "pull", "push --state-only --from-hook", sessionStartPush)
}

// race lets the user's git run while a session ends and syncs.
func (m *model) race(on *clone) {
	command := pick(m, sessionStartPush, m.chooseSync())
	action := m.chooseGit(on)
	turn := m.prepareTurn(on)
	mustWork := strings.Contains(command, "--from-hook") && on.mustWork(action)
	m.note(on, command+", at the same moment as the next line")
	// A sync takes longer than most git commands, which are to meet it at any of its steps.
	delay := time.Duration(m.random.IntN(60)) * time.Millisecond
	session := make(chan error)
	go func() { session <- errors.Join(turn(), m.hubsync(on, command)) }()
	time.Sleep(delay)
	result := on.Wait(on.Command("sh", "-ec", action.script))
	require.NoError(m, <-session)
	if mustWork {
		require.Zero(m, result.Code, "a session disturbed `%s`: %s", action.script, result.Stderr)
	}
	if !mustWork && strings.Contains(action.script, "git clean") {
		// It may have met an update, and taken an incoming file. The user does what the next push would advise.
		sh(on.Machine, "git ls-files --deleted "+hub.StateDir+" | git checkout-index --stdin")
	}
	m.afterGit(on, action, result.Code)
}

// prepareTurn returns a session's turn, at the root or in the worktree, as the real hook records it.
func (m *model) prepareTurn(on *clone) func() error {
	id, dir := m.nextID(), on.Dir
	if on.worktree != "" {
		dir = pick(m, on.Dir, on.worktree)
	}
	m.note(on, "turn "+id+" in "+filepath.Base(dir))
	m.records[id] = &written{folder: hub.SignalsDir, fields: map[string]any{"machine": on.Name, "tool_calls": 1.0}}
	return func() error {
		var err error
		for _, event := range []string{`"PostToolUse","tool_name":"Glob","tool_input":{}`, `"Stop"`} {
			err = errors.Join(err, m.hook(on, dir, fmt.Sprintf(`{"session_id":%q,"hook_event_name":%s}`, id, event)))
		}
		return err
	}
}

// appendRecord writes as another program does. The later lines of records that are spread over several are all alike.
// Each has a time, since only then can a second copy of it be told from a second event.
func (m *model) appendRecord(on *clone) {
	id, text := m.nextID(), pick(m, "plain", "plain", "plain", secret)
	redacted := strings.ReplaceAll(text, secret, "REDACTED")
	record := &written{folder: hub.CorrectionsDir, fields: map[string]any{"text": redacted}}
	file := pick(m, daily, hub.CorrectionsDir+on.Now.Format("/2006-01-02.jsonl"))
	layout := pick(m,
		`{"ts":1,"session_id":%q,"text":%q}`+"\n",
		`{"ts":1,"session_id":%q,`+"\n"+`"text":%q}`+"\n",
		"{\n"+`  "ts": 1, "session_id": %q,`+"\n"+`  "text": %q`+"\n}\n",
		"- %s %s\n")
	if layout[0] == '-' {
		file, record = candidates, &written{folder: hub.CandidatesDir}
	}
	m.note(on, "append "+id+" to "+filepath.Base(file))
	on.Append(file, fmt.Sprintf(layout, id, text))
	m.records[id] = record
	on.unpublished = append(on.unpublished, record)
}

func (m *model) useUpCandidates(on *clone) {
	m.note(on, "use up the candidates")
	content := on.Read(candidates)
	for id, record := range m.records {
		record.mayBeGone = record.mayBeGone || strings.Contains(content, id)
	}
	on.Write(candidates, "# Candidates\n\n")
	require.NoError(m, m.hubsync(on, "push --state-only --allow-deletes"))
}

func (m *model) crash(on *clone) {
	command, step := m.chooseSync(), 3+m.random.IntN(24)
	m.note(on, fmt.Sprintf("%s, killed at git call %d", command, step))
	on.Wait(m.withGit(on.Machine, killAt(step), strings.Fields(command)...))
	isFree := func() bool { return !on.has(".git/index.lock") }
	require.Eventually(m, isFree, time.Minute, time.Millisecond, "the index's lock outlived hubsync")
}

func (m *model) forget(on *clone) {
	m.note(on, "delete all of .git/hubsync but the outbox")
	entries, _ := os.ReadDir(on.Path(".git/hubsync"))
	for _, entry := range entries {
		if entry.Name() != "outbox" {
			require.NoError(m, os.RemoveAll(on.Path(".git/hubsync/"+entry.Name())))
		}
	}
}

// hubsync runs a push or a pull, which may be partial but must not fail. It saves a process unless a binary is named.
func (m *model) hubsync(on *clone, command string) error {
	words := strings.Fields(command)
	if *modelBinary != "" {
		if run := on.Run(words...); run.Code != 0 && run.Code != 3 {
			return fmt.Errorf("hubsync %s: %s", command, run.Stderr)
		}
		return nil
	}
	h, err := hub.Open(on.Dir, on.env())
	if err != nil {
		return err
	}
	syncer, err := gitsync.Open(m.Context(), h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	if command == "pull" {
		_, err = syncer.Pull(m.Context())
		return err
	}
	_, err = syncer.Push(m.Context(), gitsync.PushOptions{
		StateOnly:    slices.Contains(words, "--state-only"),
		AllowDeletes: slices.Contains(words, "--allow-deletes"),
		Fetch:        slices.Contains(words, "--and-pull"),
		FromSession:  slices.Contains(words, "--from-hook"),
	})
	return err
}

func (m *model) hook(on *clone, dir, event string) error {
	event = string(fleettest.Transcribe(m, on.Home, dir, on.Now, []byte(event)))
	if *modelBinary != "" {
		cmd := on.Hubsync("hook")
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(event)
		return errors.Join(cmd.Run(), on.Hubsync("finish-turns").Run())
	}
	_, err := hooks.Handle(m.Context(), strings.NewReader(event), hooks.Options{
		Env: on.env(), Dir: dir, StartFinishing: func() error { return hooks.FinishTurns(m.Context(), on.env()) },
	})
	return err
}

func (c *clone) env() hub.Env {
	return hub.Env{Hostname: c.Name, Home: c.Home, Now: func() time.Time { return c.Now }}
}
