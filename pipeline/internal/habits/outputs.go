package habits

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// This file finds the tool results that are large in session after session.

// modestChars is what a result is taken to have after the fix.
const modestChars = transcript.LargeResultChars / 2

// largeOutputs gives a finding for each command and each document. A project's other files make one finding, since
// one line of its instructions deals with all of them.
func largeOutputs(in *rule.Input, a *activity) (found []rule.Finding) {
	for key, results := range recurringByName(a.expenses(source.LargeCommand)) {
		found = append(found, a.largeOutput(key.name, results, toolcall.Code(key.name)+" prints",
			"Tell sessions to narrow it, or to filter what it prints."))
	}
	code := map[string]map[string][]expense{} // by project and file
	for key, results := range recurringByName(a.expenses(source.LargeFile)) {
		if path.Ext(key.name) == ".md" {
			found = append(found, a.largeOutput(key.name, results, "Reading "+toolcall.Code(key.name)+" gives",
				"Keep in it what every task needs, and move the other sections to files that it links to."))
			continue
		}
		if code[key.project] == nil {
			code[key.project] = map[string][]expense{}
		}
		code[key.project][key.name] = results
	}
	for project, files := range code {
		names, results := dearestFirst(files, modestChars)
		problem := "Reading " + toolcall.Code(names[0]) + " gives"
		if len(names) > 1 {
			problem = fmt.Sprintf("Sessions read %d large files whole, and each gives", len(names))
		}
		f := a.largeOutput(names[0], results, problem, fmt.Sprintf(
			`Add to %s: "Search large files, such as %s, and read only the lines that you need."`,
			cmp.Or(InstructionFile(in, results[0].session.Project), "the project's instructions"),
			strings.Join(pie.Map(pie.Top(names, rule.MaxEvidence), toolcall.Code), ", ")))
		f.ID, f.Names = rule.FindingID("large files", project), names
		found = append(found, f)
	}
	return found
}

func recurringByName(all []expense) map[inProject][]expense {
	groups := byName(all)
	maps.DeleteFunc(groups, func(key inProject, results []expense) bool {
		return key.name == "" || len(tallyOfExpenses(results).Sessions) < minSessions
	})
	return groups
}

func (a *activity) largeOutput(subject string, results []expense, problem, fix string) rule.Finding {
	t := tallyOfExpenses(results)
	f := a.finding(t, subject, fmt.Sprintf("%s about %s characters, which every later request carries: %s %s",
		problem, roughly(medianSize(results)), text.Count(t.Count, "time"), t.InSessions()))
	f.USD = beyond(results, modestChars)
	f.Fix = sentences(fix, saving("At "+text.Thousands(modestChars)+" characters each time, that", f.USD))
	return f
}

// outputLimits proposes a lower limit on all results, to an agent that has such a setting. It is for the many searches
// and scripts that print too much, of which no one recurs.
func outputLimits(in *rule.Input, a *activity) (found []rule.Finding) {
	const limit = transcript.LargeResultChars
	all := oldestFirst(slices.Concat(a.expenses(source.LargeFile), a.expenses(source.LargeCommand)))
	for _, results := range byAgent(pie.Filter(all, func(e expense) bool { return e.Size > limit })) {
		t := tallyOfExpenses(results)
		key, file := t.agent.Advice.OutputLimit, t.agent.Advice.SettingsFile
		if key == "" || len(t.Sessions) < minSessions {
			continue
		}
		// A user who has the key has chosen a limit. Settings that cannot be read choose none.
		settings, _ := os.ReadFile(filepath.Join(t.agent.Home.Path(in.Hub.Env), file))
		if bytes.Contains(text.Clean(settings), []byte(key)) {
			continue
		}
		f := a.finding(t, key, fmt.Sprintf(
			"%s gave its model tool results of about %s characters, which every later request carries: %s %s",
			t.agent.Title, roughly(medianSize(results)), text.Count(t.Count, "time"), t.InSessions()))
		f.ID, f.USD = rule.FindingID(key), beyond(results, limit)
		f.Fix = fmt.Sprintf("Put `%s = %d` at the top of `~/%s/%s`, which cuts the middle out of a longer result. ",
			key, limit/index.CharsPerToken, t.agent.Home.Default, file) +
			saving("Unless sessions then ask for the rest, that", f.USD)
		found = append(found, f)
	}
	return found
}
