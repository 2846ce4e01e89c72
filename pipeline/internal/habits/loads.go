package habits

import (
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

// This file finds what sessions are loaded with at their start, and could do without.

// leastLoads is in how many sessions something must have gone unused, for that to be no chance.
const leastLoads = 10

// unused returns the loads of each skill or server that no session used, and that is still being loaded.
func (a *activity) unused(kind source.ExpenseKind, used map[string]bool) map[string][]expense {
	all := a.expenses(kind)
	newest := map[string]*source.Session{} // by project
	for _, e := range all {
		newest[e.session.Scope] = e.session
	}
	loads := pie.GroupBy(all, func(e expense) string { return e.Name })
	maps.DeleteFunc(loads, func(name string, loads []expense) bool {
		isCurrent := slices.ContainsFunc(loads, func(e expense) bool { return newest[e.session.Scope] == e.session })
		return used[name] || !isCurrent || len(tallyOfExpenses(loads).Sessions) < leastLoads
	})
	return loads
}

// unusedSkills gives one finding for all such skills, since one change to the settings removes them.
func unusedSkills(_ *rule.Input, a *activity) []rule.Finding {
	const named = 8
	used := map[string]bool{}
	for _, s := range a.all {
		for _, skill := range s.Skills {
			used[skill] = true
		}
		for _, step := range s.Steps {
			used[step.Skill] = true
			if path.Base(step.File) == "SKILL.md" {
				used[path.Base(path.Dir(step.File))] = true
			}
		}
	}
	loads := a.unused(source.Skill, used)
	// A plugin's skill can be called without the plugin's name.
	maps.DeleteFunc(loads, func(name string, _ []expense) bool { return used[name[strings.LastIndex(name, ":")+1:]] })
	if len(loads) == 0 {
		return nil
	}
	usd, all, size := map[string]float64{}, []expense(nil), int64(0)
	for name, each := range loads {
		usd[name], all, size = beyond(each, 0), append(all, each...), size+each[len(each)-1].Size
	}
	names := slices.SortedFunc(maps.Keys(loads), func(a, b string) int {
		return cmp.Or(cmp.Compare(usd[b], usd[a]), cmp.Compare(a, b))
	})
	t := tallyOfExpenses(oldestFirst(all))
	f := a.finding(t, "skills that are never used", fmt.Sprintf(
		"No session used %s, whose descriptions add about %s tokens to every request (%s): listed %s",
		text.Count(len(names), "skill"), roughly(size/index.CharsPerToken),
		text.List(pie.Map(names, toolcall.Code), named), t.InSessions()))
	f.USD, f.Names = beyond(all, 0), names
	f.Fix = "Set each to `\"user-invocable-only\"` under `skillOverrides` in `~/.claude/settings.json`; " +
		"you can then still type it."
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ":") }) {
		f.Fix += " Turn off a plugin that you do not use with `/plugin`."
	}
	f.Fix += fmt.Sprintf(" That would have saved about $%.2f.", f.USD)
	return []rule.Finding{ofTheUser(f)}
}

func unusedServers(_ *rule.Input, a *activity) (found []rule.Finding) {
	used := map[string]bool{}
	for _, s := range a.all {
		for _, step := range s.Steps {
			used[transcript.ServerOf(step.Tool)] = true
		}
	}
	for name, loads := range a.unused(source.Server, used) {
		t := tallyOfExpenses(loads)
		f := a.finding(t, name, fmt.Sprintf(
			"No session called the MCP server %s, which every request is told of: loaded %s",
			toolcall.Code(name), t.InSessions()))
		f.USD = beyond(loads, 0)
		f.Fix = fmt.Sprintf("Turn it off with `/mcp` until you need it. That would have saved about $%.2f.", f.USD)
		found = append(found, ofTheUser(f))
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
		f.Fix = fmt.Sprintf("Move what only some tasks need into skills, or into files that it merely names. "+
			"At %s tokens, that would have saved about $%.2f.", text.Thousands(leanBytes/index.CharsPerToken), f.USD)
		found = append(found, f)
	}
	return found
}

// unrecordedInstructions stands in for older clients, which do not record what they load. It takes the project's
// usual file as it is now, for this machine's sessions that began with enough tokens to have held it.
func (a *activity) unrecordedInstructions(in *rule.Input) (all []expense) {
	isFile := func(e *source.Expense) bool { return e.Kind == source.Instructions }
	for _, s := range a.recent {
		agent := transcript.AgentNamed(s.Agent)
		isHere := s.Machine == in.Hub.Machine.Name && filepath.IsAbs(s.Root)
		if !isHere || agent == nil || len(agent.Instructions.Project) == 0 || slices.ContainsFunc(s.Spent.Expenses, isFile) {
			continue
		}
		name := agent.Instructions.Project[0]
		info, err := os.Stat(filepath.Join(s.Root, name))
		if err != nil || info.Size()/index.CharsPerToken > s.Spent.StartTokens {
			continue
		}
		usd := s.Spent.StartToken * float64(info.Size()) / index.CharsPerToken
		loaded := source.Expense{Name: name, Size: info.Size(), USD: usd, Time: s.Start, Source: s.Source}
		all = append(all, expense{&loaded, s})
	}
	return all
}
