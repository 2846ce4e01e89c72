package archive_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/hub"
)

// archiveAlone has beta archive itself as the primary of a hub of its own, and returns that archive.
func (p *pair) archiveAlone() string {
	dir := filepath.Join(p.beta.Home, "alone")
	p.beta.Write(filepath.Join(dir, hub.ConfigFile), "version: 1\nprimary: laptop\narchive: {dir: ~/first-archive}\n")
	env := p.beta.Hub().Env
	env.Hostname = "laptop"
	alone, err := hub.Open(dir, env)
	require.NoError(p, err)
	_, err = archive.Pull(p.Context(), alone, archive.PullOptions{})
	require.NoError(p, err)
	return alone.ArchivePath()
}

func TestAMachineThatWasAloneBringsTheTranscriptsThatItsAgentsDeleted(t *testing.T) {
	betweenHubsyncs(t, func(p *pair) {
		for _, name := range []string{"deleted", "grows", "forgotten"} {
			p.write("p/"+name+".jsonl", claudeRow(name, "/srv/p"))
		}
		first := p.archiveAlone()
		require.NoError(p, os.Remove(p.source("p/deleted.jsonl")))
		require.NoError(p, os.Remove(p.source("p/forgotten.jsonl")))
		grown := claudeRow("grows", "/srv/p") + "more\n"
		p.write("p/grows.jsonl", grown)

		for _, want := range []int{3, 0} {
			added, err := archive.Merge(p.Context(), p.beta.Hub(), first, "laptop")
			require.NoError(p, err)
			assert.Equal(p, want, added)
		}
		assert.NoDirExists(p, first)
		_, err := archive.ForgetHere(p.Context(), p.beta.Hub(), "forgotten")
		require.NoError(p, err)
		p.pull()
		want := map[string]string{"p/deleted.jsonl": claudeRow("deleted", "/srv/p"), "p/grows.jsonl": grown}
		p.holds(want)

		// The shorter copy in beta's own archive does not replace what the primary has.
		require.NoError(p, os.Remove(p.source("p/grows.jsonl")))
		p.pull()
		p.holds(want)
		assert.Empty(p, archive.Inspect(p.Context(), p.beta.Hub()).Problems)
	})
}
