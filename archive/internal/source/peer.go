package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/sftp"

	"hubsync/internal/session/transcript"
)

// maxInventory bounds a listing. That of a million files is about this long.
const maxInventory = 128 << 20

// Peer is the Source that reads from another hubsync, which runs Serve. It checks every name that it is told.
type Peer struct {
	stream *Stream
	// client starts SFTP at the first read, so a run that finds nothing new spends no round trip on it.
	client func() (*sftpClient, error)
}

// NewPeer returns the source at the other end of a stream.
func NewPeer(stream *Stream) *Peer {
	await := func(request func() error) error {
		if err := request(); err != nil {
			return cmp.Or(stream.Err(), err)
		}
		return nil
	}
	return &Peer{stream, sync.OnceValues(func() (*sftpClient, error) {
		c := &sftpClient{handles: newHandles(), await: await}
		err := await(func() (err error) {
			c.Client, err = sftp.NewClientPipe(stream, keptOpen{stream}, sftp.MaxPacketUnchecked(largePacket))
			return err
		})
		if err != nil {
			return nil, OutOfReach{err}
		}
		return c, nil
	})}
}

// keptOpen keeps pkg/sftp from closing a stream that has yet to carry the result.
type keptOpen struct{ io.ReadWriter }

func (keptOpen) Close() error { return nil }

// List implements Source. The whole listing is one reply, where SFTP would take four round trips for each level
// of folders. It is in gob, which unlike JSON keeps file names that are not UTF-8.
func (p *Peer) List(_ context.Context, rules Rules) (inventory Inventory, err error) {
	// If this write fails, the read says why.
	_ = gob.NewEncoder(p.stream).Encode(rules)
	if err := gob.NewDecoder(io.LimitReader(p.stream, maxInventory)).Decode(&inventory); err != nil {
		return inventory, cmp.Or(p.stream.Err(), err)
	}
	inventory.Files = slices.DeleteFunc(inventory.Files, func(file Listed) bool {
		if file.Size < 0 || !isSafePath(file.Path) {
			inventory.Skipped = append(inventory.Skipped, Problem{file.Path, unsafeName})
			return true
		}
		return slices.ContainsFunc(rules.Forgotten, func(id string) bool { return transcript.NamesSession(file.Path, id) })
	})
	return inventory, nil
}

// isSafePath reports whether a name is one that a walk could have listed in some archive folder.
func isSafePath(name string) bool {
	parts := strings.Split(name, "/")
	isUnsafe := func(part string) bool { return !isSafeName(part) }
	return 2 <= len(parts) && len(parts) <= maxDepth+2 && !slices.ContainsFunc(parts, isUnsafe)
}

// Open implements Source.
func (p *Peer) Open(name string) (File, error) { return p.open(filesFolder + name) }

func (p *Peer) open(path string) (File, error) {
	client, err := p.client()
	if err != nil {
		return nil, err
	}
	return client.open(path)
}

// Hash implements Source.
func (p *Peer) Hash(name string, length int64) (sum [sha256.Size]byte, ok bool) {
	file, err := p.open(fmt.Sprintf("%s%d/%s", hashesFolder, length, name))
	if err != nil {
		return sum, false
	}
	defer file.Close()
	n, _ := file.ReadAt(sum[:], 0)
	return sum, n == len(sum)
}
