package profile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/hooks/internal/settings"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
)

// This file presents each permission rule as a file of its own, LIST/DIGEST. So rules never conflict, and one that
// waits or holds a secret keeps no other back.

const rulesSuffix = "-permissions"

func (a allowList) rulesFolder() followed.Folder {
	file := settings.Project
	file.Name = filepath.Join(a.dir, a.Settings)
	folder := a.folder()
	return followed.Folder{
		Dir: file.Name, HubDir: folder.HubDir + rulesSuffix, KeptAs: folder.KeptAs + rulesSuffix, Marker: folder.Marker,
		Store: ruleStore{file}, Accept: reviewRule,
		Includes: func(name string) bool { return slices.Contains(settings.RuleLists(), path.Dir(name)) },
		// Two versions of one name exist only after an edit by hand in the hub.
		Merge: func(_ context.Context, _, _, _, theirs string) (string, bool, error) { return theirs, true, nil },
	}
}

func isRule(change followed.Change) bool {
	return strings.HasSuffix(strings.TrimPrefix(change.HubDir, hub.ProfileDir), rulesSuffix)
}

func ruleOf(name string, file followed.File) settings.Rule {
	return settings.Rule{List: path.Dir(name), Text: strings.TrimSuffix(file.Content, "\n")}
}

// reviewRule lets through at once whatever makes the agent ask or refuse more often.
func reviewRule(name string, here, incoming followed.File) error {
	switch rule := ruleOf(name, incoming); {
	case incoming.Exists && (rule.Text == "" || !utf8.ValidString(rule.Text)):
		return hint.With(errors.New("the hub's file "+name+" holds no rule"), "remove that file from %s", hub.ProfileDir)
	case rule.List == "allow" && incoming.Exists:
		return followed.Waits("it grants a permission")
	case rule.List != "allow" && here.Exists:
		return followed.Waits("removing it lifts a restriction")
	}
	return nil
}

// ruleStore is the rules in a settings file.
type ruleStore struct{ file settings.File }

func (s ruleStore) Read() (found map[string]followed.File, exists bool, err error) {
	found = map[string]followed.File{}
	content, err := files.ReadPath(s.file.Name, s.file.Limit)
	if errors.Is(err, fs.ErrNotExist) {
		return found, false, nil
	} else if err != nil {
		return nil, false, err
	}
	rules, err := s.file.Rules(content)
	for _, rule := range rules {
		sum := sha256.Sum256([]byte(rule.Text))
		found[fmt.Sprintf("%s/%x", rule.List, sum[:8])] = followed.File{Exists: true, Content: rule.Text + "\n"}
	}
	// A program that is in the middle of saving the file has left it empty, and has removed nothing.
	return found, len(content) > 0, err
}

func (s ruleStore) Write(changes []followed.Change) error {
	var remove, add []settings.Rule
	for _, change := range changes {
		if change.From.Exists {
			remove = append(remove, ruleOf(change.Name, change.From))
		}
		if change.To.Exists {
			add = append(add, ruleOf(change.Name, change.To))
		}
	}
	slices.SortFunc(add, func(a, b settings.Rule) int { return strings.Compare(a.List+a.Text, b.List+b.Text) })
	return files.Update(s.file.Name, s.file.Limit, 0o600, func(before []byte) ([]byte, error) {
		return s.file.EditRules(before, remove, add)
	})
}

func (ruleStore) Describe(name string, file followed.File) string {
	rule := ruleOf(name, file)
	return rule.List + " rule " + rule.Text
}
