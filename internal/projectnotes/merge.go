package projectnotes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// merge brings one folder of this machine and the hub's notes on its project together.
type merge struct {
	*plan
	dir           string
	read          notes // the folder as it was found
	local, shared notes // the two sides as they become
	before, after folder
}

func (m *merge) run(leftOut map[string]error) {
	m.after = folder{Project: m.before.Project, Agreed: maps.Clone(m.before.Agreed), Index: m.before.Index}
	names := slices.DeleteFunc(namesIn(m.local, m.shared), func(name string) bool { return name == indexName })
	// The index comes last, since keeping two versions of a note adds a line to it.
	for _, name := range append(names, indexName) {
		if leftOut[name] == nil {
			m.mergeNote(name)
		}
	}
	maps.DeleteFunc(m.after.Agreed, func(name string, _ agreement) bool {
		return m.local.digest(name) == "" && m.shared.digest(name) == "" && leftOut[name] == nil
	})
}

func (m *merge) mergeNote(name string) {
	agreed := m.before.Agreed[name]
	local, shared := m.local.digest(name), m.shared.digest(name)
	changedHere, changedThere := local != agreed.Local, shared != agreed.Shared
	switch {
	case !changedHere && !changedThere:
		return
	case local == shared:
	// An edit outranks a removal on the other side.
	case !changedHere, changedThere && local == "":
		m.take(name)
	case m.way == receiveOnly:
		return
	case !changedThere, shared == "":
		m.give(name)
	case digestOf(m.public(name, m.local[name])) == shared:
	case name == indexName:
		m.shared[name] = mergeLines(m.before.Index, m.public(name, m.local[name]), m.shared[name])
		m.take(name)
	default:
		m.keepAside(name)
		m.take(name)
	}
	m.agree(name)
}

func (m *merge) agree(name string) {
	if m.after.Agreed == nil {
		m.after.Agreed = map[string]agreement{}
	}
	m.after.Agreed[name] = agreement{Local: m.local.digest(name), Shared: m.shared.digest(name)}
	if name == indexName {
		m.after.Index = m.shared[name]
	}
}

func (m *merge) give(name string) {
	if content, kept := m.local[name]; kept {
		m.shared[name] = m.public(name, content)
	} else {
		delete(m.shared, name)
	}
}

// take gives this machine the hub's version. A line that is this machine's own, but redacted, stays as it was written.
func (m *merge) take(name string) {
	content, kept := m.shared[name]
	if !kept {
		delete(m.local, name)
		return
	}
	originals := map[string]string{}
	if own, found := m.local[name]; found {
		// Line by line, they no longer match after a secret that spanned several.
		written, public := strings.Split(own, "\n"), strings.Split(m.public(name, own), "\n")
		for i := 0; i < len(public) && len(public) == len(written); i++ {
			originals[public[i]] = written[i]
		}
	}
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		if original, found := originals[line]; found {
			lines[i] = original
		}
	}
	m.local[name] = strings.Join(lines, "\n")
}

// keepAside saves this machine's version of a note under a name of its own, and points the index to it.
func (m *merge) keepAside(name string) {
	stem := strings.TrimSuffix(name, ".md") + "-" + m.hub.Machine.Name
	own := digestOf(m.public(name, m.local[name]))
	aside := stem + ".md"
	// A run that was cut short may have published it already.
	for n := 2; m.shared.digest(aside) != own && m.shared.digest(aside)+m.local.digest(aside) != ""; n++ {
		aside = fmt.Sprintf("%s-%d.md", stem, n)
	}
	m.local[aside] = m.local[name]
	m.give(aside)
	m.agree(aside)

	link, newLink := "("+name+")", "("+aside+")"
	if strings.Contains(m.local[indexName], newLink) {
		return
	}
	entry := "- [" + stem + "]" + newLink
	var lines []string
	for _, line := range linesOf(m.local[indexName]) {
		if strings.Contains(line, link) {
			entry = strings.ReplaceAll(line, link, newLink)
			// Where the hub's index has another line for the name, this one described the version that moves.
			if strings.Contains(m.shared[indexName], link) && !slices.Contains(linesOf(m.shared[indexName]), line) {
				continue
			}
		}
		lines = append(lines, line)
	}
	m.local[indexName] = strings.Join(append(lines, entry), "\n") + "\n"
}

// mergeLines returns theirs, less the lines of base that ours has dropped, and then the lines that ours has added.
func mergeLines(base, ours, theirs string) string {
	inBase, inOurs, inTheirs := setOf(base), setOf(ours), setOf(theirs)
	merged := slices.DeleteFunc(linesOf(theirs), func(line string) bool { return inBase[line] && !inOurs[line] })
	for _, line := range linesOf(ours) {
		if !inBase[line] && !inTheirs[line] {
			merged = append(merged, line)
		}
	}
	return strings.Join(merged, "\n") + "\n"
}

func linesOf(content string) (lines []string) {
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func setOf(content string) map[string]bool {
	set := map[string]bool{}
	for _, line := range linesOf(content) {
		set[line] = true
	}
	return set
}
