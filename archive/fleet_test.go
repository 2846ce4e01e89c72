package archive_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const megabyte = 1 << 20

// pair is a primary, alpha, that archives beta.
type pair struct {
	*testing.T
	alpha, beta *fleettest.Machine
	server      *fleettest.Server
	clock       time.Time // dates beta's files
	pushes      bool      // the server is alpha's, and beta calls it
}

func newPair(t *testing.T, serve func(*fleettest.Machine) *fleettest.Server) *pair {
	t.Parallel()
	f := fleettest.New(t)
	p := &pair{T: t, alpha: f.Clone("alpha"), beta: f.Clone("beta"), clock: time.Now().Add(-time.Hour)}
	p.server = serve(p.beta)
	p.server.Authorize(p.alpha)
	p.server.SetLink(fleettest.Link{})
	p.configure(fmt.Sprintf("{ssh: beta, root: %q}", p.beta.Dir))
	return p
}

func builtinPair(t *testing.T) *pair { return newPair(t, (*fleettest.Machine).ServeSSH) }

func openSSHPair(t *testing.T, settings ...string) *pair {
	fleettest.NeedOpenSSH(t)
	return newPair(t, func(m *fleettest.Machine) *fleettest.Server { return m.ServeOpenSSH(settings...) })
}

// pushingPair has a beta that nobody can reach.
func pushingPair(t *testing.T) *pair {
	fleettest.NeedOpenSSH(t)
	t.Parallel()
	f := fleettest.New(t)
	p := &pair{T: t, alpha: f.Clone("alpha"), beta: f.Clone("beta"), clock: time.Now().Add(-time.Hour), pushes: true}
	p.server = p.alpha.ServeOpenSSH()
	p.server.Authorize(p.beta)
	p.setLink(fleettest.Link{})
	p.alpha.InstallHubsync()
	p.configure("{}")
	return p
}

// channelPair has hubsync on beta too, so that a pull runs it.
func channelPair(t *testing.T) *pair {
	p := openSSHPair(t)
	p.beta.InstallHubsync()
	return p
}

// everySource runs a test on each way in which files reach the mirror.
func everySource(t *testing.T, test func(*pair)) {
	bothServers(t, test)
	t.Run("pull from hubsync", func(t *testing.T) { test(channelPair(t)) })
	t.Run("push", func(t *testing.T) { test(pushingPair(t)) })
}

// bothServers runs a test on the in-process server and on OpenSSH.
func bothServers(t *testing.T, test func(*pair)) {
	t.Parallel()
	t.Run("built-in server", func(t *testing.T) { test(builtinPair(t)) })
	t.Run("OpenSSH", func(t *testing.T) { test(openSSHPair(t)) })
}

// everyWay adds the system's ssh as the pipe.
func everyWay(t *testing.T, test func(*pair)) {
	everySource(t, test)
	t.Run("system ssh", func(t *testing.T) {
		p := openSSHPair(t)
		p.alpha.Append(p.alpha.SSHConfig(), "  Compression yes\n")
		test(p)
	})
}

// configure writes beta's registry entry.
func (p *pair) configure(beta string) {
	config := "version: 1\nprimary: alpha\narchive: {connect_timeout: 1m}\nmachines:\n  beta: " + beta + "\n"
	if p.pushes {
		config += fmt.Sprintf("  alpha: {ssh: alpha, root: %q}\n", p.alpha.Dir)
		p.beta.Write(hub.ConfigFile, config)
	}
	p.alpha.Write(hub.ConfigFile, config)
}

// hasHubsync reports whether the files come from a hubsync on beta, and not from its SFTP server.
func (p *pair) hasHubsync() bool {
	return p.pushes || files.Exists(p.beta.Home+"/.local/bin/hubsync")
}

// caller is the machine that runs the command.
func (p *pair) caller() *fleettest.Machine {
	if p.pushes {
		return p.beta
	}
	return p.alpha
}

func (p *pair) command() *exec.Cmd {
	if p.pushes {
		return p.beta.Hubsync("archive", "push")
	}
	return p.alpha.Hubsync("archive", "pull", "beta")
}

