package work

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hubsync/internal/base/git"
)

// This file keeps line ends as they were. Where git converts them, a file that it calls unchanged may have either
// kind on the disk. Its size tells which, and is much quicker to find out than its content.

// lineEndings returns core.autocrlf and core.eol, with "" for their defaults.
func lineEndings(ctx context.Context, repo git.Repo) (autoCRLF, eol string, err error) {
	config, err := repo.Config(ctx)
	if autoCRLF = strings.ToLower(config.Get("core.autocrlf")); !config.IsOn("core.autocrlf") {
		autoCRLF = ""
	} else if autoCRLF != "input" {
		autoCRLF = "true"
	}
	if eol = strings.ToLower(config.Get("core.eol")); eol != "lf" && eol != "crlf" {
		eol = ""
	}
	return autoCRLF, eol, err
}

// listSizes returns a line `SIZE "PATH"` for each unchanged file, or nothing if git converts none.
func (c *capture) listSizes(ctx context.Context) (string, error) {
	output, err := c.repo.Do(ctx, git.Request{Args: []string{"ls-files", "-z"}})
	names := git.Fields(output)
	isAttributes := func(name string) bool { return path.Base(name) == ".gitattributes" }
	if err != nil || c.AutoCRLF == "" && !slices.ContainsFunc(names, isAttributes) {
		return "", err
	}
	changed := map[string]bool{}
	for _, name := range c.changedPaths {
		changed[name] = true
	}
	c.addMixed(changed)
	var sizes strings.Builder
	for _, name := range names {
		if changed[name] || c.rules.skips(name) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(c.Root, name)); err == nil && info.Mode().IsRegular() {
			fmt.Fprintf(&sizes, "%d %q\n", info.Size(), name)
		}
	}
	return sizes.String(), nil
}

// addMixed adds the files that were committed lately with both kinds of line end, as an agent's edit of a CRLF file
// leaves them. No size can tell those. Without a pushed base every file is in the commits, and too many to read.
func (c *capture) addMixed(changed map[string]bool) {
	if len(c.Bases) == 0 {
		return
	}
	for _, name := range c.committed {
		f, err := c.read(change{path: name}, maxMixedBytes)
		crlf := bytes.Count(f.content, []byte("\r\n"))
		isMixed := crlf > 0 && crlf < bytes.Count(f.content, []byte("\n")) && !bytes.Contains(f.content, []byte{0})
		if err == nil && isMixed && !changed[name] {
			c.onDisk = append(c.onDisk, f)
		}
	}
}

// maxMixedBytes is far more than a source file has.
const maxMixedBytes = 1 << 20

// matchSizes gives each file the line ends with which it has its listed size, and returns those for which none fit.
func matchSizes(tree *os.Root, sizes string) (different []string, err error) {
	for line := range strings.Lines(sizes) {
		number, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		size, noSize := strconv.Atoi(number)
		name, noName := strconv.Unquote(quoted)
		if noSize != nil || noName != nil {
			continue // the commit's subject
		}
		if info, err := tree.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() == int64(size) {
			continue
		}
		content, err := tree.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")); len(content) != size {
			content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
		}
		if len(content) != size {
			different = append(different, name)
		} else if err := tree.WriteFile(name, content, 0); err != nil {
			return nil, err
		}
	}
	return different, nil
}

// adoptLineEndings gives a new worktree the settings of the work's checkout if its own differ, or else git would take
// every converted file for changed. A conditional include does that for one worktree. extensions.worktreeConfig
// would too, but some tools refuse a repository that has it.
func (w Work) adoptLineEndings(ctx context.Context, tree git.Repo) error {
	autoCRLF, eol, err := lineEndings(ctx, tree)
	if err != nil || autoCRLF == w.AutoCRLF && eol == w.EOL {
		return err
	}
	gitDir, err := tree.Run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("[core]\n\tautocrlf = %s\n\teol = %s\n", cmp.Or(w.AutoCRLF, "false"), cmp.Or(w.EOL, "native"))
	// The file goes with the worktree, and git passes over an include that is missing.
	if err := os.WriteFile(filepath.Join(gitDir, "line-endings"), []byte(settings), 0o644); err != nil {
		return err
	}
	own := "worktrees/" + path.Base(gitDir)
	_, err = tree.Run(ctx, "config", "--local", "includeIf.gitdir:**/"+own+".path", own+"/line-endings")
	return err
}
