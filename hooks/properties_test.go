package hooks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// move is a tool call in a Nexus hub.
type move struct{ tool, file, before, after string }

func moves() *rapid.Generator[[]move] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) move {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }
		return move{
			tool: pick("Read", "Write", "Edit"),
			file: pick("01-memory/", "02-builds/", "03-skills/", "04-workspace/", "00-system/skills/", "notes/") +
				pick("", "01-site/", "01-site/01-planning/", "close-session/", "plan-build/") +
				pick("SKILL.md", "goals.md", "core-learnings.md", "01-overview.md", "04-steps.md", "a.md"),
			before: pick("- [ ] a", "- [x] a", "a"), after: pick("- [x] a", "- [ ] b"),
		}
	}), 1, 10)
}

func (h *testHub) play(m move) string {
	return contextOf(
		h.send("PostToolUse",
			h.call(m.tool, object{"file_path": h.path(m.file), "old_string": m.before, "new_string": m.after})),
	)
}

// tipShown returns the flag of the tip in what the model was told, or "".
func (h *testHub) tipShown(said string) string {
	for _, tip := range h.open().Config.Tutorials.Tips {
		if said != "" && strings.Contains(said, tip.Text) {
			return tip.Flag
		}
	}
	return ""
}

// nexus returns a function that gives a fresh hub with the preset, which is applied only once.
func nexus(t *testing.T) func(*rapid.T, string) *testHub {
	t.Parallel()
	h, runs := newNexusHub(t), 0
	return func(t *rapid.T, flags string) *testHub {
		runs++
		h.t, h.session = t, fmt.Sprint("run", runs)
		h.write(flagsFile, flags)
		return h
	}
}

func TestPropertyEachTipAndTakenLessonComesOnce(t *testing.T) {
	fresh := nexus(t)
	rapid.Check(t, func(t *rapid.T) {
		h, script := fresh(t, ""), moves().Draw(t, "moves")
		for _, flag := range []string{"getting_started_offered", "create_folders_offered"} {
			_, err := h.take(flag)
			require.NoError(t, err)
		}
		var seen []string
		for _, m := range slices.Concat(script, script) {
			h.session += "+"
			if said := h.play(m); said != "" {
				require.NotContains(t, said, "lesson take")
				require.NotContains(t, seen, said)
				seen = append(seen, said)
			}
		}
	})
}

func TestPropertyALessonIsTakenWholeAndUnmodified(t *testing.T) {
	fresh := nexus(t)
	rapid.Check(t, func(t *rapid.T) {
		h := fresh(t, "")
		text := strings.ReplaceAll(rapid.String().Draw(t, "text"), "\x00", "")
		lesson := rapid.SampledFrom([]string{"# A\n", "\ufeff# A\r\n", "---\nname: a\n---\n\x1b[1m"}).Draw(t, "head") +
			strings.Repeat(text, rapid.IntRange(1, 500).Draw(t, "length"))
		h.write(firstLesson, lesson)
		taken, err := h.take("getting_started_offered")
		require.NoError(t, err)
		require.Equal(t, lesson, taken)
		require.Equal(t, []string{"getting_started_offered"}, h.setFlags())
	})
}

func TestPropertyAFlagIsStoredBeforeTheHookReturnsAndNothingElseChanges(t *testing.T) {
	fresh := nexus(t)
	rapid.Check(t, func(t *rapid.T) {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "layout") }
		indent, file := pick("  ",
			"    "), pick("", "---\n", "\ufeff# top\n")+"name:   'Kept'\n\nfirst_encounters:  # flags\n"
		for _, flag := range []string{
			"build_created", "skill_loaded", "workspace_used", "memory_updated",
			"close_session_used", "resume_update_reminder",
		} {
			file += pick("", "\n", indent+"# about "+flag+"\n") + indent + flag + ": false" + pick("", "    # why") + "\n"
		}
		file = strings.ReplaceAll(file, "\n", pick("\n", "\r\n"))
		h := fresh(t, file)
		for _, m := range moves().Draw(t, "moves") {
			if flag := h.tipShown(h.play(m)); flag != "" {
				file = strings.Replace(file, flag+": false", flag+": true", 1)
			}
			require.Equal(t, file, h.read(flagsFile))
		}
	})
}

// earlierTip is how Nexus's own hook chose a tip: the first unseen one whose substrings are in the path.
func earlierTip(m move, seen []string) string {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(m.file, part) })
	}
	for _, tip := range []struct {
		flag, tool string
		fires      bool
	}{
		{"build_created", "Write", has("02-builds/") && has("overview.md", "/01-planning/")},
		{"skill_loaded", "Read", has("SKILL.md") && has("03-skills/", "00-system/skills/")},
		{"workspace_used", "Write", has("04-workspace/")},
		{"memory_updated", "Write", has("01-memory/") && has("goals.md", "core-learnings.md")},
		{"close_session_used", "Read", has("close-session/SKILL.md")},
		{"resume_update_reminder", "Edit", has("02-builds/") && has("04-steps.md") &&
			m.before == "- [ ] a" && m.after == "- [x] a"},
	} {
		if tip.fires && tip.tool == m.tool && !slices.Contains(seen, tip.flag) {
			return tip.flag
		}
	}
	return ""
}

func TestPropertyTipsFireAsTheyAlwaysDid(t *testing.T) {
	fresh := nexus(t)
	rapid.Check(t, func(t *rapid.T) {
		h := fresh(t, "first_encounters: {getting_started_offered: true, create_folders_offered: true}\n")
		var seen []string
		// A tick is too rare among random moves to be left to chance.
		tick := move{"Edit", "02-builds/01-site/01-planning/04-steps.md", "- [ ] a", "- [x] a"}
		for _, m := range append(moves().Draw(t, "moves"), tick) {
			want := earlierTip(m, seen)
			require.Equal(t, want, h.tipShown(h.play(m)), m)
			seen = append(seen, want)
		}
	})
}
