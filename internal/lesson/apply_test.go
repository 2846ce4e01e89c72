package lesson

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
)

func TestTheInstructionFileIsTheOneThatSessionsRead(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		has  map[string]string
		want string
	}{
		{nil, "AGENTS.md"},
		{map[string]string{"AGENTS.md": ""}, "AGENTS.md"},
		{map[string]string{"AGENTS.md": "", "CLAUDE.md": "Be brief."}, "CLAUDE.md"},
		{map[string]string{"AGENTS.md": "", "CLAUDE.md": "See @AGENTS.md.\r\n"}, "AGENTS.md"},
		{map[string]string{"AGENTS.md": "", ".claude/CLAUDE.md": "@../AGENTS.md"}, "AGENTS.md"},
		{map[string]string{".claude/CLAUDE.md": ""}, ".claude/CLAUDE.md"},
		{map[string]string{"AGENTS.md": "", "CLAUDE.local.md": ""}, "CLAUDE.local.md"},
		{map[string]string{"CLAUDE.local.md": ""}, "CLAUDE.md"},
		{map[string]string{"GEMINI.md": ""}, "GEMINI.md"},
	} {
		root := t.TempDir()
		for name, content := range c.has {
			require.NoError(t, files.Write(filepath.Join(root, name), []byte(content), 0o644))
		}
		assert.Equal(t, c.want, InstructionFile(root), "%v", c.has)
	}
}

func TestApplyKeepsTheStyleOfTheFile(t *testing.T) {
	t.Parallel()
	for before, want := range map[string]string{
		"":                                    "## Lessons\n\n- Use cents.\n",
		"# Shop":                              "# Shop\n\n## Lessons\n\n- Use cents.\n",
		"\ufeff# Shop\r\n* a\r\n":             "\ufeff# Shop\r\n* a\r\n\r\n## Lessons\r\n\r\n* Use cents.\r\n",
		"### Lessons\n\n+ a\n  b\n\n# Next\n": "### Lessons\n\n+ a\n  b\n+ Use cents.\n\n# Next\n",
		"```\n## Lessons\n```\n":              "```\n## Lessons\n```\n\n## Lessons\n\n- Use cents.\n",
		"* Use cents.\n":                      "* Use cents.\n",
	} {
		m := newDesk(t)
		file := filepath.Join(m.shop.Root, "CLAUDE.md")
		require.NoError(t, os.WriteFile(file, []byte(before), 0o644))
		added, err := m.book().Add(t.Context(), m.shop, Draft{Text: "Use cents."})
		require.NoError(t, err)
		for range 2 {
			_, err = m.book().Apply(t.Context(), added, m.shop, "")
			require.NoError(t, err)
		}
		after, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, want, string(after))
		assert.Empty(t, m.told())
	}
}