func (p *pair) override(archive string) {
	p.caller().Write(hub.LocalConfigFile, "archive: "+archive+"\n")
}

// setLink applies its limits to the direction in which the files travel.
func (p *pair) setLink(link fleettest.Link) {
	link.Inbound = p.pushes
	p.server.SetLink(link)
}

func (p *pair) carried() int64 {
	if p.pushes {
		return p.server.Received()
	}
	return p.server.Sent()
}

// source is the path of one of beta's transcripts.
func (p *pair) source(name string) string {
	return filepath.Join(p.beta.Home, ".claude/projects", name)
}

// archived is the path of that transcript's copy.
func (p *pair) archived(name string) string {
	return filepath.Join(p.alpha.Hub().ArchivePath(), "beta/transcripts", name)
}

func (p *pair) write(name, content string) { p.writeFile(p.source(name), content) }

// writeFile dates the file a minute after the last one.
func (p *pair) writeFile(path, content string) {
	p.beta.Write(path, content)
	p.clock = p.clock.Add(time.Minute)
	require.NoError(p, os.Chtimes(p.beta.Path(path), p.clock, p.clock))
}

// tryPull brings beta's sessions into the archive, by a push if that is the pair's way.
func (p *pair) tryPull() archive.HostResult { return p.tryPullWith(nil) }

func (p *pair) tryPullWith(progress func(done, total int64)) archive.HostResult {
	p.Helper()
	if p.pushes {
		result, err := archive.Push(p.Context(), p.beta.Hub(), archive.PushOptions{Progress: progress})
		if err != nil {
			return archive.HostResult{Status: archive.Failed, Error: err.Error(), Next: hint.Next(err)}
		}
		return result
	}
	options := archive.PullOptions{Machines: []string{"beta"}, Progress: progress}
	result, err := archive.Pull(p.Context(), p.alpha.Hub(), options)
	require.NoError(p, err)
	return result.Hosts[0]
}

// pull requires success, and also returns the bytes that crossed the network.
func (p *pair) pull() (archive.HostResult, int) {
	p.Helper()
	before := p.carried()
	result := p.tryPull()
	require.Equal(p, archive.OK, result.Status, result.Error)
	return result, int(p.carried() - before)
}

func (p *pair) verify(options archive.VerifyOptions) archive.VerifyResult {
	p.Helper()
	result, err := archive.Verify(p.Context(), p.alpha.Hub(), options)
	require.NoError(p, err)
	return result
}

// awaitIdle waits for a far end that has lost its caller to let go of the archive.
func (p *pair) awaitIdle() {
	unlock, err := files.Lock(p.Context(), p.alpha.Hub().ArchivePath()+"/.hubsync/archive.lock", time.Minute)
	require.NoError(p, err)
	unlock()
}

// holds requires exactly these transcripts in the archive, byte for byte, and every hash to be right.
func (p *pair) holds(want map[string]string) {
	p.Helper()
	p.awaitIdle()
	assert.Equal(p, brief(want), brief(readTree(p.T, p.archived(""))))
	assert.Empty(p, p.verify(archive.VerifyOptions{}).Problems)
}

func readTree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if os.IsNotExist(err) || err == nil && !entry.Type().IsRegular() {
			return nil
		}
		content, err := os.ReadFile(path)
		files[filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))] = string(content)
		return err
	}))
	return files
}

// brief replaces long contents with their hashes, so that a failure can be read.
func brief(files map[string]string) map[string]string {
	short := map[string]string{}
	for name, content := range files {
		short[name] = content
		if len(content) > 100 {
			short[name] = fmt.Sprintf("%d bytes, %x", len(content), sha256.Sum256([]byte(content)))
		}
	}
	return short
}

// noise is content that no link can compress.
func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(content)
	return string(content)
}

// flipped returns content with one byte changed.
func flipped(content string, at int) string {
	changed := []byte(content)
	changed[at] ^= 1
	return string(changed)
}
