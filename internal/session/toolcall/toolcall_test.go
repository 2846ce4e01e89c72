package toolcall

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/records"
)

var inHub = files.Place{Roots: []string{"/srv/hub"}, Cwd: "/srv/hub"}

func describe(tool string, input gjson.Result, errorText string) records.Step {
	outcome := Succeeded
	if errorText != "" {
		outcome = Failed
	}
	step, _ := Of(tool, input).End(outcome, func() string { return errorText }).Reduce(inHub)
	return step
}

func shellStep(command, errorText string) records.Step {
	input, _ := json.Marshal(map[string]string{"command": command})
	return describe("Bash", gjson.ParseBytes(input), errorText)
}

func TestAShellCallKeepsItsProgramAndNoArgument(t *testing.T) {
	for command, want := range map[string]string{
		"ls -la secret":                                              "ls",
		"TOKEN=secret /usr/bin/curl -H secret":                       "curl",
		"cd sub && cat secret.py | head":                             "cat",
		"cd secret":                                                  "cd",
		"bash scripts/tide.sh secret":                                "scripts/tide.sh",
		"/srv/hub/scripts/tide --key secret":                         "scripts/tide",
		`python3 -u "tools/my tide.py" secret`:                       "tools/my tide.py",
		`.\tools\tide.ps1 -Key secret`:                               "tools/tide.ps1",
		"python -c 'print(1)' secret.py":                             "python",
		"sudo -u secret ls":                                          "sudo",
		"env A=secret timeout 5 go test ./...":                       "go test",
		"uv run --no-project python -m pytest -k x":                  "pytest test",
		"npm run lint:fix":                                           "npm lint",
		"./run_tests.sh":                                             "run_tests.sh test",
		"ruff check . && pytest":                                     "pytest test",
		"pytest && git -C . commit -m 'a; secret'":                   "git commit",
		"echo 'git commit'":                                          "echo",
		"git log --grep commit":                                      "git",
		"git commit --dry-run":                                       "git",
		`KEY=abc/secret curl "cut off`:                               "",
		`env KEY=a\ secret curl "cut off`:                            "",
		`bash "$TOOLS"/scripts/tide.sh`:                              "bash",
		`env KEY="$A"/secret $VENV/bin/pytest`:                       "pytest test",
		"$SECRET now":                                                "",
		"cat <<EOF >f\nsecret.sh\nEOF\nmake f":                       "cat",
		"Get-Item (secret) | % { secret.ps1 }":                       "Get-Item",
		"git commit -m \"$(cat <<'EOF'\nsay \"x\"; pytest\nEOF\n)\"": "git commit",
	} {
		step := shellStep(command, "")
		require.Equal(t, want, strings.TrimSpace(step.Run+" "+string(step.Kind)), command)
	}
}

func TestAFailedChainIsBlamedOnItsCheck(t *testing.T) {
	require.Equal(t, records.KindTest, shellStep("ruff check && pytest && git commit", "AssertionError").Kind)
	require.Equal(t, records.KindLint, shellStep("ruff check && pytest && git commit", "imported but unused").Kind)
}

func TestPathsAreRelativeToTheHub(t *testing.T) {
	windows := files.Place{Roots: []string{`C:\Work\hub\`}, Cwd: `C:\Work\hub\lib`}
	for _, tt := range []struct {
		at         files.Place
		file, want string
	}{
		{inHub, "/srv/hub/lib/../a.md", "a.md"},
		{inHub, "/srv/hub2/a.md", "/srv/hub2/a.md"},
		{inHub, "../other/a.md", "/srv/other/a.md"},
		{inHub, "/SRV/hub/a.md", "/SRV/hub/a.md"},
		{windows, `c:\work\HUB\lib\Tide.py`, "lib/Tide.py"},
		{windows, `\\?\C:\Work\hub\a.md`, "a.md"},
		{windows, "/c/Work/hub/a.md", "a.md"},
		{windows, "tide.py", "lib/tide.py"},
		{windows, `D:\a.md`, "D:/a.md"},
	} {
		require.Equal(t, tt.want, tt.at.Relative(tt.file), tt.file)
	}
}

func TestASkillCountsHoweverItIsLoaded(t *testing.T) {
	require.Equal(t, "review", describe("Skill", gjson.Parse(`{"skill":"/review secret"}`), "").Skill)
	require.Equal(t, "review",
		describe("Read", gjson.Parse(`{"file_path":"/srv/hub/skills/review/SKILL.md"}`), "").Skill)
	require.Empty(t, describe("Edit", gjson.Parse(`{"file_path":"/srv/hub/skills/review/SKILL.md"}`), "").Skill)
}

func TestErrorsBecomeAClass(t *testing.T) {
	for text, want := range map[string]string{
		"<tool_use_error>String to replace not found in file.\nString: import cycle": "edit-no-match",
		"ImportError: cannot import name 'a' (most likely due to a circular import)": "circular-import",
		"Exit code 1\n" + strings.Repeat(".", 1<<20) + "E   AssertionError":          "assertion",
		"Exit code 1\na.py:1:1: F401 'os' imported but unused":                       "unused-code",
		"Exit code 3\nsecret": "exit-status",
		"":                    "error",
	} {
		require.Equal(t, want, ErrorClass(text))
	}
	require.True(t, IsArchitectural(ErrorClass("import cycle not allowed")))
}

func TestSymbolIsTheEnclosingFunction(t *testing.T) {
	const python = "class A:\n    def low(\n        self,\n    ):\n        if x:\n\n            return 1\n\nLIMIT = 2\n"
	require.Equal(t, "low", Symbol("return 1", python))
	require.Empty(t, Symbol("LIMIT = 2", python))
	require.Equal(t, "High", Symbol("func (t *Tide) High() int {", ""))
	require.Equal(t, "ebb", Symbol("echo", "ebb() {\n  echo\n}\n"))
	require.Empty(t, Symbol("function of the moon", ""))
}

func FuzzDescribeSurvivesAnyCommand(f *testing.F) {
	f.Add("env A=1 uv run python -m pytest <<EOF\nx\nEOF")
	f.Fuzz(func(t *testing.T, command string) {
		require.NotContains(t, shellStep(command, "").Run, "\n")
		require.LessOrEqual(t, len(Symbol(command[len(command)/2:], command)), maxPlainNameBytes)
	})
}
