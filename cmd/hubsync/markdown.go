package main

import (
	"fmt"
	"strings"
)

// showMarkdown prints a report without its markup: headings stand out, the phase table lines up and escapes are undone.
func showMarkdown(s screen, markdown string) {
	for line := range strings.SplitSeq(strings.TrimRight(markdown, "\n"), "\n") {
		cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "| "), " |"), " | ")
		switch {
		case strings.HasPrefix(line, "#"):
			s.labelled(toneHeading, withoutMarkup(strings.TrimLeft(line, "# ")), "")
		case strings.HasPrefix(line, "|-"), strings.HasPrefix(line, "| Phase |"):
		case strings.HasPrefix(line, "|") && len(cells) >= 2:
			s.labelled(statusTone(cells[1]), fmt.Sprintf("%-7s", cells[1]), "%-19s  %s", cells[0],
				withoutMarkup(strings.Join(cells[2:], " | ")))
		default:
			s.line("%s", withoutMarkup(line))
		}
	}
}

func withoutMarkup(line string) string {
	var plain strings.Builder
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\' && i+1 < len(line) && strings.IndexByte("\\`*[]<>|&~_#+=-", line[i+1]) >= 0:
			i++
		case strings.HasPrefix(line[i:], "**"):
			i++
			continue
		}
		plain.WriteByte(line[i])
	}
	return plain.String()
}
