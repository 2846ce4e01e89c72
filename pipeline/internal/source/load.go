package source

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/process"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// Options say what to load.
type Options struct {
	Hub        *hub.Hub
	Tree       fs.FS // the hub's tracked files; raw sessions are always read from disk
	Now        time.Time
	AllHistory bool // keep sessions of any age
	// Unsent adds what this machine has not published or archived yet: its outbox, and the agents' own folders.
	Unsent bool
}

// loader gathers the input of each session from every source.
type loader struct {
	Options
	window   Window
	personal bool
	gate     *project.Gate
	keywords []keyword
	hooks    sync.Map // of *Hook, by its name and command

	log    *Log
	inputs map[string]*sessionInput // by session id
}

// sessionInput is everything that was read about one session.
type sessionInput struct {
	id, machine         string
	transcripts, traces []*part
	signals             []signal
	project             project.Project
	spent               Spent
}

// Load reads the sessions that the hub may learn from. Input that cannot be read is listed in Log.Damage, and the
// rest is still read.
func Load(ctx context.Context, options Options) (*Log, error) {
	h := options.Hub
	l := &loader{
		Options: options, window: Window{End: options.Now},
		gate: project.NewGate(h.Env, h), keywords: keywordsOf(h.Config.Hooks), log: &Log{},
	}
	if !l.AllHistory {
		l.window.Start = l.Now.Add(-Horizon)
	}
	roots, damage := rootsOf(h)
	if l.Unsent {
		roots = append(transcript.Live(h.Env, h.Machine.Name), roots...)
	}
	listing, err := transcript.List(ctx, roots)
	if err != nil {
		return nil, err
	}
	listing.Damage = shownDamage(append(damage, listing.Damage...), roots)
	return l.log, l.load(ctx, listing)
}

func (l *loader) load(ctx context.Context, listing transcript.Listing) error {
	if err := l.gate.Err(); err != nil {
		return err
	}
	l.inputs, l.log.LastSeen = map[string]*sessionInput{}, map[string]time.Time{}
	if l.Tree != nil {
		if err := l.readSignals(ctx, listing.Others); err != nil {
			return err
		}
	}
	l.log.Damage = append(l.log.Damage, listing.Damage...)
	traces := slices.DeleteFunc(listing.Others, func(f transcript.File) bool { return unsharedFolder(f) != "" })
	// A subagent's paths are relative to its session's project, so its file is read after that session's.
	isSubagents := pie.GroupBy(append(withoutArchivedTwins(listing.Files), traces...),
		func(f transcript.File) bool { return f.Agent != nil && f.Named().Subagent != "" })
	var files []*rawFile
	for _, batch := range [][]transcript.File{isSubagents[false], isSubagents[true]} {
		read, err := process.Map(ctx, batch, func(f transcript.File) *rawFile { return l.readRaw(ctx, f) })
		if err != nil {
			return err
		}
		for _, file := range read {
			l.addParts(file)
		}
		files = append(files, read...)
	}
	for _, file := range files {
		l.count(file)
	}
	return l.buildSessions(ctx)
}

func (l *loader) inputOf(session string) *sessionInput {
	if l.inputs[session] == nil {
		l.inputs[session] = &sessionInput{id: session}
	}
	return l.inputs[session]
}

func (l *loader) saw(machine string, at time.Time) {
	if machine != "" && !at.After(l.Now) {
		l.log.LastSeen[machine] = Later(l.log.LastSeen[machine], at)
	}
}

func (l *loader) buildSessions(ctx context.Context) error {
	inputs := slices.Collect(maps.Values(l.inputs))
	// This comes before the gate, so that a private session's calls stay out when a shared fork has copied them.
	dropCopiedEvents(inputs)
	inputs = slices.DeleteFunc(inputs, func(input *sessionInput) bool { return !l.admit(input) })
	sessions, err := process.Map(ctx, inputs, func(input *sessionInput) *Session { return input.build(l.window.End) })
	if err != nil {
		return err
	}
	sessions = slices.DeleteFunc(sessions, func(s *Session) bool { return !s.End.After(l.window.Start) })
	slices.SortFunc(sessions, func(a, b *Session) int {
		return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.ID, b.ID))
	})
	for _, s := range sessions {
		l.saw(s.Machine, s.End)
	}
	l.scope(sessions)
	l.log.Sessions = withoutTranscribedDays(sessions)
	return nil
}
