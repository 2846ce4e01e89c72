package habits

import (
	"fmt"
	"maps"
	"os"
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

// This file finds what sessions are loaded with at their start, and could do without.

// leastLoads is in how many sessions something must have gone unused, for that to be no chance.
const leastLoads = 10

// unused returns the loads of each skill or server that no session used, and that is still being loaded.
func unused(all []expense, isUsed func(name string) bool) map[string][]expense {
	newest := map[string]*source.Session{} // by project
	for _, e := range all {
		newest[e.session.Scope] = e.session
	}
	loads := pie.GroupBy(all, func(e expense) string { return e.Name })
	maps.DeleteFunc(loads, func(name string, loads []expense) bool {
		isCurrent := slices.ContainsFunc(loads, func(e expense) bool { return newest[e.session.Scope] == e.session })
		return isUsed(name) || !isCurrent || len(tallyOfExpenses(loads).Sessions) < leastLoads
	})
	return loads
}

// everySession ignores the user's filters. A skill or server that is turned off is gone from all projects.
func everySession(in *rule.Input) []*source.Session {
	return slices.Concat(in.Activity.Sessions, in.Activity.FilteredOut)
}

// unusedSkills gives one finding for all such skills of an agent, since one change to its settings removes them.
func unusedSkills(in *rule.Input, a *activity) (found []rule.Finding) {
	type skill struct{ agent, name string }
	used := map[skill]bool{}
	for _, s := range everySession(in) {
		for _, name := range slices.Concat(s.Skills, s.Spent.SkillsRead) {
			used[skill{s.Agent, name}] = true
		}
		for _, step := range s.Steps {
			if step.Skill != "" {
				used[skill{s.Agent, step.Skill}] = true
			}
		}
	}
	for agent, all := range byAgent(a.expenses(source.Skill)) {
		// A plugin's skill can be called without the plugin's name.
		loads := unused(all, func(name string) bool {
			return used[skill{agent, name}] || used[skill{agent, name[strings.LastIndex(name, ":")+1:]}]
		})
		if len(loads) > 0 {
			found = append(found, a.skillsFinding(loads))
		}
	}
	return found
}

func (a *activity) skillsFinding(loads map[string][]expense) rule.Finding {
	const named = 8
	names, all := dearestFirst(loads, 0)
	var size int64
	for _, each := range loads {
		size += each[len(each)-1].Size
	}
	t := tallyOfExpenses(all)
	f := a.finding(t, "skills that are never used", fmt.Sprintf(
		"No session of %s used %s, whose descriptions add about %s tokens to every request (%s): listed %s",
		t.agent.Title, text.Count(len(names), "skill"), roughly(size/index.CharsPerToken),
		text.List(pie.Map(names, toolcall.Code), named), t.InSessions()))
	f.USD, f.Names, f.Fix = beyond(all, 0), names, t.agent.Advice.HideSkills
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ":") }) {
		f.Fix += " " + t.agent.Advice.HidePlugins
	}
	f.ID, f.Fix = rule.FindingID(f.Subject, t.agent.Name), sentences(f.Fix, saving("That", f.USD))
	return f
}

func unusedServers(in *rule.Input, a *activity) (found []rule.Finding) {
	used := map[string]bool{}
	for _, s := range everySession(in) {
		for _, step := range s.Steps {
			used[transcript.ServerOf(step.Tool)] = true
		}
	}
	for name, loads := range unused(a.expenses(source.Server), func(name string) bool { return used[name] }) {
		t := tallyOfExpenses(loads)
		f := a.finding(t, name, fmt.Sprintf(
			"No session called the MCP server %s, which every request is told of: loaded %s",
			toolcall.Code(name), t.InSessions()))
		f.ID, f.USD = rule.FindingID(name), beyond(loads, 0)
		f.Fix = sentences(t.agent.Advice.HideServer, saving("That", f.USD))
		found = append(found, f)
	}
	return found
}

// An instruction file is heavy from twice the size that about 200 lines have.
const (
	leanBytes  = 10_000
	heavyBytes = 2 * leanBytes
)

func heavyInstructions(in *rule.Input, a *activity) (found []rule.Finding) {
	all := oldestFirst(append(a.expenses(source.Instructions), a.unrecordedInstructions(in)...))
	for key, loads := range byName(all) {
		t, size := tallyOfExpenses(loads), loads[len(loads)-1].Size
		if size < heavyBytes || len(t.Sessions) < minSessions {
			continue
		}
		f := a.finding(t, key.name, fmt.Sprintf("%s adds about %s tokens to every request: loaded %s",
			toolcall.Code(key.name), roughly(size/index.CharsPerToken), t.InSessions()))
		f.USD = beyond(loads, leanBytes)
		f.Fix = "Move what only some tasks need into skills, or into files that it merely names. " +
			saving("At "+text.Thousands(leanBytes/index.CharsPerToken)+" tokens, that", f.USD)
		found = append(found, f)
	}
	return found
}

// unrecordedInstructions stands in for older clients, which do not record what they load. It takes the project's
// usual file as it is now, for this machine's sessions that began with enough tokens to have held it.
func (a *activity) unrecordedInstructions(in *rule.Input) (all []expense) {
	isFile := func(e *source.Expense) bool { return e.Kind == source.Instructions }
	for _, s := range a.recent {
		agent := agentOf(s)
		isHere := s.Machine == in.Hub.Machine.Name && filepath.IsAbs(s.Place.Root)
		if !isHere || len(agent.Instructions.Project) == 0 || slices.ContainsFunc(s.Spent.Expenses, isFile) {
			continue
		}
		name := agent.Instructions.Project[0]
		info, err := os.Stat(filepath.Join(s.Place.Root, name))
		if err != nil || info.Size()/index.CharsPerToken > s.Spent.StartTokens {
			continue
		}
		usd := s.Spent.StartToken * float64(info.Size()) / index.CharsPerToken
		loaded := source.Expense{Name: name, Size: info.Size(), USD: usd, Time: s.Start, Source: s.Source}
		all = append(all, expense{&loaded, s})
	}
	return all
}
