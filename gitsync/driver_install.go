package gitsync

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const (
	attributesFile = ".gitattributes"
	driverSection  = "merge.hubsync"
	// Whenever hubsync is missing or declines, git's own merge leaves markers. A
	// driver that merely fails would leave one side, looking like the whole file.
	driverCommand = "command -v hubsync >/dev/null 2>&1 && hubsync merge-driver %O %A %B %P || " +
		"git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
)

// InstallDriver registers the merge driver in .gitattributes and the repository's
// git config. It returns which of the two it changed or, in a dry run, would change.
func InstallDriver(ctx context.Context, h *hub.Hub, dryRun bool) (changed []string, err error) {
	return setDriver(ctx, h, true, dryRun)
}

// RemoveDriver undoes InstallDriver.
func RemoveDriver(ctx context.Context, h *hub.Hub, dryRun bool) (changed []string, err error) {
	return setDriver(ctx, h, false, dryRun)
}

func setDriver(ctx context.Context, h *hub.Hub, wanted, dryRun bool) (changed []string, err error) {
	if err := h.RequireRepository(); err != nil {
		return nil, err
	}
	before, err := os.ReadFile(h.Path(attributesFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if text.IsUTF16(before) {
		return nil, hint.With(errors.New(attributesFile+" is saved as UTF-16, which git cannot read"), "save it as UTF-8")
	}
	if after := withDriverLines(before, wanted); !bytes.Equal(before, after) {
		changed = append(changed, attributesFile)
		if err := writeAttributes(h, after, dryRun); err != nil {
			return changed, err
		}
	}
	repo := repoOf(h)
	current, err := repo.Run(ctx, "config", "--local", "--get", driverSection+".driver")
	if err != nil && !git.Exited(err, 1) {
		return changed, err
	}
	args := []string{"config", "--local", "--replace-all", driverSection + ".driver", driverCommand}
	if !wanted {
		args = []string{"config", "--local", "--remove-section", driverSection}
	}
	if wanted && current == driverCommand || !wanted && current == "" {
		return changed, nil
	}
	changed, err = append(changed, ".git/config"), nil
	if !dryRun {
		_, err = repo.Run(ctx, args...)
	}
	return changed, err
}

func writeAttributes(h *hub.Hub, content []byte, dryRun bool) error {
	switch {
	case dryRun:
		return nil
	case len(content) == 0:
		return os.Remove(h.Path(attributesFile))
	}
	return files.Write(h.Path(attributesFile), content, 0o644)
}

// withDriverLines adds or removes our lines, and keeps every other byte.
func withDriverLines(raw []byte, wanted bool) []byte {
	ours := []string{"# hubsync merges state by record. Without it, git merges these as text."}
	for _, root := range hub.SyncedPaths() {
		if path.Ext(root) == "" {
			root += "/**"
		}
		ours = append(ours, root+" merge=hubsync")
	}
	content, style := text.Decode(raw)
	lines := slices.Collect(strings.Lines(string(content)))
	if !wanted {
		lines = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(ours, strings.TrimSpace(line)) })
		return style.Encode([]byte(strings.Join(lines, "")))
	}
	missing := slices.DeleteFunc(ours, func(our string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == our })
	})
	if len(missing) == 0 {
		return raw
	}
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		lines = append(lines, "\n")
	}
	return style.Encode([]byte(strings.Join(lines, "") + strings.Join(missing, "\n") + "\n"))
}
