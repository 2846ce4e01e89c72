package source

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"
)

// SFTP cannot hash a file, so a shell does. The function h answers each
// request with one line, whatever goes wrong. Start-up files may print first.
const (
	hashScript = `export LC_ALL=C; s=sha256sum; command -v $s >/dev/null || s='shasum -a 256'
h() { head -c "$1" <"$2" | $s || echo; } 2>/dev/null
echo; echo ` + shellReady + "\n"
	shellReady = "hubsync-ready"

	// Hashing is most of the cost of a grown file, so it gets two of the host's cores.
	shells = 2

	// A shell gets this long for an answer, and a second more for every slowestDisk bytes.
	shellPatience = 10 * time.Second
	slowestDisk   = 5 << 20
)

// hasher is a shell on the machine. Requests queue up in it without waiting for each other's answers.
type hasher struct {
	// usable ends for a machine that has no POSIX shell, allows only SFTP, or fails to answer.
	usable context.Context
	giveUp context.CancelFunc

	requests chan hashRequest
	answers  chan string

	mu   sync.Mutex
	last chan struct{} // closed when the latest request has its answer
}

type hashRequest struct {
	file   string
	length int64
}

func (r *Remote) startHasher() *hasher {
	h := &hasher{requests: make(chan hashRequest), answers: make(chan string), last: make(chan struct{})}
	h.usable, h.giveUp = context.WithCancel(r.open)
	close(h.last)
	go h.run(r)
	return h
}

func (h *hasher) run(r *Remote) {
	defer h.giveUp()
	unanswered := time.AfterFunc(shellPatience, h.giveUp)
	shell, err := r.conn.Shell()
	if err != nil {
		return
	}
	defer shell.Close()
	go h.listen(shell)
	_, err = io.WriteString(shell, hashScript)
	// The shell need not start in the folder where SFTP does.
	dir := "/" + r.Home()
	unanswered.Stop()
	for err == nil {
		select {
		case request := <-h.requests:
			if !path.IsAbs(request.file) {
				request.file = path.Join(dir, request.file)
			}
			_, err = fmt.Fprintf(shell, "h %d '%s'\n", request.length, strings.ReplaceAll(request.file, "'", `'\''`))
		case <-h.usable.Done():
			return
		}
	}
}

func (h *hasher) listen(shell io.Reader) {
	defer h.giveUp()
	lines := bufio.NewScanner(shell)
	for lines.Scan() {
		if lines.Text() == shellReady {
			break
		}
	}
	for lines.Scan() {
		select {
		case h.answers <- lines.Text():
		case <-h.usable.Done():
			return
		}
	}
}

// Hash implements FS.
func (r *Remote) Hash(file string, length int64) (sum [sha256.Size]byte, ok bool) {
	// Through the system's ssh, a second shell would be another connection.
	if turn := r.hashes.Add(1) - 1; turn%shells != 0 && r.conn.Direct() {
		sum, ok = r.hashers[turn%shells]().hash(file, length)
		if ok {
			return sum, true
		}
	}
	return r.hashers[0]().hash(file, length)
}

func (h *hasher) hash(file string, length int64) (sum [sha256.Size]byte, ok bool) {
	earlier, answered := h.enqueue(hashRequest{file, length})
	defer close(answered)
	<-earlier
	select {
	case line := <-h.answers:
		n, err := hex.Decode(sum[:], []byte(line[:min(len(line), hex.EncodedLen(len(sum)))]))
		// The hash of nothing means that the shell could not read the file.
		return sum, err == nil && n == len(sum) && sum != sha256.Sum256(nil)
	case <-time.After(shellPatience + time.Duration(length/slowestDisk)*time.Second):
		h.giveUp()
	case <-h.usable.Done():
	}
	return sum, false
}

func (h *hasher) enqueue(request hashRequest) (earlier, answered chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case h.requests <- request:
	case <-h.usable.Done():
	}
	earlier, h.last = h.last, make(chan struct{})
	return earlier, h.last
}
