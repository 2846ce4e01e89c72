package habits_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/pipelinetest"
)

const (
	config = pipelinetest.Config + `machines: {alpha: {}, beta: {}, gamma: {}}
projects:
  shop: {folders: {beta: ['/srv/shop/**', 'C:/shop/**'], gamma: ['/srv/shop/**', 'C:/shop/**']}}
  blog: {folders: {beta: ['/srv/blog/**']}}
`
	refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected."
)

type object = map[string]any

// fleet is a hub whose archive fills with invented sessions.
type fleet struct {
	*pipelinetest.Hub
	t *testing.T
	// Where the next sessions run: by default in /srv/shop on beta.
	machine, dir string
	count        int
}

func newFleet(t *testing.T) *fleet {
	return &fleet{Hub: pipelinetest.New(t, pipelinetest.Files{hub.ConfigFile: config}), t: t}
}

// run adds sessions that each follow the script, and moves the clock on. A line of the script is one of:
//
//	$ COMMAND                 PS COMMAND is the same in PowerShell
//	Read FILE                 or Edit FILE, or Skill NAME
//	> PROMPT
//	Stop COMMAND              a run of a Stop hook
//
// " => ERROR" after it makes it fail, " -> OUTPUT" gives its output, and " ~3s" says how long it takes.
func (f *fleet) run(sessions int, script ...string) {
	for range sessions {
		f.count++
		id, dir := fmt.Sprint("s", f.count), cmp.Or(f.dir, "/srv/shop")
		var transcript strings.Builder
		for i, line := range script {
			for j, row := range f.rows(fmt.Sprint(id, "-", i), dir, line) {
				row["sessionId"], row["cwd"], row["uuid"] = id, dir, fmt.Sprint(id, "-", i, "-", j)
				encoded, err := json.Marshal(row)
				require.NoError(f.t, err)
				transcript.WriteString(string(encoded) + "\n")
			}
		}
		f.Write(fmt.Sprintf("%s/%s/transcripts/p/%s.jsonl", hub.ArchiveDir, cmp.Or(f.machine, "beta"), id),
			transcript.String())
		f.Now = f.Now.Add(time.Minute)
	}
}

func (f *fleet) rows(id, dir, line string) []object {
	line, lasts, _ := strings.Cut(line, " ~")
	took, _ := time.ParseDuration(cmp.Or(lasts, "10ms"))
	line, output, _ := strings.Cut(line, " -> ")
	line, problem, failed := strings.Cut(line, " => ")
	tool, target, _ := strings.Cut(line, " ")
	start := f.Now
	f.Now = f.Now.Add(took + time.Second)
	message := func(kind string, at time.Time, content any) object {
		return object{"type": kind, "timestamp": at, "message": object{"role": kind, "content": content}}
	}
	input := object{"file_path": dir + "/" + target}
	switch tool {
	case ">":
		return []object{message("user", start, target)}
	case "Stop":
		row := object{"type": "system", "subtype": "stop_hook_summary", "timestamp": start}
		row["hookInfos"] = []object{{"command": target, "durationMs": took.Milliseconds()}}
		if failed {
			row["hookErrors"] = []string{problem}
		}
		return []object{row}
	case "$":
		tool, input = "Bash", object{"command": target}
	case "PS":
		tool, input = "PowerShell", object{"command": target}
	case "Skill":
		input = object{"skill": target}
	}
	return []object{
		message("assistant", start, []object{{"type": "tool_use", "id": id, "name": tool, "input": input}}),
		message("user", start.Add(took), []object{
			{"type": "tool_result", "tool_use_id": id, "content": problem + output, "is_error": failed},
		}),
	}
}

// insights returns what the sessions' owner is shown.
func (f *fleet) insights() []pipeline.Insight {
	h := f.Open()
	found, err := pipeline.FindInsights(f.t.Context(), h.Env, h, index.Filter{})
	require.NoError(f.t, err)
	return found.Findings
}

// only requires that there is one finding, and returns it.
func (f *fleet) only(rule string) pipeline.Insight {
	f.t.Helper()
	found := f.insights()
	require.Len(f.t, found, 1)
	require.Equal(f.t, rule, found[0].Rule)
	return found[0]
}
