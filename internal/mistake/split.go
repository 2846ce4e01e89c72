package mistake

import (
	"strings"

	"hubsync/internal/shellwords"
)

func split(line string, powerShell bool) []shellwords.Command {
	if !powerShell {
		if commands, parsed := shellwords.Split(line); parsed {
			return commands
		}
	}
	return splitLoosely(line)
}

// splitLoosely reads PowerShell and cmd, for which there is no parser. It stops where
// a here-string begins, so that no line of a file's content is taken for a command.
func splitLoosely(line string) (commands []shellwords.Command) {
	line = line[:min(len(line), shellwords.MaxLineBytes)]
	for _, opening := range []string{"<<", "@'", `@"`} {
		line, _, _ = strings.Cut(line, opening)
	}
	var words []string
	var word strings.Builder
	var quote, last rune
	for _, r := range line + "\n" {
		endsCommand := strings.ContainsRune(";|\n{}()", r) || r == '&' && last != '>'
		last = r
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote = r
		case endsCommand || r == ' ' || r == '\t' || r == '\r':
			if word.Len() > 0 && !strings.Contains(word.String(), ">") {
				words = append(words, word.String())
			}
			word.Reset()
			if endsCommand && len(words) > 0 {
				commands = append(commands, withSetting(words))
				words = nil
			}
		default:
			word.WriteRune(r)
		}
	}
	return commands
}

// withSetting turns PowerShell's `$env:NAME = value` into a setting.
func withSetting(words []string) shellwords.Command {
	setting, found := strings.CutPrefix(words[0], "$env:")
	if !found {
		return shellwords.Command{Words: words}
	}
	name, _, _ := strings.Cut(setting, "=")
	return shellwords.Command{Settings: []string{name}}
}
