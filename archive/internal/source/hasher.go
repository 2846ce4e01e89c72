package source

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"hubsync/machines"
)

// SFTP cannot hash a file, so a shell does. The function h answers each
// request with one line, whatever goes wrong.
const hashScript = `s=sha256sum; command -v $s >/dev/null || s='shasum -a 256'
h() { head -c "$1" <"$2" | $s || echo; } 2>/dev/null
`

// slowestDisk is the fewest bytes a second that we wait for a machine to hash.
const slowestDisk = 5 << 20

// hasher is a shell on the machine. Requests queue up in it without waiting for each other's answers.
type hasher struct {
	shell   *machines.Channel
	answers *bufio.Reader
	home    string

	mu   sync.Mutex
	last chan struct{} // closed when the latest request has its answer
}

// startHasher returns nil for a machine without a POSIX shell, or one that allows only SFTP.
func (r *Remote) startHasher() *hasher {
	h := &hasher{last: make(chan struct{})}
	close(h.last)
	// The shell need not start in the folder where SFTP does.
	var asking sync.WaitGroup
	asking.Go(func() {
		_ = r.ask(func() (err error) {
			h.home, err = r.client().Getwd()
			return err
		})
	})
	shell, err := r.conn.Start("sh")
	if err == nil {
		_, err = io.WriteString(shell, hashScript)
	}
	if asking.Wait(); err != nil || h.home == "" {
		return nil
	}
	h.shell, h.answers = shell, bufio.NewReader(shell)
	return h
}

// Hash implements Source.
func (r *Remote) Hash(file string, length int64) (sum [sha256.Size]byte, ok bool) {
	h := r.hasher()
	if h == nil {
		return sum, false
	}
	if !path.IsAbs(file) {
		file = path.Join(h.home, file)
	}
	h.mu.Lock()
	earlier, answered := h.last, make(chan struct{})
	h.last = answered
	_, err := fmt.Fprintf(h.shell, "h %d '%s'\n", length, strings.ReplaceAll(file, "'", `'\''`))
	h.mu.Unlock()
	defer close(answered)
	if <-earlier; err != nil {
		return sum, false
	}
	r.conn.Allow(time.Duration(length/slowestDisk) * time.Second)
	line, _ := h.answers.ReadSlice('\n')
	n, err := hex.Decode(sum[:], line[:min(len(line), hex.EncodedLen(len(sum)))])
	// The hash of nothing means that the shell could not read the file.
	return sum, err == nil && n == len(sum) && sum != sha256.Sum256(nil)
}
