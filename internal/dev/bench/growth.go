package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// againstATenth is for work that no other tool does. Its peer is the same work at a tenth of the size, so a ratio
// of 0.1 means that the time follows the size. Each side checks its own result.
func againstATenth(size int, work func(s *setup, size int) func(*meter)) func(*setup) contest {
	return func(s *setup) contest {
		return contest{ours: work(s, size*s.scale), peer: work(s, size*s.scale/10), agree: func() {}}
	}
}

// manyProjects sums and exports one session in each of so many listed projects.
func manyProjects(s *setup, projects int) func(*meter) {
	machine := s.fleet("alpha").Machine("alpha")
	var config strings.Builder
	config.WriteString("version: 1\nprimary: alpha\nprojects:\n")
	for i := range projects {
		dir := fmt.Sprintf("/srv/project%d", i)
		fmt.Fprintf(&config, "  project%d: {folders: {alpha: [%s/**]}}\n", i, dir)
		id := fmt.Sprintf("%08x-5e55-4ccc-8ddd-000000000000", i)
		fleettest.NewTranscript(s, machine.Home, id, dir, machine.Now.AddDate(0, 0, -1)).Prompt("Test it").Run("make", "ok")
	}
	machine.Write(hub.ConfigFile, config.String())
	machine.Agree()
	return func(m *meter) {
		last := fmt.Sprintf(`"project%d"`, projects-1)
		for _, args := range [][]string{{"cost", "--by", "project", "--json"}, {"sessions", "export"}} {
			if !strings.Contains(m.output(machine.Hubsync(args...)), last) {
				s.Fatalf("%s does not name %s", args, last)
			}
		}
	}
}

// firstScreen shows the start of one long session that has not been indexed.
func firstScreen(s *setup, size int) func(*meter) {
	const id, lines = "5f0c6a52-1d1e-4a43-9c57-0d8e6f3b2a10", 50
	h := newHistory(s)
	rows := newCorpus(s).rows(id, "/srv/tides", h.machine.Now.AddDate(0, 0, -30), size)
	h.machine.Write(filepath.Join(h.projects, "-srv-tides", id+".jsonl"), string(rows))
	return func(m *meter) {
		s.Must(os.RemoveAll(h.cache()))
		screen := m.output(h.machine.Command("sh", "-c", fmt.Sprintf("hubsync sessions show %s | head -n %d", id, lines)))
		if strings.Count(screen, "\n") != lines {
			s.Fatalf("the first screen is not full:\n%s", screen)
		}
	}
}

// newItem files and publishes a work item among so many.
func newItem(s *setup, items int) func(*meter) {
	f := s.fleet("alpha")
	machine := f.Machine("alpha")
	machine.Write(hub.ConfigFile, "version: 1\nprimary: alpha\n")
	for i := 1; i <= items; i++ {
		machine.Write(fmt.Sprintf("%s/done/WRK-%03d.md", hub.QueueDir, i), fmt.Sprintf(
			"---\nid: WRK-%03d\ntitle: Check tide table %[1]d\nstatus: done\npriority: medium\ncreated_at: 2026-01-05\n---\n%s",
			i, strings.Repeat("The table is fetched on every call.\n", 40)))
	}
	machine.Commit("Add the items")
	machine.Git("push", "--quiet")
	return func(m *meter) {
		m.run(machine.Hubsync("wrk", "new", "Cache the tide table"))
		items++
		f.Origin().Git("cat-file", "-e", fmt.Sprintf("main:%s/pending/WRK-%03d.md", hub.QueueDir, items))
	}
}
