package source

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

func linkedPair(t *testing.T, timeout time.Duration) (near, far *Stream) {
	one, other := net.Pipe()
	t.Cleanup(func() { _ = errors.Join(one.Close(), other.Close()) })
	return OpenStream(t.Context(), one, one, StreamOptions{Peer: "far", Timeout: timeout}),
		OpenStream(t.Context(), other, other, StreamOptions{Peer: "near", Timeout: timeout, SendsFiles: true})
}

// served returns a peer of a machine whose home has these files, and logs as its one session folder.
func served(t *testing.T, files map[string]string) (peer *Peer, home string) {
	home = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "logs"), 0o700))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	near, far := linkedPair(t, time.Minute)
	sessions := &Sessions{
		FS: NewLocal(home, ""), Hub: &hub.Hub{}, KeepDays: func() int { return 30 },
		Machine: hub.Machine{Sessions: map[string]string{"logs": "logs"}}, Rules: Rules{Forgotten: []string{"gone"}},
	}
	go func() { _ = Serve(far, sessions) }()
	peer = NewPeer(near, sessions.Rules)
	_, err := peer.List(t.Context())
	require.NoError(t, err)
	return peer, home
}

func read(peer *Peer, name string, offset int64) (string, error) {
	buffer := make([]byte, 4)
	file, err := peer.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	n, err := file.ReadAt(buffer, offset)
	return string(buffer[:n]), err
}

func TestOnlyListedFilesAreServed(t *testing.T) {
	peer, home := served(t, map[string]string{
		"logs/a": "listed", "logs/auth.json": "login", "logs/gone.jsonl": "forgotten", "diary": "private",
	})
	for _, name := range []string{"logs/../diary", "diary", home + "/diary", "logs/auth.json", "logs/gone.jsonl", ""} {
		_, err := read(peer, name, 0)
		assert.ErrorIs(t, err, fs.ErrNotExist, name)
		_, hashed := peer.Hash(name, 1)
		assert.False(t, hashed, name)
	}
}

func TestTheHashOfAFilesStartIsServedAsAFile(t *testing.T) {
	peer, _ := served(t, map[string]string{"logs/a": "listed"})
	sum, ok := peer.Hash("logs/a", 4)
	require.True(t, ok)
	assert.Equal(t, sha256.Sum256([]byte("list")), sum)
}

func TestAFileThatIsReplacedBetweenReadsIsNotSpliced(t *testing.T) {
	peer, home := served(t, map[string]string{"logs/a": "old old ", "next": "new new "})
	_, err := read(peer, "logs/a", 0)
	require.NoError(t, err)
	require.NoError(t, os.Rename(filepath.Join(home, "next"), filepath.Join(home, "logs", "a")))
	_, err = read(peer, "logs/a", 4)
	assert.ErrorIs(t, err, io.EOF)

	file, err := peer.Open("logs/a")
	require.NoError(t, err)
	_, err = file.Stat()
	require.NoError(t, err)
	content, _ := read(peer, "logs/a", 0)
	assert.Equal(t, "new ", content)
}

func TestNamesThatWouldLeaveTheMachinesFolderAreSkipped(t *testing.T) {
	near, far := linkedPair(t, time.Minute)
	var listed Inventory
	for _, name := range []string{
		"logs/fine", "../gamma/logs/a", "logs/../../up", "/rooted/a", "bare", "logs//a", "logs/\x00",
	} {
		listed.Files = append(listed.Files, Listed{Path: name})
	}
	go func() { _ = far.Send(listed) }()
	inventory, err := NewPeer(near, Rules{}).List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []Listed{{Path: "logs/fine"}}, inventory.Files)
	assert.Len(t, inventory.Skipped, 6)
}

func TestAHungDiskAtTheFarEndIsAStall(t *testing.T) {
	near, far := linkedPair(t, 100*time.Millisecond)
	hung := make(chan int)
	defer close(hung)
	go func() {
		_ = Serve(far, &Sessions{
			FS: NewLocal(t.TempDir(), ""), Hub: &hub.Hub{}, KeepDays: func() int { return <-hung },
		})
	}()
	_, err := NewPeer(near, Rules{}).List(t.Context())
	assert.ErrorContains(t, err, "stalled")
}
