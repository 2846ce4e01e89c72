package transport

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"hubsync/gitsync/internal/objects"
)

// session is one exchange in version 0 of git's pack protocol, about one branch.
// With one branch, each message is a line or two, so go-git gives only the framing.
type session struct {
	process
	replies *bufio.Reader
	moved   *byteCounter

	tip          objects.Hash // zero if the branch does not exist
	shallow      bool
	capabilities []string
}

// readLines visits the lines up to the next flush packet.
func readLines(from io.Reader, visit func(line string)) error {
	lines := pktline.NewScanner(from)
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			return nil
		}
		visit(strings.TrimSuffix(string(lines.Bytes()), "\n"))
	}
	return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}

func (s *session) readOffer(branch string) error {
	return readLines(s.replies, func(line string) {
		line, capabilities, _ := strings.Cut(line, "\x00")
		s.capabilities = append(s.capabilities, strings.Fields(capabilities)...)
		if first, second, _ := strings.Cut(line, " "); second == branch {
			s.tip = plumbing.NewHash(first)
		} else if first == "shallow" {
			s.shallow = true
		}
	})
}

func (s *session) supports(name capability.Capability) bool {
	return slices.Contains(s.capabilities, name.String())
}

// agreed lists those of the capabilities that the service has, each after a space.
func (s *session) agreed(wanted ...capability.Capability) (list string) {
	for _, name := range wanted {
		if s.supports(name) {
			list += " " + name.String()
		}
	}
	return list
}

// send writes lines, where "" is a flush packet, and then a pack.
func (s *session) send(lines []string, pack []byte) error {
	var request bytes.Buffer
	if err := pktline.NewEncoder(&request).EncodeString(lines...); err != nil {
		return err
	}
	// In pieces, so that a large pack shows progress on a slow link.
	for piece := range slices.Chunk(append(request.Bytes(), pack...), 32<<10) {
		if _, err := io.MultiWriter(s, s.moved).Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// requestPack asks upload-pack for what leads from known to the tip.
func (s *session) requestPack(known objects.Hash) (io.Reader, error) {
	capabilities := s.agreed(capability.Sideband64k, capability.ThinPack, capability.OFSDelta, capability.NoProgress)
	err := s.send(
		[]string{fmt.Sprintf("want %s%s\n", s.tip, capabilities), "", fmt.Sprintf("have %s\n", known), "done\n"},
		nil)
	if err != nil {
		return nil, err
	}
	answer := pktline.NewScanner(s.replies)
	if !answer.Scan() || !bytes.HasPrefix(answer.Bytes(), []byte("ACK ")) {
		return nil, cmp.Or(answer.Err(), errors.New("the remote does not know its former tip"))
	}
	return sideband.NewDemuxer(sideband.Sideband64k, s.replies), nil
}

// update asks receive-pack to move the branch, which it does only if that is still
// at from. It returns the reason for a refusal, and what else the remote said.
func (s *session) update(branch string, from, to objects.Hash, pack []byte) (refusal, account string, err error) {
	capabilities := s.agreed(capability.ReportStatus, capability.Sideband64k, capability.Quiet)
	// A remote that turns the pack down stops reading, and still says why.
	sendErr := s.send([]string{fmt.Sprintf("%s %s %s\x00%s", from, to, branch, capabilities), ""}, pack)

	var said strings.Builder
	replies := sideband.NewDemuxer(sideband.Sideband64k, s.replies)
	replies.Progress = &said
	refusal = "the remote did not report on the branch"
	err = readLines(replies, func(line string) {
		if reason, refused := strings.CutPrefix(line, "ng "+branch+" "); refused {
			refusal = reason
		} else if line == "ok "+branch {
			refusal = ""
		} else if strings.HasPrefix(line, "unpack ") && line != "unpack ok" {
			said.WriteString(line + "\n")
		}
	})
	if err != nil {
		return "", "", cmp.Or(sendErr, err)
	}
	// The remote's hooks are still running, and must not be cut off.
	_, _ = io.Copy(io.Discard, replies)
	return refusal, said.String(), nil
}
