package work

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hubsync/internal/base/git"
)

// Git's modes of an entry.
const (
	modeNone       = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

// status is what `git status` says of a checkout.
type status struct {
	head, branch, upstream string
	changes                []change
}

// change is one path that differs between HEAD, the index and the disk.
type change struct {
	path string
	// stagedMode is "" unless the index differs from HEAD, and modeNone for a staged deletion.
	stagedMode, stagedHash string
	// diskMode is "" where git does not tell it, and modeNone for a deleted file.
	diskMode       string
	dirtySubmodule bool
	differsOnDisk  bool // from the index
}

// readOnly returns a user's repository for commands that must leave it as it is. A file system monitor, Git LFS and
// a partial clone would each write to it. The doorway to git already keeps it from refreshing the index.
func readOnly(dir, scratch string) git.Repo {
	return git.Repo{Dir: dir, Env: []string{
		"GIT_NO_LAZY_FETCH=1", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=core.fsmonitor", "GIT_CONFIG_VALUE_0=",
		"GIT_CONFIG_KEY_1=lfs.storage", "GIT_CONFIG_VALUE_1=" + filepath.Join(scratch, "lfs"),
	}}
}

// readStatus leaves out the paths that are no part of anyone's work.
func readStatus(ctx context.Context, repo git.Repo, rules Rules) (s status, err error) {
	output, err := repo.Do(ctx, git.Request{Args: []string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all",
		"--ignore-submodules=none",
	}})
	for _, line := range git.Fields(output) {
		switch kind, rest, _ := strings.Cut(line, " "); kind {
		case "#":
			s.readHeader(rest)
		case "?":
			s.changes = append(s.changes, change{path: rest})
		case "u":
			s.changes = append(s.changes, change{path: strings.SplitN(rest, " ", 10)[9]})
		case "1":
			// The fields are XY, the submodule's state, the modes in HEAD, the index and on the disk, two hashes and the path.
			f := strings.SplitN(rest, " ", 8)
			c := change{path: f[7], diskMode: f[4], differsOnDisk: f[0][1] != '.'}
			c.dirtySubmodule = f[1] != "N..." && f[1] != "S..."
			if f[0][0] != '.' {
				c.stagedMode, c.stagedHash = f[3], f[6]
			}
			s.changes = append(s.changes, c)
		}
	}
	s.changes = slices.DeleteFunc(s.changes, func(c change) bool { return rules.skips(c.path) })
	return s, err
}

func (s *status) readHeader(header string) {
	switch key, value, _ := strings.Cut(header, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.head = value
	case key == "branch.head" && value != "(detached)":
		s.branch = value
	case key == "branch.upstream":
		s.upstream = value
	}
}

// unpushed reports whether a commit is on no remote, and returns the pushed commits that it builds on.
func unpushed(ctx context.Context, repo git.Repo, commit string) (isUnpushed bool, bases []string, err error) {
	if commit == "" {
		return false, nil, nil
	}
	listed, err := repo.Run(ctx, "rev-list", "--boundary", commit, "--not", "--remotes", "--")
	if listed == "" {
		return false, []string{commit}, err
	}
	for _, line := range strings.Fields(listed) {
		if base, isBase := strings.CutPrefix(line, "-"); isBase {
			bases = append(bases, base)
		}
	}
	return true, bases, err
}

// eachBlob visits the blobs among some objects, which are given as lines of a hash and perhaps a name.
func eachBlob(ctx context.Context, repo git.Repo, objects string, visit func(name string, content []byte) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := repo.Command(ctx, git.Request{
		Args:  []string{"cat-file", "--buffer", "--batch=%(objecttype) %(objectsize) %(rest)"},
		Stdin: strings.NewReader(objects),
	})
	output, err := cmd.StdoutPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	for in := bufio.NewReader(output); ; {
		header, err := in.ReadString('\n')
		if err != nil {
			return cmd.Wait()
		}
		kind, rest, _ := strings.Cut(strings.TrimSuffix(header, "\n"), " ")
		number, name, _ := strings.Cut(rest, " ")
		size, _ := strconv.Atoi(number)
		content := make([]byte, size+1) // a newline follows
		if _, err = io.ReadFull(in, content); number == "missing" {
			err = fmt.Errorf("the repository lacks the object %s", kind)
		} else if err == nil && kind == "blob" {
			err = visit(name, content[:size])
		}
		if err != nil {
			stop()
			_ = cmd.Wait() // it was stopped
			return err
		}
	}
}
