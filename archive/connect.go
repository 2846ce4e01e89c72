package archive

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"sync"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/hub"
	"hubsync/internal/session/retention"
	"hubsync/internal/session/transcript"
	"hubsync/machines"
)

// connection is a machine that is pulled from.
type connection struct {
	source.Source
	// close hangs up. A hubsync at the other end is first told whether the archive now has all that it listed.
	close func(archived bool)
	// remote is set for a machine without hubsync.
	remote *source.Remote
}

// connect reaches a machine's sessions in the best way that it offers. The mirror is nil unless it copies.
func (m host) connect(ctx context.Context, into *mirror) (*connection, error) {
	if err := m.cannotPull(); err != nil {
		return nil, err
	}
	if err := checkSharing(m.hub); err != nil {
		return nil, err
	}
	var rules source.Rules
	if into != nil {
		rules = into.rules
	}
	if m.local {
		sessions := ownSessions(m.hub, m.machine)
		sessions.Trusted, sessions.Rules = true, rules
		return &connection{Source: sessions, close: recordOnSuccess(m.hub.Env)}, nil
	}
	conn, err := m.dial(ctx)
	if err != nil {
		return nil, err
	}
	// SFTP and hubsync are started together, so that a host without hubsync costs no more round trips.
	files := startSFTP(conn)
	c, err := m.call(ctx, conn, request{Purpose: toPull, Rules: rules})
	if err == nil {
		return &connection{Source: source.NewPeer(c.stream, rules), close: c.endPull}, nil
	}
	absent, ok := errors.AsType[noHubsync](err)
	// A machine that has pushed has a hubsync, which may keep its decisions where SFTP would not look for them.
	if !ok || into != nil && into.hasPushed {
		conn.Close()
		return nil, err
	}
	remote, err := files()
	if err != nil {
		// A server may allow only one channel on a connection.
		conn.Close()
		conn, remote, err = m.dialForSFTP(ctx)
	}
	if err != nil {
		return nil, err
	}
	sessions := m.overSFTP(remote, absent.moved, into)
	sessions.Rules = rules
	if err := m.obeyDecisions(sessions); err != nil {
		conn.Close()
		return nil, err
	}
	return &connection{Source: sessions, close: func(bool) { conn.Close() }, remote: remote}, nil
}

// startSFTP starts SFTP in the background, and returns a function that waits for it.
func startSFTP(conn *machines.Conn) func() (*source.Remote, error) {
	started := sync.OnceValues(func() (*source.Remote, error) { return source.OverSFTP(conn) })
	go func() { _, _ = started() }()
	return started
}

func (m host) dialForSFTP(ctx context.Context) (*machines.Conn, *source.Remote, error) {
	conn, err := m.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	remote, err := source.OverSFTP(conn)
	if err != nil {
		conn.Close()
	}
	return conn, remote, err
}

func (m host) connectAndList(ctx context.Context) (*connection, source.Inventory, error) {
	src, err := m.connect(ctx, nil)
	if err != nil {
		return nil, source.Inventory{}, err
	}
	inventory, err := src.List(ctx)
	if err != nil {
		src.close(false)
		return nil, inventory, err
	}
	return src, inventory, nil
}

func (m host) overSFTP(remote *source.Remote, moved source.Moved, into *mirror) *source.Sessions {
	sessions := &source.Sessions{FS: remote, Hub: m.hub, Machine: m.machine, Moved: moved}
	sessions.KeepDays = func() int { return keepDaysIn(remote, moved) }
	if into != nil {
		sessions.Recent, sessions.Held = into.store.RecentFolders(retention.DefaultDays*day), into.holds
	}
	return sessions
}

// keepDaysIn returns how long the usual agent keeps transcripts on a machine without hubsync.
func keepDaysIn(remote source.FS, moved source.Moved) int {
	for _, folder := range source.FoldersOf(hub.Machine{}, moved) {
		if agent := transcript.AgentIn(folder.Name); agent != nil && agent.Usual {
			file := path.Join(path.Dir(folder.Dirs[0]), "settings.json")
			settings, _ := source.ReadFile(remote.Open, file, retention.MaxSettingsBytes) // there need be none
			return cmp.Or(retention.DaysIn(agent, settings), agent.Retention.Days)
		}
	}
	return 0
}

// ownSessions returns this machine's sessions, in the folders of a registry entry. The hub need have no checkout.
func ownSessions(h *hub.Hub, machine hub.Machine) *source.Sessions {
	// If this fails, so does recording the copy, and the machine is then warned that it has not been archived.
	_ = retention.RememberFolders(h.Env)
	return &source.Sessions{
		FS:       source.NewLocal(h.Home, h.ArchivePath()),
		Hub:      h,
		Machine:  machine,
		Moved:    retention.MovedFolders(h.Env),
		KeepDays: func() int { return retention.Days(h) },
	}
}

// offeredSessions is ownSessions for another machine's archive, in the folders that this machine has agreed to.
func offeredSessions(h *hub.Hub) *source.Sessions {
	sessions := ownSessions(h, hostOf(h, h.Machine).machine)
	sessions.Trusted, sessions.TellsProjects = true, true
	if !h.IsPrimary() && store.HasIndex(h.ArchivePath(), h.Machine.Name) {
		sessions.Kept = filepath.ToSlash(filepath.Join(h.ArchivePath(), h.Machine.Name))
	}
	return sessions
}

// recordOnSuccess is called as a copy of this machine's sessions begins. The function that it returns records
// that time if the copy has succeeded, so that the machine is not warned of expiry.
func recordOnSuccess(env hub.Env) func(archived bool) {
	start, covers := env.Now(), time.Now()
	return func(archived bool) {
		if archived {
			_ = retention.NoteArchived(env, start, covers) // without it, the machine is only warned too soon
		}
	}
}

func (c *call) endPull(archived bool) {
	defer c.close()
	if archived {
		c.stream.End(true, nil)
		_ = c.stream.Result(nil) // the far end answers once it has recorded the copy
	}
}
