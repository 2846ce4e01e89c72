package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hubsync/hooks/internal/record"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
	"hubsync/internal/session/transcript"
)

// steps are the work at a turn's end, in order. The process can be killed at any point, and the turn then goes
// through all of them again. So a step that runs twice must have the effect of running once.
var steps = []func(context.Context, *dueTurn) error{
	readTranscripts,
	writeRecords,
	learnLessons,
	noteForPrimary,
}

// dueTurn is what the steps work on.
type dueTurn struct {
	env      hub.Env
	note     record.Note
	hub      *hub.Hub // nil if the session has none
	gate     *project.Gate
	progress progress
	turn     record.Turn // once it has been read
}

// progress is what the steps carry from one turn of a session to the next. It is stored after the last step.
type progress struct {
	Done     string          `json:"done"` // the name of the last note that went through every step
	Position record.Position `json:"position"`
	Signals  record.Memory   `json:"signals"`
}

const (
	progressVersion = 1
	// finishPatience is far longer than another process needs for the turns that it has taken on.
	finishPatience = time.Minute
)

// FinishTurns does the work for every turn that is due on this machine. It does not use the network.
// A turn that fails stays due, and so do the later ones of its session.
func FinishTurns(ctx context.Context, env hub.Env) error {
	if len(record.Due(env)) == 0 {
		return nil
	}
	unlock, err := files.Lock(ctx, filepath.Join(record.SessionFolder(env), "due.lock"), finishPatience)
	if err != nil {
		return unfinished(err)
	}
	defer unlock()
	var failed []string
	var firstErr error
	for _, name := range record.Due(env) {
		note, found, err := record.Open(env, name)
		if found && !slices.Contains(failed, note.SessionID) {
			err = guarded(func() error { return finish(ctx, env, note) })
		}
		if err != nil {
			failed = append(failed, note.SessionID)
		}
		if err != nil && firstErr == nil {
			firstErr = unfinished(err)
		}
	}
	keepFailure(env, firstErr)
	return firstErr
}

func unfinished(err error) error {
	return hint.With(fmt.Errorf("turns wait to be recorded: %w", err), "remove the cause; the next command records them")
}

func finish(ctx context.Context, env hub.Env, note record.Note) (err error) {
	env.Hostname = note.Hostname
	t := &dueTurn{env: env, note: note, hub: hubOf(env, note)}
	t.gate = project.NewGate(env, t.hub)
	if err := t.gate.Err(); err != nil {
		return err
	}
	// The session may have been forgotten or excluded since its turn ended.
	if !t.gate.Allows(t.session(), project.ToUser) {
		return Forget(env, note.SessionID)
	}
	file := record.ProgressFile(env, note.SessionID)
	if t.progress, err = files.Load[progress](file, progressVersion); err != nil {
		return err
	}
	if t.progress.Done != note.Name {
		for _, step := range steps {
			if err := step(ctx, t); err != nil {
				return err
			}
		}
		t.progress.Done = note.Name
		if err := files.SavePrivate(file, progressVersion, t.progress); err != nil {
			return err
		}
	}
	return record.Drop(env, note.Name)
}

func (t *dueTurn) session() project.Session {
	session := project.Session{ID: t.note.SessionID, Dir: t.note.Dir}
	// A private folder may be named like a listed project.
	if t.note.Project.Shared {
		session.Recorded = t.note.Project.Name
	}
	return session
}

// hubOf opens the hub as the hook did. It returns nil for a hub that is gone.
func hubOf(env hub.Env, note record.Note) *hub.Hub {
	for _, root := range note.Hubs {
		if h, err := hub.Locate(root, env); err == nil && files.Same(h.Root, root) {
			// A session's start reports a broken config. Recording goes on with the defaults.
			_ = loadConfig(h, note.FetchedConfig)
			return h
		}
	}
	return nil
}

func readTranscripts(ctx context.Context, t *dueTurn) (err error) {
	t.turn, err = record.Read(ctx, t.note, &t.progress.Position)
	// After an error the turn still gets its record, with the steps that could be read.
	return t.logProblem(ctx, err)
}

// learnLessons does not hold up the session's later turns if it fails. The next `hubsync lesson` command reads the
// transcript again, and reports what is wrong.
func learnLessons(ctx context.Context, t *dueTurn) error {
	agent, paths := transcript.AgentNamed(t.note.Agent), slices.Sorted(maps.Keys(t.note.Sizes))
	if agent == nil || len(paths) == 0 {
		return nil
	}
	return t.logProblem(ctx, lesson.Open(t.env, t.hub).Learn(ctx, agent, t.note.Dir, paths))
}

// logProblem logs an error that the turn can live with, if there is one and the session may leave a log.
func (t *dueTurn) logProblem(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || !t.isShared() {
		return ctx.Err()
	}
	return logTo(t.hub, record.LogEntry{Event: "problem", SessionID: t.note.SessionID, Message: err.Error()})
}

// isShared is false for a turn that was private when it ended, even if its project has been listed since.
func (t *dueTurn) isShared() bool {
	return t.hub != nil && t.note.Project.Shared && t.gate.Allows(t.session(), project.ToGit)
}

func writeRecords(_ context.Context, t *dueTurn) error {
	if !t.isShared() {
		return nil
	}
	places := map[string]files.Place{}
	row, corrections := record.SignalsOf(t.hub, t.note, t.turn, &t.progress.Signals, func(dir string) files.Place {
		if _, known := places[dir]; !known {
			places[dir] = placeOfCall(t.note.Project, t.note.Roots, dir)
		}
		return places[dir]
	})
	for _, correction := range corrections {
		if err := record.WriteCorrection(t.hub, correction); err != nil {
			return err
		}
	}
	if t.note.Cause != record.Stopped && row.ToolCalls == 0 {
		return nil
	}
	return record.WriteTurn(t.hub, row)
}

// Forget removes what the hook keeps of a session in the data folder.
func Forget(env hub.Env, sessionID string) error {
	if record.SessionFolder(env) == "" {
		return nil
	}
	return errors.Join(record.DropAll(env, sessionID), record.RemoveSession(env, sessionID))
}

// failureFile holds the error of the last FinishTurns. Nobody sees the background process, so a session's start tells.
func failureFile(env hub.Env) string { return filepath.Join(record.SessionFolder(env), "due.failure") }

func keepFailure(env hub.Env, failure error) {
	// If this fails too, the next command still meets the error and reports it.
	if failure == nil {
		_ = os.Remove(failureFile(env))
	} else {
		_ = files.Write(failureFile(env), []byte(failure.Error()), 0o600)
	}
}
