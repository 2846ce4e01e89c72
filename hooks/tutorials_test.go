package hooks_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/hooks/tutorials"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

const (
	flagsFile   = hub.DefaultFlagsFile
	planBuild   = "00-system/skills/builds/plan-build/SKILL.md"
	firstLesson = "00-system/skills/learning/getting-started/SKILL.md"
	firstOffer  = "hubsync lesson take getting_started_offered"
)

func (h *testHub) setFlags() []string {
	state, err := state.ParseFlags([]byte(h.read(flagsFile)))
	require.NoError(h.t, err)
	return state.True()
}

func (h *testHub) take(flag string) (content string, err error) {
	err = tutorials.Take(context.Background(), h.open(), flag, func(_ tutorials.Entry, raw []byte) error {
		content = string(raw)
		return nil
	})
	return content, err
}

func TestAnOfferComesBeforeATipAndOnceASession(t *testing.T) {
	h := newNexusHub(t)
	offer := h.use("Read", planBuild)
	for _, part := range []string{
		`1) Load the 10-12 min "Getting Started" lesson`, "2) Skip for now", "3) Skip forever",
		firstOffer, "lesson skip getting_started_offered",
	} {
		require.Contains(t, offer, part)
	}
	require.Empty(t, h.setFlags())
	require.Contains(t, h.use("Read", planBuild), "You just used a skill")
	require.Empty(t, h.use("Read", planBuild))
	require.Subset(t, h.log()[0], object{"event": "lesson-offered", "flag": "getting_started_offered", "session_id": "s1"})
	require.Subset(t, h.log()[1], object{"event": "tip-shown", "flag": "skill_loaded"})

	h.session = "s2"
	require.Equal(t, offer, h.use("Read", planBuild))
	h.session = "s3"
	h.write(flagsFile, "first_encounters: {Getting_Started_Offered: yes, skill_loaded: true}\r\n")
	require.Empty(t, h.use("Read", planBuild), "a flag edited by hand counts")
}

func TestASkillTriggersHoweverItIsLoaded(t *testing.T) {
	for name, load := range map[string]func(*testHub, string) string{
		"Skill tool": func(h *testHub, skill string) string {
			return contextOf(h.send("PostToolUse", h.call("Skill", object{"skill": "nexus:" + skill})))
		},
		"typed": func(h *testHub, skill string) string {
			return contextOf(h.send("UserPromptExpansion", object{"command_name": skill}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newNexusHub(t)
			h.write("03-skills/mine/weekly/SKILL.md", "text")
			require.Empty(t, load(h, "review"))
			require.Contains(t, load(h, "plan-build"), firstOffer)
			require.Contains(t, load(h, "weekly"), "You just used a skill")
		})
	}
}

func TestAnchoredPathsMatchInsideTheHubOnly(t *testing.T) {
	h := newHub(t,
		"lessons: {tips: [{flag: a, tool: [Write, Multiedit|edit], path: ['notes/**', 'docs\\*.md'], text: Hello.}]}\n")
	elsewhere := newHub(t, "").path("notes/a.md")
	require.False(t, h.send("PostToolUse", h.call("Write", object{"file_path": elsewhere})).Exists())
	require.Empty(t, h.use("Write", "old/notes/a.md")+h.use("Read", "docs/a.md"))
	require.Contains(t,
		contextOf(h.send("PostToolUse", h.call("Edit", object{"file_path": `Q:\Hub\docs\a.md`}), object{"cwd": `q:\hub`})),
		"Hello.")
	require.Equal(t, "first_encounters:\n  a: true\n", h.read(flagsFile))
}

func TestAFolderStandsForItsFilesAndATipWithoutATriggerIsNamed(t *testing.T) {
	h := newHub(t, "lessons: {tips: [{flag: a, text: Never.}, {flag: b, path: notes/, text: Hello.}]}\n")
	require.Contains(t, h.use("Write", "notes/old/a.md"), "Hello.")
	require.Contains(t, h.startMessage(), "tutorial a has no trigger")
}

func TestNothingIsOfferedWhereTheUserWouldNotSeeOrWantIt(t *testing.T) {
	h := newNexusHub(t)
	require.Empty(t, h.use("Read", planBuild, object{"agent_id": "a1"}))
	h.write(flagsFile, "onboarding:\n  status: \"in_progress\"\n")
	require.Empty(t, h.use("Read", planBuild))
	h.write(flagsFile, "onboarding:\n  status: complete\n")
	require.Contains(t, h.use("Read", planBuild), firstOffer)
}

func TestAMissingLessonIsReportedAndNotOffered(t *testing.T) {
	h := newNexusHub(t)
	require.NoError(t, os.Remove(h.path(firstLesson)))
	reply, err := h.handle(h.payload("PostToolUse", h.call("Read", object{"file_path": planBuild})))
	require.ErrorContains(t, err, firstLesson+" is missing")
	require.Contains(t, contextOf(reply), "You just used a skill")
	require.Contains(t, h.startMessage(), firstLesson)

	_, err = h.take("getting_started_offered")
	require.ErrorContains(t, err, "is missing")
	require.Equal(t, []string{"skill_loaded"}, h.setFlags())
}

func TestABrokenFlagsFileIsLeftAloneAndNamed(t *testing.T) {
	h := newNexusHub(t)
	h.write(flagsFile, "first_encounters: [")
	reply, err := h.handle(h.payload("PostToolUse", h.call("Read", object{"file_path": planBuild})))
	require.ErrorContains(t, err, flagsFile)
	require.False(t, reply.Exists())
	require.Equal(t, "first_encounters: [", h.read(flagsFile))
	require.Contains(t, h.startMessage(), flagsFile)
}

func TestALessonThatCouldNotBePrintedIsNotDone(t *testing.T) {
	h := newNexusHub(t)
	err := tutorials.Take(context.Background(), h.open(), "getting-started-offered",
		func(tutorials.Entry, []byte) error { return errors.New("closed") })
	require.EqualError(t, err, "closed")
	require.Empty(t, h.setFlags())
}

func TestParallelHooksShowAnOfferOnceAndATipOnce(t *testing.T) {
	h := newNexusHub(t)
	var offers, tips atomic.Int32
	inParallel(16, func() {
		if said := h.use("Read", planBuild); strings.Contains(said, firstOffer) {
			offers.Add(1)
		} else if said != "" {
			tips.Add(1)
		}
	})
	require.Equal(t, []int32{1, 1}, []int32{offers.Load(), tips.Load()})
}

func TestABuildNamedForRepeatingWorkIsWarnedOfOnce(t *testing.T) {
	h := newNexusHub(t)
	for name, warns := range map[string]bool{
		"03-report-2": true, "active/03-report-January": true, "03-report-week-12": true, "03-report_v2": true,
		"03-report": false, "03-summary": false, "03-grammar": false, "03-web3": false,
	} {
		h.write(flagsFile, "---\nfirst_encounters:\n  build_created: true # seen\n")
		require.Equal(t, warns, h.use("Write", "02-builds/"+name+"/01-planning/01-overview.md") != "", name)
		require.Empty(t, h.use("Write", "02-builds/"+name+"/01-planning/01-overview.md"))
		if warns {
			require.Equal(t,
				"---\nfirst_encounters:\n  build_created: true # seen\nanti_patterns_warned:\n  repeated_build_pattern: true\n",
				h.read(flagsFile))
		}
	}
}
