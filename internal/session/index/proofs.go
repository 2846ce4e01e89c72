package index

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// Proofs returns, by id, what shows that one has the sessions with these digests. Each proof is a hash of the first
// event or the first reply of a transcript. Those hold random ids that no record in git has, and every
// copy of a file begins alike. It builds no index, and finds forgotten and withheld sessions too.
func (x *Index) Proofs(ctx context.Context, digests []string) (map[string][]string, error) {
	proofs := map[string][]string{}
	add := func(id string, key transcript.Key, at time.Time, words string) {
		sum := sha256.Sum256(fmt.Appendf(nil, "forget %q %d %d %s", id, key, at.UnixMilli(), words))
		if proof := fmt.Sprintf("%x", sum[:16]); !slices.Contains(proofs[id], proof) {
			proofs[id] = append(proofs[id], proof)
		}
	}
	// Some agents' keys could be guessed, but not together with the tokens and the millisecond.
	addReply := func(id string, r Reply) { add(id, r.Key, r.Time, fmt.Sprint(r.Input, r.CacheRead, r.Output)) }
	isWanted := func(id string) bool { return slices.Contains(digests, project.ForgottenDigest(id)) }
	found, err := transcript.List(ctx, x.Roots())
	for _, file := range found.Files {
		// Most names hold the whole id, which spares opening the file.
		const uuidBytes = 36
		if id := file.Named().ID; len(id) == uuidBytes && !isWanted(id) {
			continue
		}
		hasBegun := false
		// A file that cannot be read proves nothing.
		_ = file.Page(ctx, transcript.Position{}, func(e *transcript.Event) bool {
			if !isWanted(e.Session.ID) {
				return false
			}
			if e.Kind == transcript.KindUsage {
				addReply(e.Session.ID, ReplyOf(e))
			} else if !hasBegun {
				add(e.Session.ID, e.Key, e.Time, e.Text())
			}
			hasBegun = true
			return e.Kind != transcript.KindUsage
		})
	}
	// The ledger is all that is left on a machine whose agent has cleaned the transcript up.
	for _, file := range (&View{index: x}).spendingFiles() {
		if digest, _, _ := strings.Cut(filepath.Base(file), "-"); slices.Contains(digests, digest) {
			if saved, err := readSpending(file); err == nil {
				for reply := range saved.replies() {
					addReply(saved.Session, *reply)
					break
				}
			}
		}
	}
	return proofs, cmp.Or(err, ctx.Err())
}
