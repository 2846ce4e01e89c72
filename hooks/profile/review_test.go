package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/hub/followed"
)

func waits(name, content string) bool {
	return allowList{}.review(name, followed.File{}, followed.File{Exists: true, Content: content}) != nil
}

// savedForms returns a file as people save it.
func savedForms(t *testing.T, content string) []string {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	require.NoError(t, err)
	return []string{
		content, "\ufeff" + content, "\n\n" + content, wide,
		strings.ReplaceAll(content, "\n", "\r\n"), strings.ReplaceAll(content, "\n", "\r"),
	}
}

func TestPlainMarkdownDoesNotWait(t *testing.T) {
	for _, content := range []string{
		"", "Be brief.\n", "---\nname: tides\ndescription: Use when: the hooks: fail\n---\nhooks: are prose here\n",
		"---\n# mine\nname: x\ndescription: >\n  Long, and\n  tools: in it\npaths:\n- '*.go'\nmetadata:\n  team: a\n---\n",
		"Avoid `panic!` and `unwrap`. The `!` operator.\n\n```sh\nmake test\n```\n", "---\nA rule, and no front matter.\n",
		"---\nargument-hint: [from] [to]\n---\nMove $1 to $2!\n",
	} {
		for _, saved := range savedForms(t, content) {
			assert.False(t, waits("skills/x/SKILL.md", saved), "%q", saved)
		}
	}
	assert.False(t, waits("CLAUDE.md.conflict-laptop", "Be brief.\n"))
	assert.False(t, waits("skills/x/NOTES.MD", "Be brief.\n"))
}

func TestMarkdownThatStartsACommandOrGrantsAToolWaits(t *testing.T) {
	for _, content := range []string{
		"---\nname: x\nallowed-tools: Bash\n---\n", "---\nhooks:\n  Stop: []\n---\n", "---\npermissionMode: auto\n---\n",
		"---\nmcpServers:\n  db: {command: serve}\n---\n", "---\ntools: Bash\n---\n", "---\nkind: remote\n---\n",
		"---\nfield-of-a-later-client: x\n---\n", "---\n\"allowed-tools\": Bash\n---\n", "---\n{hooks: {}}\n---\n",
		"---\n  name: x\n  hooks: {}\n---\n", "---\nname: x\n? hooks\n: {}\n---\n", "--- \nname: x\n...\nhooks: {}\n---\n",
		"---\nmetadata: &a {hooks: {}}\n<<: *a\n---\n", "---js\n{}\n---\n", "---\nhooks: {}\n--- the end\n",
		"---\ndescription: |\n  ---\nhooks: {}\n---\n", "---\nname: x\u2028hooks: {}\n---\n",
		"!`date`\n", "Today: !`date`\n", "```!\ndate\n```\n", "Now\u00a0!`date`", "Run $ARGUMENTS!`date`", "!$1`date`",
		"Changes: !{git diff}\n",
	} {
		for _, saved := range savedForms(t, content) {
			assert.True(t, waits("skills/x/SKILL.md", saved), "%q", saved)
		}
	}
}

func TestEveryOtherFileWaits(t *testing.T) {
	for _, name := range []string{"skills/x/run.sh", "skills/x/md", "skills/x/a.md.py", "commands/test.toml"} {
		assert.True(t, waits(name, "Harmless words.\n"), name)
	}
	assert.Error(t, allowList{}.review("skills/x/run.md", followed.File{}, followed.File{Exists: true, Executable: true}))
}

func TestDroppingASubagentsRestrictionWaitsButRemovingItDoesNot(t *testing.T) {
	restricted := followed.File{Exists: true, Content: "---\nname: reader\ntools: Read\n---\n"}
	free := followed.File{Exists: true, Content: "---\nname: reader\n---\n"}
	assert.Error(t, allowList{}.review("agents/reader.md", restricted, free))
	assert.NoError(t, allowList{}.review("agents/reader.md", restricted, followed.File{}))
}
