//go:build unix

package rule_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/hub"
	"hubsync/internal/lesson"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

const (
	notes   = hub.MemoryDir + "/KNOWLEDGE.md"
	command = "pipeline:\n  agent_command: env -i PATH=/usr/bin:/bin sh agent.sh -p\n"
)

// withAgent returns a hub whose agent is a shell script, which gets the prompt as $2.
func withAgent(t *testing.T, script string) *pipelinetest.Hub {
	return pipelinetest.New(t, pipelinetest.Files{
		hub.LocalConfigFile: command, "agent.sh": script,
		notes: "- Deploy with `scripts/deploy.sh`\n",
		hub.CorrectionsDir + "/session_20310303.jsonl": strings.Repeat(`{"file":"lib/tide.py"}`+"\n", 3),
	})
}

func TestTheAgentFollowsEachPhaseWithItsFindings(t *testing.T) {
	h := withAgent(t, `echo "$@" >> calls; cat > "input-${2#/}"`)
	h.Learn()
	assert.Equal(t, "-p /insights\n-p /reflect\n-p /knowledge\n-p /improve\n", h.Read("calls"))
	assert.Equal(t, "memory-stale", gjson.Get(h.Read("input-knowledge"), "findings.0.rule").Str)
	assert.Equal(t, "memory-stale", gjson.Get(h.Read("input-improve"), "earlier_phases.2.findings.0.rule").Str)
}

func TestTheAgentIsMarkedAndNotNested(t *testing.T) {
	t.Setenv("CLAUDECODE", "1")
	h := withAgent(t, `echo "${CLAUDECODE-unset} $HUBSYNC_AGENT_STEP" >> calls`)
	h.Write(hub.LocalConfigFile, "pipeline: {agent_command: [/bin/sh, agent.sh]}\n")
	h.Learn(2)
	assert.Equal(t, "unset 1\n", h.Read("calls"))

	t.Setenv(hub.AgentStepVariable, "1")
	h.Learn(2)
	assert.Equal(t, "unset 1\n", h.Read("calls"))
}

func TestNoAgentInADryRunOrFromTheSharedConfig(t *testing.T) {
	h := withAgent(t, "echo ran > calls")
	h.LearnWith(pipeline.Options{DryRun: true})
	assert.Empty(t, h.Read("calls"))

	h.Write(hub.LocalConfigFile, "")
	h.Write(hub.ConfigFile, pipelinetest.Config+command)
	opened, err := hub.Open(h.Dir, hub.Env{})
	require.NoError(t, err)
	assert.Empty(t, opened.Config.Pipeline.AgentCommand)
	assert.Contains(t, fmt.Sprint(opened.Warnings), "pipeline.agent_command is ignored")
}

func TestItsFailureFailsThatPhaseAlone(t *testing.T) {
	h := withAgent(t, `if [ "$2" = /knowledge ]; then yes | head -c 1000000; echo "not logged in" >&2; exit 7; fi`)
	report := h.Learn(3, 4)
	assert.Equal(t, rule.Failed, report.Phases.Phase(3).Status)
	assert.Contains(t, report.Phases.Phase(3).Notes, "agent step /knowledge: exit status 7: not logged in")
	assert.Equal(t, rule.Done, report.Phases.Phase(4).Status)

	log, err := os.ReadFile(h.Open().Private("agent", "knowledge.log"))
	require.NoError(t, err)
	assert.Len(t, log, 64<<10)
}

func TestAnAgentThatHangsOrIsMissing(t *testing.T) {
	h := withAgent(t, "sleep 600 & wait")
	h.Write(hub.LocalConfigFile, command+"  agent_timeout: 100ms\n")
	assert.Contains(t, h.Learn(4).Phases.Phase(4).Notes, "timed out after 100ms")

	h.Write(hub.LocalConfigFile, "pipeline: {agent_command: ./no-such-agent}\n")
	assert.Equal(t, rule.Failed, h.Learn(4).Phases.Phase(4).Status)
}

func TestTheAgentsEditsAndThePipelinesBothSurvive(t *testing.T) {
	const edit = `[ "$2" != /improve ] || { echo "From the agent" | tee -a ` + notes + " >> " + lesson.File +
		"; exit %d; }"
	h := withAgent(t, fmt.Sprintf(edit, 0))
	h.Teach()
	h.Learn(3, 4)
	assert.Equal(t, "- Deploy with `scripts/deploy.sh` *stale: 2031-03-04*\nFrom the agent\n", h.Read(notes))
	assert.Regexp(t, `(?s)^From the agent\n.*lib/tide\.py`, h.Read(lesson.File))

	h = withAgent(t, fmt.Sprintf(edit, 1))
	h.Learn(3, 4)
	assert.Contains(t, h.Read(notes), "From the agent", "even if it then fails")
}
