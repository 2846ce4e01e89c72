package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"hubsync/archive/internal/source"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// A machine that is read over plain SFTP may still have a hubsync, which is only not where an SSH command finds it.
// This file makes the pull obey what was decided there. It copies the few files that hold those decisions into a
// scratch folder, and opens that as the machine's hubsync would open the originals.

const (
	consentFile = ".git/hubsync/membership.json"
	// maxDecisionBytes is far more than any of those files holds.
	maxDecisionBytes = 16 << 20
)

// obeyDecisions narrows the sessions to what the machine itself would send, or fails if it would send none.
func (m host) obeyDecisions(sessions *source.Sessions) error {
	scratch, err := os.MkdirTemp("", "hubsync-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	theirs, err := m.fetchHub(sessions.FS, scratch)
	var forgotten project.Forgotten
	if err == nil {
		forgotten, err = project.ReadForgotten(theirs.Env)
	}
	if err != nil {
		return hint.With(fmt.Errorf("read what %s keeps out of the archive: %w", m.name, withoutPath(err)),
			"run `hubsync doctor` there, or put its hubsync into ~/.local/bin so that it can answer for itself")
	}
	sessions.Rules.Exclude = slices.Concat(sessions.Rules.Exclude, theirs.Config.Archive.Exclude)
	sessions.Rules.Forgotten = slices.Concat(sessions.Rules.Forgotten, forgotten.IDs())
	if !theirs.Configured {
		return nil
	}
	sessions.Machine.Sessions, sessions.Machine.ExtraSessions = theirs.Machine.Sessions, theirs.Machine.ExtraSessions
	if agreed := theirs.Membership.Consent; agreed != nil {
		if primary, _ := m.hub.Config.Lookup(agreed.Primary.Name); !m.hub.Config.IsPrimary(primary) {
			return hint.With(fmt.Errorf("%s has not agreed to send its sessions to %s", m.name, m.hub.Config.Primary),
				"to agree, run `hubsync join` on %s", m.name)
		}
	}
	if theirs.IsGuest() {
		return guestError(m.name)
	}
	return nil
}

// fetchHub returns the machine's hub as far as its config, its consent and its forgotten sessions go.
func (m host) fetchHub(remote source.FS, scratch string) (*hub.Hub, error) {
	env := hub.Env{Hostname: m.name, DataHome: filepath.Join(scratch, "data"), Now: m.hub.Now}
	root := filepath.Join(scratch, "hub")
	dataDirs := []string{".local/share/hubsync", "Library/Application Support/hubsync", "AppData/Local/hubsync"}
	var roots []string
	if m.machine.Root != "" {
		roots = []string{source.SFTPPath(m.machine.Root)}
		if above := path.Dir(roots[0]); path.Base(above) == "hubsync" {
			dataDirs = []string{above} // a joined machine has its hub in its data folder
		}
	}
	var fetching errgroup.Group
	fetch := func(from, to, name string) {
		fetching.Go(func() error { return fetchFile(remote, path.Join(from, name), filepath.Join(to, name)) })
	}
	for _, dir := range dataDirs {
		if m.machine.Root == "" {
			roots = append(roots, dir+"/hub")
		}
		fetch(dir, env.DataDir(), "own-sessions.json")
		fetching.Go(func() error {
			entries, err := remote.ReadDir(dir + "/forgotten")
			for _, entry := range entries {
				if path.Ext(entry.Name()) == ".json" && isFolderName(entry.Name()) {
					fetch(dir, env.DataDir(), "forgotten/"+entry.Name())
				}
			}
			return unlessMissing(err)
		})
	}
	for _, dir := range roots {
		for _, name := range []string{hub.ConfigFile, hub.LocalConfigFile, consentFile} {
			fetch(dir, root, name)
		}
	}
	if err := cmp.Or(fetching.Wait(), os.MkdirAll(filepath.Join(root, ".git"), 0o700)); err != nil {
		return nil, err
	}
	theirs, err := hub.Locate(root, env)
	if err != nil || !files.Exists(theirs.Path(consentFile)) && !files.Exists(theirs.Path(hub.LocalConfigFile)) {
		return theirs, err // a mere checkout has decided nothing, and its config may be old
	}
	theirs.NoGit, theirs.InHook = true, true
	return theirs, theirs.LoadConfig()
}

func fetchFile(remote source.FS, from, to string) error {
	content, err := source.ReadFile(remote.Open, from, maxDecisionBytes)
	if err != nil {
		return unlessMissing(err)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
