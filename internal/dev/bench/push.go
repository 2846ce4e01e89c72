package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// recipe is the end-of-session script that push replaces, tried again without a pause until it succeeds.
const recipe = `git add .claude/state/candidates/ .claude/state/corrections/ \
	.claude/state/patterns/ .claude/state/session-signals/
git diff --staged --quiet || git commit -m "chore: session learnings from $HUBSYNC_MACHINE"
tries=0
until git pull --rebase origin main && git push origin main; do test $((tries += 1)) -lt 200 || exit 1; done`

// pushHub is a remote behind OpenSSH, and a clone for each side.
type pushHub struct {
	*setup
	fleet   *fleettest.Fleet
	records int
	due     map[string]string // the last line written to each file
}

func newPushHub(s *setup, files, commits int) *pushHub {
	h := &pushHub{setup: s, fleet: s.fleet(), due: map[string]string{}}
	importHistory(h.fleet.Origin(), files*s.scale, commits*s.scale)
	for i := range 2 {
		h.fleet.Clone(fmt.Sprint("machine", i))
	}
	h.fleet.Origin().ServeOpenSSH().Authorize(h.fleet.Machines...)
	for _, m := range h.fleet.Machines {
		m.Git("remote", "set-url", "origin", "origin:"+h.fleet.Remote)
		// Until its index is older than its files, git rereads them all, which would slow the peer.
		m.Git("status")
	}
	return h
}

func (h *pushHub) record(m *fleettest.Machine, folders ...string) {
	for _, folder := range folders {
		h.records++
		path := fmt.Sprintf("%s/%s-%s.jsonl", folder, m.Now.Format(time.DateOnly), m.Name)
		h.due[path] = sampleRecord(h.records)
		m.Append(path, h.due[path])
	}
}

func (h *pushHub) recordThree(m *fleettest.Machine) {
	h.record(m, hub.CorrectionsDir, hub.SignalsDir, hub.PatternsDir)
}

// A pusher returns the command with which a machine publishes its records.
type pusher func(*fleettest.Machine) *exec.Cmd

func runRecipe(m *fleettest.Machine) *exec.Cmd {
	cmd := m.Command("bash", "-c", recipe)
	// A commit dated before its parent would send git through the whole history.
	cmd.Env = append(cmd.Env, "GIT_SSH_COMMAND=ssh -F "+m.SSHConfig(), "GIT_COMMITTER_DATE="+m.Now.Format(time.RFC3339))
	return cmd
}

func runPush(m *fleettest.Machine) *exec.Cmd { return m.Hubsync("push") }

// overtake brings a machine up to date, and then moves the remote by one commit.
func (h *pushHub) overtake(m *fleettest.Machine) {
	m.Git("pull", "--quiet", "--ff-only", h.fleet.Remote, "+main:refs/remotes/origin/main")
	h.records++
	importCommit(h.fleet.Origin(), h.records)
}

// agree requires every record to be on the remote once, and every checkout to be clean.
func (h *pushHub) agree() {
	for path, line := range h.due {
		if copies := strings.Count(h.fleet.Origin().Git("show", "main:"+path)+"\n", line); copies != 1 {
			h.Fatalf("%s has %d copies of %s", path, copies, line)
		}
	}
	for _, m := range h.fleet.Machines {
		if status := m.Git("status", "--porcelain"); status != "" {
			h.Fatalf("%s is not clean:\n%s", m.Name, status)
		}
	}
}

func (h *pushHub) movedSide(m *fleettest.Machine, push pusher) func(*meter) {
	return func(meter *meter) {
		h.overtake(m)
		h.recordThree(m)
		meter.run(push(m))
		if m.Git("rev-parse", "HEAD") != h.fleet.Origin().Git("rev-parse", "main") {
			h.Fatalf("%s did not follow the remote", m.Name)
		}
	}
}

// pushAfterOthers has a hub of 25,000 files, 1,000 of them state, and 7,000 commits. Before each round three state
// files have grown, and another machine has pushed a change to one state file and one source file.
func pushAfterOthers(s *setup) contest {
	h := newPushHub(s, 25_000, 7_000)
	return contest{
		ours:  h.movedSide(h.fleet.Machines[0], runPush),
		peer:  h.movedSide(h.fleet.Machines[1], runRecipe),
		agree: h.agree,
	}
}
