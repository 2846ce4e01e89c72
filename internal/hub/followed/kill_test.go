package followed_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
)

// This file runs a machine's sync in a process of its own, which the system kills at a chosen moment.

// killVariable makes the test binary such a process. It holds the moment.
const killVariable = "FOLLOWED_TEST_KILL"

const (
	afterStart      = "start"
	afterFirstWrite = "write"
)

type moment struct {
	event string
	delay time.Duration
}

func (m *machine) startSync(kill moment) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(m.t, err)
	cmd := m.Command(self)
	cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%s %d", killVariable, kill.event, kill.delay))
	cmd.Stderr = new(strings.Builder)
	require.NoError(m.t, cmd.Start())
	return cmd
}

func syncUntilKilled() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	var kill moment
	_, err := fmt.Sscan(os.Getenv(killVariable), &kill.event, &kill.delay)
	must(err)
	self, err := os.FindProcess(os.Getpid())
	must(err)
	arm := sync.OnceFunc(func() { time.AfterFunc(kill.delay, func() { must(self.Kill()) }) })
	if kill.event == afterStart {
		arm()
	}

	ctx := context.Background()
	env, err := hub.SystemEnv()
	must(err)
	h, err := hub.Open(".", env)
	must(err)
	syncer, err := gitsync.Open(ctx, h)
	must(err)
	defer syncer.Close()
	// Package followed reads the clock only to keep a version, which is the first thing that it writes. The syncer
	// has a hub of its own.
	watched := *h
	watched.Now = func() time.Time {
		arm()
		return env.Now()
	}
	choose := func(*hub.Hub) ([]followed.Folder, error) { return []followed.Folder{folderIn(env.Home)}, nil }
	must(syncer.Fetch(ctx))
	_, err = followed.Send(ctx, &watched, syncer, choose)
	must(err)
}
