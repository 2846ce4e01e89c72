package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pkg/sftp"

	"hubsync/internal/session/transcript"
)

// Peer is the Source that reads from another hubsync, which runs Serve. It checks every name that it is told.
type Peer struct {
	stream *Stream
	rules  Rules
	client *sftpClient
}

// NewPeer returns the source at the other end of a stream. That end must have been told the rules.
func NewPeer(stream *Stream, rules Rules) *Peer { return &Peer{stream: stream, rules: rules} }

// sftpVersion is the packet with which a server of SFTP 3 answers a client's first one.
const sftpVersion = "\x00\x00\x00\x05\x02\x00\x00\x00\x03"

// startSFTP answers the client's first packet itself. Both ends are the same hubsync, so that round trip would
// tell them nothing.
func (p *Peer) startSFTP() error {
	await := func(request func() error) error {
		if err := request(); err != nil {
			return cmp.Or(p.stream.Err(), err)
		}
		return nil
	}
	replies, requests := io.MultiReader(strings.NewReader(sftpVersion), p.stream), &keptOpen{Writer: io.Discard}
	client, err := sftp.NewClientPipe(replies, requests, sftp.MaxPacketUnchecked(largePacket))
	requests.Writer = p.stream
	p.client = &sftpClient{client, newHandles(), await}
	return err
}

// keptOpen keeps pkg/sftp from closing a stream that has yet to carry the result.
type keptOpen struct {
	io.Reader
	io.Writer
}

func (keptOpen) Close() error { return nil }

// List implements Source. The whole listing is one reply, where SFTP would take four round trips for each level
// of folders.
func (p *Peer) List(context.Context) (inventory Inventory, err error) {
	if err := p.stream.Receive(&inventory); err != nil {
		return inventory, err
	}
	isForgotten := func(name string) bool {
		return slices.ContainsFunc(p.rules.Forgotten, func(id string) bool { return transcript.NamesSession(name, id) })
	}
	inventory.Files = slices.DeleteFunc(inventory.Files, func(file Listed) bool {
		if file.Size < 0 || !isSafePath(file.Path) {
			inventory.Skipped = append(inventory.Skipped, Problem{file.Path, unsafeName})
			return true
		}
		return isForgotten(file.Path)
	})
	return inventory, p.startSFTP()
}

// isSafePath reports whether a name is one that a walk could have listed in some archive folder.
func isSafePath(name string) bool {
	parts := strings.Split(name, "/")
	isUnsafe := func(part string) bool { return !isSafeName(part) }
	return 2 <= len(parts) && len(parts) <= maxDepth+2 && !slices.ContainsFunc(parts, isUnsafe)
}

// Open implements Source.
func (p *Peer) Open(name string) (File, error) { return p.client.open(filesFolder + name) }

// Hash implements Source.
func (p *Peer) Hash(name string, length int64) (sum [sha256.Size]byte, ok bool) {
	file, err := p.client.open(fmt.Sprintf("%s%d/%s", hashesFolder, length, name))
	if err != nil {
		return sum, false
	}
	defer file.Close()
	n, _ := file.ReadAt(sum[:], 0)
	return sum, n == len(sum)
}
