package lesson

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
)

// This file finds the file, skill or agent type that stood in for a missing one.

// otherName returns the file or skill of a like name that a call used instead of the missing one.
func (f *failure) otherName(call toolcall.Call) Fix {
	m := f.Seen.Mistake
	isNamed := m.Kind == toolcall.NoSkill && call.Op == toolcall.Skill ||
		m.Kind == toolcall.NoAgent && call.Op == toolcall.Subagent
	if isNamed && call.Skill != m.Name && isAkin(call.Skill, m.Name) {
		return Fix{Instead, call.Skill}
	}
	if m.Kind != toolcall.NoFile {
		return Fix{}
	}
	var used []string
	if call.Op != toolcall.Edit {
		used = append(used, call.File)
	}
	for _, c := range call.Commands {
		if c.Cover == toolcall.Hidden {
			continue
		}
		used = append(used, c.File, c.Dir)
		if c.Path != "" && c.Dir != "" {
			used = append(used, files.Place{Cwd: c.Dir}.Relative(c.Path))
		}
	}
	for _, file := range used {
		if file != "" && file != m.Name && !holdsSecrets(file) && files.IsAbsolute(file) == files.IsAbsolute(m.Name) &&
			(path.Base(file) == f.Hint || standsIn(m.Name, file)) {
			return Fix{Instead, file}
		}
	}
	return Fix{}
}

func holdsSecrets(file string) bool {
	return redact.IsSecretName(path.Base(file)) || strings.HasPrefix(path.Base(file), ".env") ||
		strings.Contains(file, "/.ssh/") || strings.Contains(file, "/.aws/")
}

// families are the extensions that one kind of file can have.
var families = []string{
	" .yml .yaml .json .jsonc .json5 .toml ", " .js .jsx .ts .tsx .mjs .cjs .mts .cts .json ", " .md .mdx .rst .txt ",
}

// everywhere are the names of which a project has one in each of many folders.
var everywhere = strings.Fields("index main mod lib readme skill package __init__ types utils config page route claude")

// standsIn reports whether a file is the one that was meant by a path that does not exist.
func standsIn(wanted, file string) bool {
	split := func(file string) (dir, stem, ext string) {
		return path.Dir(file), stemOf(file), path.Ext(file)
	}
	wantedDir, wantedStem, wantedExt := split(wanted)
	dir, stem, ext := split(file)
	isKin := ext == wantedExt || slices.ContainsFunc(families, func(family string) bool {
		return strings.Contains(family, " "+ext+" ") && strings.Contains(family, " "+wantedExt+" ")
	})
	switch {
	case !isKin:
		return false
	case dir == strings.TrimSuffix(wanted, wantedExt):
		return text.OneOf(stem, "index", "mod", "__init__")
	case dir != wantedDir:
		return stem == wantedStem && (!slices.Contains(everywhere, stem) || path.Base(dir) == path.Base(wantedDir))
	case strings.Contains(stem, "test") != strings.Contains(wantedStem, "test") || digits(stem) != digits(wantedStem):
		return false
	}
	shared := 0
	for shared < min(len(stem), len(wantedStem)) && stem[shared] == wantedStem[shared] {
		shared++
	}
	// Files that are numbered are known by their numbers.
	return stem == wantedStem || shared >= 4 && (digits(stem[:shared]) != "" || 2*shared > max(len(stem), len(wantedStem)))
}

func stemOf(file string) string {
	return strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

func digits(name string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, name)
}
