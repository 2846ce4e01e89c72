package toolcall

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"hubsync/internal/hub/records"
)

// published returns all that a record or a lesson can hold of a call, and of the calls that cured it.
func published(call Call, later ...string) string {
	step, scripts := call.Reduce(inHub)
	var cures []string
	for _, line := range later {
		for _, c := range observe(Call{Tool: "Bash", Command: line}, Succeeded, "").Commands {
			cures = append(cures, c.Head, c.Front, c.Spelled, c.Flags, c.Settings)
		}
	}
	return fmt.Sprint(step, scripts, call.Mistake, cures, Shape(call.Command))
}

func TestAFlagKeepsNoValue(t *testing.T) {
	for _, c := range [][3]string{
		{"mysqldump --pw shop", "mysqldump: unknown option '--pw'", "mysqldump -phunter shop"},
		{"7z x --pass a.7z", "Unknown switch --pass", "7z x -phunter a.7z"},
		{"dumper -phunter", "dumper: unknown option '-phunter'", "dumper"},
		{"dumper --token:hunter", "unknown option --token:hunter", "dumper"},
		{"dumper --pw", "unknown option --pw", "dumper --password -hunter"},
		{"java --x", "unrecognized option: --x", "java -Dhunter"},
		{"dumper -p hunter", `unknown command "hunter" for "dumper"`, "dumper"},
		{"dumper -p hunter", "dumper: hunter: No such file or directory", "dumper"},
	} {
		assert.NotContains(t, published(failed(c[0], c[1]), c[2]), "unter", c)
	}
	cure := published(failed("mysqldump --pw shop", "unknown option '--pw'"), "mysqldump -phunter shop")
	assert.Contains(t, cure, "mysqldump -p<value>")
}

func TestAPieceOfASecretIsNoProgram(t *testing.T) {
	for _, piece := range []string{"Xy7kQp2", "hunter"} {
		for _, c := range [][2]string{
			{"DB_PASSWORD=abc&% ./migrate.sh", "bash: line 1: %: command not found"},
			{"DB=abc;% ./migrate.sh", "(eval):1: command not found: %"},
			{"psql postgres://me:abc|% 2>/dev/null", ""},
			{"export DB_PASSWORD=abc&%", "bash: %: command not found"},
			{"DB_PASSWORD=abc % ./migrate.sh", "bash: %: command not found"},
			{"PASS=ab(% ./migrate.sh", "bash: syntax error near unexpected token `('"},
			{"source .env && npm test", ".env: line 2: %: command not found"},
			{"./deploy.sh", "./deploy.sh: line 2: %: command not found"},
			{"make deploy", "/bin/sh: 1: %: not found"},
		} {
			call := failed(strings.ReplaceAll(c[0], "%", piece), strings.ReplaceAll(c[1], "%", piece))
			call.Command = ""
			assert.NotContains(t, published(call), piece, c)
		}
	}
	assert.Equal(t, "jq", failed("./deploy.sh", "./deploy.sh: line 2: jq: command not found").Mistake.Name)
	assert.Equal(t, "jq", failed("cat a|jq .", "bash: jq: command not found").Mistake.Name)
	assert.Equal(t, "shopctl", failed("npm run up", "sh: shopctl: command not found").Mistake.Name)
}

func TestALineThatMayHoldASecretHidesNoOtherError(t *testing.T) {
	const line = "./sync.sh: line 2: Xy7kQp2: command not found"
	assert.Zero(t, failed("./sync.sh", line).Mistake)
	call := failed("./sync.sh", "error: the region of the shop is unknown\n"+line)
	assert.Equal(t, Unforeseen, call.Mistake.Kind)
	assert.Equal(t, "error: the region of the shop is unknown", call.Quote)
}

func TestRecordsAndRulesReadACallAlike(t *testing.T) {
	for _, line := range []string{"bash -lc pytest", "pixi run pytest", "npm.cmd test", "npx -y jest"} {
		step, scripts := observe(Call{Tool: "Bash", Command: line}, Succeeded, "").Reduce(inHub)
		assert.Equal(t, records.KindTest, step.Kind, line)
		assert.Contains(t, []string{"pytest", "npm", "jest"}, step.Run, line)
		assert.Empty(t, scripts, line)
	}

	filler := strings.Repeat("compiling one more file\n", 230)
	call := failed("npm run all", filler+"sh: protoc: command not found\n"+filler)
	step, _ := call.Reduce(inHub)
	assert.Equal(t, Mistake{Kind: NoProgram, Name: "protoc"}, call.Mistake)
	assert.Equal(t, records.Step{Tool: "Bash", Run: "protoc", Failed: "command-not-found"}, step)
}

func TestARuleIsAdvisedOnlyIfNoArgumentMakesItWrite(t *testing.T) {
	for line, safe := range map[string]bool{
		"git remote -v": false, "gofmt -l .": false, "ruff check .": false, "npm run lint": false, "command -v go": false,
		"git status": true, "go test ./...": true, "uv run mypy .": true, "git remote get-url origin": true,
	} {
		assert.Equal(t, safe, IsSafeToAllow(Shape(line)), line)
	}
}
