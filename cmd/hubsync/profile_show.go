package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"hubsync/hooks/profile"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/state"
)

// How the `profile` commands show changes.

func showProposal(s screen, h *hub.Hub, proposal profile.Status, readers string) {
	s.line("%s", readers)
	if len(proposal.Outgoing) == 0 {
		s.line("\nThis machine has nothing new to publish now.")
	}
	listChanges(s, h, "To publish, unchanged:", proposal.Outgoing)
	listChanges(s, h, "To take from the hub:", proposal.Incoming)
	showWhatStays(s, h, proposal)
	s.line("")
}

func showProfileStatus(s screen, h *hub.Hub, all profileDocument) {
	switch {
	case !all.On:
		s.line("The profile is off on this machine. To have it follow you, run `hubsync profile on`.")
	case all.Stopped != nil:
		s.notice(toneWarning, "The profile is stopped:", *all.Stopped)
		return
	case len(all.Outgoing)+len(all.Incoming)+len(all.Waiting)+len(all.Held) == 0:
		s.line("The profile is on, and this machine has what the hub has.")
	default:
		s.line("The profile is on.")
	}
	listChanges(s, h, "Changed here, to publish with `hubsync push`:", all.Outgoing)
	listChanges(s, h, "Changed on another machine, to take with `hubsync pull`:", all.Incoming)
	showWhatStays(s, h, all.Status)
	if len(all.Removed) > 0 {
		heading(s, fmt.Sprintf("Removed in the last %d days; `hubsync profile restore` brings back all, or those you name:",
			followed.KeptDays))
	}
	for _, change := range all.Removed {
		s.line("  %s", shortPath(h, change.Path))
	}
	if len(all.Machines) > 0 {
		heading(s, "Your other machines, as of their last push:")
	}
	for _, m := range all.Machines {
		s.line("  %s: %s", m.Name, describeProfileOn(m, all.On))
		for _, path := range m.Lacks {
			s.line("    %s", shortPath(h, path))
		}
	}
}

func describeProfileOn(m profile.Machine, canCompare bool) string {
	switch {
	case !m.On:
		return "off"
	case !canCompare:
		return "on"
	case len(m.Lacks) > 0:
		return "has not taken the hub's version of"
	case m.Outdated > 0:
		return "has not followed " + text.Count(m.Outdated, "removal")
	}
	return "has what the hub has"
}

func showWhatStays(s screen, h *hub.Hub, status profile.Status) {
	listChanges(s, h, "Waiting for `hubsync profile accept`:", status.Waiting)
	listHeld(s, h, "Held:", status.Held)
	listHeld(s, h, "Left alone:", status.LeftAlone)
}

func heading(s screen, title string) {
	s.line("")
	s.labelled(toneHeading, title, "")
}

func listChanges(s screen, h *hub.Hub, title string, changes []profile.Change) {
	if len(changes) > 0 {
		heading(s, title)
	}
	for _, change := range changes {
		s.line("  %-6s %s", change.Action, strings.TrimSuffix(shortPath(h, change.Path)+": "+change.Reason, ": "))
	}
}

func listHeld(s screen, h *hub.Hub, title string, all []state.Held) {
	if len(all) > 0 {
		heading(s, title)
	}
	for _, held := range all {
		s.line("  %s: %s", shortPath(h, held.Path), text.Line(held.Reason))
		if held.Next != "" {
			s.line("    next: %s", held.Next)
		}
	}
}

func showDiffs(s screen, h *hub.Hub, changes []profile.Change) {
	for _, change := range changes {
		s.labelled(toneHeading, change.Action+" "+shortPath(h, change.Path), "(%s)", change.Reason)
		for line := range strings.Lines(diffOf(h, change)) {
			line = strings.TrimSuffix(line, "\n")
			if colour, isChanged := map[byte]tone{'+': toneGood, '-': toneBad}[line[0]]; isChanged {
				s.labelled(colour, line, "")
			} else {
				s.line("%s", line)
			}
		}
	}
}

// diffOf returns the lines that a change of a file takes out and puts in. A rule is all in its name.
func diffOf(h *hub.Hub, change profile.Change) string {
	if change.IsRule {
		return ""
	}
	from, to, mode := change.Followed.From, change.Followed.To, ""
	if to.Executable && !from.Executable {
		mode = "It becomes executable.\n"
	}
	before, after := text.Clean([]byte(from.Content)), text.Clean([]byte(to.Content))
	// A shell runs a script with a stray byte in it, so only what has no text at its start goes unshown.
	if start := after[:min(len(after), 16)]; slices.Contains(start, 0) && !utf8.Valid(after) {
		return mode + "It is a binary file of " + text.Bytes(len(to.Content)) + ".\n"
	}
	name := shortPath(h, change.Path)
	// The first three lines of the diff repeat the name.
	if lines := strings.SplitAfterN(string(diff.Diff(name, before, name, after)), "\n", 4); len(lines) == 4 {
		return mode + lines[3]
	}
	return mode + "Its lines stay the same.\n"
}

func countEntries(changes []profile.Change) string {
	rules := len(slices.DeleteFunc(slices.Clone(changes), func(c profile.Change) bool { return !c.IsRule }))
	switch files := text.Count(len(changes)-rules, "file"); rules {
	case 0:
		return files
	case len(changes):
		return text.Count(rules, "rule")
	default:
		return files + " and " + text.Count(rules, "rule")
	}
}

// shortPath writes the home folder as ~, and keeps a name to one line.
func shortPath(h *hub.Hub, path string) string {
	if rest, isInHome := strings.CutPrefix(path, h.Home+string(filepath.Separator)); isInHome && h.Home != "" {
		path = filepath.Join("~", rest)
	}
	return strings.ReplaceAll(path, "\n", `\n`)
}
