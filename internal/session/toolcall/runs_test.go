package toolcall

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAForbiddenCommandIsFoundWhereverTheShellWouldRunIt(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"npm install", "npm  install left-pad", "cd web && npm install", "ls; npm install | tail", "ls\nnpm install",
		"CI=1 npm install", "sudo -u web npm install", "env -u X A=1 npm install", "timeout -k 5 60 npm install",
		"nohup nice -n 5 npm install &", "time npm install", "/usr/bin/npm install", `\npm 'install'`, `"npm" install`,
		"bash -lc 'npm install'", `sh -c "cd web && bash -c \"npm install\""`, "bash -o pipefail -c 'npm install'",
		"echo $(npm install)", "echo \"`npm install`\"", "x=$(npm install)", "diff <(npm install) a", "(npm install)",
		"if true; then npm install; fi", "for d in a b; do npm install; done", "ls | xargs -n 1 npm install",
		`find . -name web -exec npm install \;`, "eval 'npm install'", "bash <<EOF\nnpm install\nEOF",
		"npm --prefix web install", "npm \\\n  install", "npm.cmd install", "cmd /c npm install",
		"pwsh -Command 'npm install'", "uv run --with x npm install", "command npm install", "! npm install",
	} {
		assert.True(t, Call{Command: line}.Runs("npm install"), line)
	}
	assert.True(t, Call{Command: "python3 -m pip install x"}.Runs("pip install"))
	assert.True(t, Call{Command: "bash scripts/deploy.sh prod"}.Runs("./scripts/deploy.sh"))
	assert.True(t, Call{Command: "sudo ls"}.Runs("sudo"))
	assert.True(t, Call{Tool: "PowerShell", Command: `cd web; C:\node\npm.cmd install`}.Runs("npm install"))
}

func TestWordsThatRunNothingAreNotForbidden(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"", "npm", "npm test", "npm installer", "pnpm install", "npm run install", "echo npm install", "# npm install",
		"git commit -m 'npm install; again'", "grep -r 'npm install' .", "cat <<EOF\nnpm install\nEOF",
		"echo '$(npm install)'", "bash build.sh <<EOF\nnpm install\nEOF", "bash -c 'echo npm install'",
		"sudo echo npm install", "python3 -c 'npm install'",
	} {
		assert.False(t, Call{Command: line}.Runs("npm install"), line)
	}
	assert.False(t, Call{Command: "command -v npm"}.Runs("npm"))
}
