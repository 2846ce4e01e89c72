//go:build unix

package gitsync_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTwoUsersShareAClone(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("skipped: only root can act as a second user")
	}
	const member = 61234 // of the group, and owner of nothing
	w := newStory(t)
	w.mayFallBack = true
	sh(w.beta, `git config core.sharedRepository group; git -C ../origin.git config core.sharedRepository group
		git config --global safe.directory '*'; cp "$(command -v hubsync)" ../hubsync; : > ../trace
		chgrp -R 61234 ..; chmod -R g+rwX ..; find .. -type d -exec chmod g+s {} +`)
	require.NoError(w, os.Chmod(filepath.Dir(w.Dir), 0o755))
	w.hookRecords(w.beta, signals, "one user")
	w.push(w.beta)

	w.hookRecords(w.beta, signals, "waits for the other")
	push := w.beta.Command(filepath.Join(w.Dir, "hubsync"), "push")
	// Each user has a data folder of their own, which nobody else can read.
	push.Env = append(push.Env, "XDG_DATA_HOME="+filepath.Join(w.Dir, "other-user"))
	push.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: member, Gid: member}}
	require.Empty(w, w.beta.Wait(push).Stderr)
	require.Equal(w, record("one user", "waits for the other"), w.published(signals))
	require.Zero(w, w.waiting(w.beta))
	require.Empty(w, status(w.beta))
}
