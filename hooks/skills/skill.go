// Package skills puts the text of skills where subagents are sure to get it:
// into their prompts as they start, or into command templates ahead of time.
package skills

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const maxFileBytes = 4 << 20

// Skill is a file that is fit to be given to a model.
type Skill struct {
	File   string // relative to the hub
	Raw    []byte
	Text   string // as UTF-8 with LF
	SHA256 string // of Raw
}

// fileOf returns where the skill with a name from the config lives.
func fileOf(name string) string {
	name = strings.TrimSuffix(files.CleanPath(name), "/SKILL.md")
	if !files.IsAbsolute(name) && !hub.Within(name, hub.SkillsDir) {
		name = hub.SkillsDir + "/" + name
	}
	return name + "/SKILL.md"
}

// Load reads a skill, which must lie in folder even after links are followed. Both paths are relative to the hub.
func Load(h *hub.Hub, folder, file string) (Skill, error) {
	raw, err := readWithin(h, folder, file)
	if err != nil {
		return Skill{}, err
	}
	content, err := decode(raw)
	if err != nil {
		return Skill{}, hint.With(fmt.Errorf("%s %w", file, err), "repair the file, or restore it from git")
	}
	sum := sha256.Sum256(raw)
	return Skill{File: files.CleanPath(file), Raw: raw, Text: content, SHA256: hex.EncodeToString(sum[:])}, nil
}

func readWithin(h *hub.Hub, folder, file string) ([]byte, error) {
	outside := hint.With(fmt.Errorf("%s is outside %s", file, folderName(folder)),
		"keep the file in that folder, and name it there")
	clean := files.CleanPath(file)
	if !fs.ValidPath(clean) || folder != "." && !hub.Within(clean, folder) {
		return nil, outside
	}
	root, _ := filepath.EvalSymlinks(h.Path(folder))
	target, err := filepath.EvalSymlinks(h.Path(clean))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, hint.With(fmt.Errorf("%s is missing", file), "restore the file, or correct its name")
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	var raw []byte
	switch {
	case err != nil:
	case !hub.Within(filepath.ToSlash(target), filepath.ToSlash(root)):
		return nil, outside
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		err = fmt.Errorf("it is %w", files.TooLarge{Limit: maxFileBytes})
	default:
		raw, err = os.ReadFile(target)
	}
	if err != nil {
		return nil, hint.With(fmt.Errorf("%s cannot be read: %w", file, err), "repair the file, or restore it from git")
	}
	return raw, nil
}

func folderName(folder string) string {
	if folder == "." {
		return "the hub"
	}
	return folder
}

// decode returns a file's text, or an error that completes a sentence about the file.
func decode(raw []byte) (string, error) {
	content := string(text.Clean(raw))
	body, whole := afterFrontmatter(content)
	brokenUTF16 := text.IsUTF16(raw) && strings.ContainsRune(content, utf8.RuneError)
	switch {
	case !utf8.ValidString(content) || strings.Contains(content, "\x00") || brokenUTF16:
		return "", errors.New("is corrupt: it is not UTF-8 or UTF-16 text")
	case hasUnquotedConflict(content):
		return "", errors.New("is corrupt: it holds git conflict markers")
	case !whole:
		return "", errors.New("is corrupt: its frontmatter never ends")
	case strings.TrimSpace(body) == "":
		return "", errors.New("is empty")
	}
	return content, nil
}

// afterFrontmatter takes a file that opens with a horizontal rule and prose for one without frontmatter.
func afterFrontmatter(content string) (body string, whole bool) {
	firstLine, _, _ := strings.Cut(strings.TrimPrefix(content, "---\n"), "\n")
	if key, _, isPair := strings.Cut(firstLine, ":"); !isPair || strings.Contains(key, " ") {
		return content, true
	}
	parts, err := text.SplitFrontMatter(content)
	return parts.Body, err == nil
}

// hasUnquotedConflict overlooks a conflict that a code block quotes, as a skill about git may.
func hasUnquotedConflict(content string) bool {
	var quoted, opened bool
	for line := range strings.Lines(content) {
		switch {
		case opened && strings.HasPrefix(line, ">>>>>>>"):
			return true
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			quoted = !quoted
		case !quoted && strings.HasPrefix(line, "<<<<<<<"):
			opened = true
		}
	}
	return false
}
