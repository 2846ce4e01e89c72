// Package pipelinetest runs the whole pipeline on invented hubs. It imports
// every phase, so a phase's tests use it from their _test package.
package pipelinetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/rule"
)

// Config is the least that a hub's config holds. Tests append their own keys.
const Config = "version: 1\nprimary: alpha\n"

// Files maps paths in a hub to their content.
type Files map[string]string

// Hub is a hub on disk, seen from its primary, alpha.
type Hub struct {
	t   testing.TB
	Dir string
	Now time.Time // fleettest.Start at first
}

// New returns a hub that is a plain folder, without git.
func New(t testing.TB, files Files) *Hub { return In(t, t.TempDir(), files) }

// In is New in an existing folder, such as the checkout of a fleet's machine.
func In(t testing.TB, dir string, files Files) *Hub {
	h := &Hub{t: t, Dir: dir, Now: fleettest.Start}
	h.Write(hub.ConfigFile, Config)
	for name, content := range files {
		h.Write(name, content)
	}
	return h
}

// Write replaces a file, creating its folder. A config without machines gets
// beta's checkout, without which beta's transcripts would be private.
func (h *Hub) Write(name, content string) {
	h.t.Helper()
	if name == hub.ConfigFile && !strings.Contains(content, "machines:") {
		content += "\nmachines: {beta: {root: /srv/hub}}\n"
	}
	name = filepath.Join(h.Dir, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(h.t, os.WriteFile(name, []byte(content), 0o644))
}

// Read returns a file, or "" if it is not there.
func (h *Hub) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(filepath.Join(h.Dir, name))
	if !os.IsNotExist(err) {
		require.NoError(h.t, err)
	}
	return string(content)
}

// Open loads the hub and its config.
func (h *Hub) Open() *hub.Hub {
	h.t.Helper()
	opened, err := hub.Open(h.Dir,
		hub.Env{Hostname: "alpha", Home: filepath.Join(h.Dir, "no-home"), Now: func() time.Time { return h.Now }})
	require.NoError(h.t, err)
	require.Empty(h.t, opened.Warnings)
	return opened
}

// Learn runs the phases, or all of them, and applies the changes.
func (h *Hub) Learn(phases ...int) *pipeline.Report {
	h.t.Helper()
	return h.LearnWith(pipeline.Options{Phases: phases})
}

// LearnWith is Learn with any options.
func (h *Hub) LearnWith(options pipeline.Options) *pipeline.Report {
	h.t.Helper()
	return pipeline.Learn(h.t.Context(), h.Open(), options).Report
}

// Subjects returns the subjects of a rule's findings.
func Subjects(report *pipeline.Report, r string) []string {
	return pie.Map(report.Phases.Findings(r), func(f rule.Finding) string { return f.Subject })
}
