// Package portabletest_test archives over SSH with neither git, a shell nor OpenSSH, so that it runs on Windows too.
package portabletest_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

func TestSessionsAreCopiedGrownVerifiedAndMoved(t *testing.T) {
	for _, way := range []string{"pull over SFTP", "pull from hubsync", "push"} {
		t.Run(way, func(t *testing.T) {
			f := fleettest.WithoutGit(t, "desk", "laptop")
			desk, laptop := f.Machine("desk"), f.Machine("laptop")
			caller, callee := desk, laptop
			if way == "push" {
				caller, callee = laptop, desk
			}
			programs := map[string]fleettest.InProcess{}
			if way != "pull over SFTP" {
				programs["hubsync channel"] = func(in io.Reader, out io.Writer) error {
					return archive.Serve(t.Context(), callee.Hub().Env, in, out, archive.ServeOptions{})
				}
			}
			server := callee.ServeWithoutShell(programs)
			server.Authorize(caller)
			for _, m := range f.Machines {
				m.Write(hub.ConfigFile, fmt.Sprintf("version: 1\nprimary: desk\narchive: {connect_timeout: 1m}\n"+
					"machines:\n  %s: {root: '%s'}\n  %s: {ssh: '%s@%s', root: '%s'}\n",
					caller.Name, caller.Dir, callee.Name, server.User, server.Address(), callee.Dir))
			}
			copyAll := func() archive.HostResult {
				if way == "push" {
					result, err := archive.Push(t.Context(), laptop.Hub(), archive.PushOptions{})
					require.NoError(t, err)
					return result
				}
				result, err := archive.Pull(t.Context(), desk.Hub(), archive.PullOptions{Machines: []string{"laptop"}})
				require.NoError(t, err)
				return result.Hosts[0]
			}

			transcript := filepath.Join(laptop.Home, ".claude", "projects", "C--hub", "s.jsonl")
			laptop.Write(transcript, strings.Repeat("{}\r\n", 100_000))
			laptop.Write(hub.SessionsDir+"/trace.jsonl", "{}\n")
			first := copyAll()
			require.Equal(t, 2, first.Copied, first.Summary())
			laptop.Append(transcript, "more\n")
			grown := copyAll()
			assert.Equal(t, archive.OK, grown.Status, grown.Error)
			assert.Less(t, grown.Bytes, int64(50_000))

			// Wine always adds the parent's access list, so the folder lies right in the private one for temporary files.
			moved, err := os.MkdirTemp("", "archive")
			require.NoError(t, err)
			defer os.RemoveAll(moved)
			require.NoError(t, os.Chmod(moved, 0o755))
			_, err = archive.Move(t.Context(), desk.Hub(), moved)
			require.NoError(t, err)
			assert.Equal(t, laptop.Read(transcript), desk.Read(moved+"/laptop/transcripts/C--hub/s.jsonl"))
			assert.False(t, files.IsExposed(moved), "other users can read the archive")
			verified, err := archive.Verify(t.Context(), desk.Hub(), archive.VerifyOptions{})
			require.NoError(t, err)
			assert.Equal(t, 2, verified.Files)
			assert.Empty(t, verified.Problems)
		})
	}
}
