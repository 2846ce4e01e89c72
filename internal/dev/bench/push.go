package main

import (
	"fmt"
	"os/exec"
	"slices"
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

// The hub has 25,000 files, 1,000 of them state, and 7,000 commits. Where the remote has moved, three
// state files have grown, and another machine has pushed a change to one state file and one source file.
func init() {
	moved := func(overSSH bool) func(*setup) contest {
		return func(s *setup) contest { return largeHub(s, overSSH).moved() }
	}
	idle := func(s *setup) contest { return largeHub(s, true).idle() }
	benchmarks = append(benchmarks,
		benchmark{name: "push/moved-ssh", peer: "git recipe", rounds: 9, prepare: moved(true)},
		benchmark{name: "push/moved-path", peer: "git recipe", rounds: 9, prepare: moved(false)},
		benchmark{name: "push/idle", rounds: 51, prepare: idle},
		// A hub a tenth of that size, over OpenSSH. Each machine has a file of its own,
		// since the recipe cannot merge a shared one.
		benchmark{name: "push/16-machines", peer: "git recipe, retried", rounds: 1, prepare: crowd},
		// Two machines have taken turns at 1,000 pushes to that smaller hub, by path. The peer is a hub that has had none.
		benchmark{name: "push/after-1000", peer: "hubsync, first push", rounds: 9, prepare: aged},
	)
}

// pushHub is a remote and its clones.
type pushHub struct {
	*setup
	fleet   *fleettest.Fleet
	records int
	due     map[string]string // the last line written to each file
}

func newPushHub(s *setup, files, commits, machines int, overSSH bool) *pushHub {
	h := &pushHub{setup: s, fleet: s.fleet(), due: map[string]string{}}
	importHistory(h.fleet.Origin(), files*s.scale, commits*s.scale)
	for i := range machines {
		h.fleet.Clone(fmt.Sprint("machine", i))
	}
	if overSSH {
		h.fleet.Origin().ServeOpenSSH().Authorize(h.fleet.Machines...)
		for _, m := range h.fleet.Machines {
			m.Git("remote", "set-url", "origin", "origin:"+h.fleet.Remote)
		}
	}
	for _, m := range h.fleet.Machines {
		// Until its index is older than its files, git rereads them all, which would slow the peer.
		m.Git("status")
	}
	return h
}

// largeHub has a machine for each side.
func largeHub(s *setup, overSSH bool) *pushHub { return newPushHub(s, 25_000, 7_000, 2, overSSH) }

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

func (h *pushHub) moved() contest {
	return contest{
		ours:  h.movedSide(h.fleet.Machines[0], runPush),
		peer:  h.movedSide(h.fleet.Machines[1], runRecipe),
		agree: h.agree,
	}
}

func (h *pushHub) idle() contest {
	return contest{
		ours:  func(meter *meter) { meter.run(runPush(h.fleet.Machines[0])) },
		agree: h.agree,
	}
}

func crowd(s *setup) contest {
	h := newPushHub(s, 2_500, 700, 16, true)
	side := func(push pusher) func(*meter) {
		return func(meter *meter) {
			var pushes []*exec.Cmd
			for _, m := range h.fleet.Machines {
				m.Git("pull", "--quiet", "--ff-only", h.fleet.Remote, "+main:refs/remotes/origin/main")
				h.recordThree(m)
				pushes = append(pushes, push(m))
			}
			meter.run(pushes...)
			h.agree()
		}
	}
	return contest{ours: side(runPush), peer: side(runRecipe), agree: func() {}}
}

func aged(s *setup) contest {
	// The number of pushes is this row's size, so the hub stays small at any scale.
	small := &setup{s.Program, s.whole, s.binary, 1, s.alone}
	old, young := newPushHub(small, 2_500, 700, 2, false), newPushHub(small, 2_500, 700, 1, false)
	for _, m := range slices.Concat(old.fleet.Machines, []*fleettest.Machine{old.fleet.Origin()}) {
		m.Git("config", "gc.autoDetach", "false") // or it could outlive the benchmark
	}
	for i := range 1000 {
		m := old.fleet.Machines[i%2]
		// Ten minutes apart, since git walks through all the commits that share a date.
		m.Now = fleettest.Start.Add(time.Duration(i-1000) * 10 * time.Minute)
		old.recordThree(m)
		m.MustRun("push")
	}
	ours := old.fleet.Machines[0]
	ours.Now = fleettest.Start
	return contest{
		ours: old.movedSide(ours, runPush), peer: young.movedSide(young.fleet.Machines[0], runPush),
		agree: func() { old.agree(); young.agree() },
		note: func() string {
			return fmt.Sprintf("here %s, on the remote %s, %s KB of private storage", countObjects(ours),
				countObjects(old.fleet.Origin()), strings.Fields(ours.Must(ours.Command("du", "-sk", ".git/hubsync")))[0])
		},
	}
}

func countObjects(m *fleettest.Machine) string {
	counts := map[string]string{}
	for line := range strings.Lines(m.Git("count-objects", "-v")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		counts[name] = value
	}
	return fmt.Sprintf("%s packs and %s loose objects", counts["packs"], counts["count"])
}
