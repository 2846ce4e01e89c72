package toolcall

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
)

// These stand in a spelled command for the words that are not repeated.
const (
	AnyValue = "<value>" // may be a secret
	AnyFiles = "<files>" // are others each time
)

const (
	maxSpelledBytes = 100
	maxSpelledNames = 6 // besides flags, so that no sentence fits
)

// switches take no value, so the word after one is an argument.
var switches = setOf(`-- --write --fix --check --all --apply --quiet --silent --detach --frozen --frozen-lockfile
	--locked --dev --workspace --noEmit --recursive -w -d -r -q -l`)

// spell returns the words of the program and its arguments as far as they may be repeated.
func (c written) spell(args []string) string {
	spelled := []string{c.Program}
	if c.Path != "" && !files.IsAbsolute(c.Path) && IsPath(c.Path) {
		spelled[0] = c.Path
	}
	subcommands := strings.Fields(c.Sub)
	for i, word := range args {
		switch {
		case i > 0 && takesSecret(args[i-1]):
			word = AnyValue
		case strings.HasPrefix(word, "-"):
			word = spellFlag(c.Program, word)
		case len(subcommands) > 0 && word == subcommands[0]:
			subcommands = subcommands[1:]
		case i > 0 && strings.HasPrefix(args[i-1], "-") && !switches[args[i-1]]:
			word = AnyValue
		case c.takesTargets() && isTarget(word):
		case c.Purpose() >= Prepare && (path.Ext(word) != "" || strings.ContainsAny(word, "/*$")):
			word = AnyFiles
		default:
			word = AnyValue
		}
		if word != AnyFiles || spelled[len(spelled)-1] != AnyFiles {
			spelled = append(spelled, word)
		}
	}
	return strings.Join(spelled, " ")
}

// spellLauncher returns the words that start a program, of which only those in shown are known to be no values.
func spellLauncher(words []string, shown string) (spelled string) {
	for i, word := range words {
		switch {
		case i == 0:
			word = firstWord(shown)
		case takesSecret(words[i-1]):
			word = AnyValue
		case strings.HasPrefix(word, "-"):
			word = spellFlag("", word)
		case !hasWord(shown, word) && word != ".":
			word = AnyValue
		}
		spelled = join(spelled, word)
		// One of several equal options stands for all.
		if option := words[max(i-1, 0)] + " " + word; strings.HasSuffix(spelled, option+" "+option) {
			spelled = strings.TrimSuffix(spelled, " "+option)
		}
	}
	return spelled
}

func takesSecret(flag string) bool {
	return strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && redact.IsSecretName(flag)
}

func spellFlag(program, word string) string {
	flag := flagOf(program, word)
	switch {
	case word == "--" || flag == word:
		return word
	case flag != "" && word[len(flag)] == '=':
		return flag + "=" + AnyValue
	}
	return flag + AnyValue
}

// takesTargets reports whether the command's arguments are known to be folders, services or targets of the project.
func (c Command) takesTargets() bool {
	tool := c.Program
	if packageManagers[tool] && isUsualProgram(firstWord(c.Sub)) && firstWord(c.Sub) != "test" {
		tool = firstWord(c.Sub)
	}
	return linters[tool] || formatters[tool] || c.Purpose() >= Prepare && !mentions(c.Sub, "login", "init") &&
		text.OneOf(tool, "go", "cargo", "make", "docker", "docker-compose", "podman", "prisma", "playwright", "nvm", "fnm")
}

func isTarget(word string) bool {
	return word == "./..." || word == "." || IsPath(strings.TrimSuffix(word, "/")) && !files.IsAbsolute(word) &&
		path.Ext(word) == "" && word == strings.ToLower(word)
}

// IsSpelled reports whether line is a short command of checked names, flags, AnyValue and AnyFiles.
func IsSpelled(line string) bool {
	names := 0
	for word := range strings.SplitSeq(line, " ") {
		if text.OneOf(word, AnyValue, AnyFiles, "--", "./...") {
			continue
		}
		word = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(word, AnyValue), "="), "/")
		if !IsPath(word) {
			return false
		}
		if word[0] != '-' {
			names++
		}
	}
	return names <= maxSpelledNames && len(line) <= maxSpelledBytes && !isCommanding(line)
}

// noCures are words of variables that only change what is printed, or make a test agree with the code.
var noCures = strings.Fields("debug backtrace log verbose trace color update snapshot snapshots bless")

// IsHarmless reports whether none of the words of a command, flag or variable destroys or switches off anything.
func IsHarmless(words string) bool {
	return !slices.ContainsFunc(strings.Fields(words), func(word string) bool {
		return !harmlessFlags[word] && mentions(word, harmful...)
	})
}

// MayCure reports whether setting a variable can be what makes a command work, without switching anything off.
func MayCure(variable string) bool {
	return isSetting(variable) && IsHarmless(variable) && !mentions(variable, noCures...)
}
