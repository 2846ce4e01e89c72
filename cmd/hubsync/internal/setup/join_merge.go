package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/lesson"
)

// A merge adds what this machine's former hub holds to another hub, in a new clone. It only reads the former hub,
// and adds nothing that the other has already, so one that was interrupted is simply run again.

// formerSetting names the former hub's clone in the git config of the new one, until the merge has finished.
const formerSetting = "hubsync.former"

// UnfinishedMerge returns the clone that an interrupted `join` has yet to add to this hub, or "".
func UnfinishedMerge(ctx context.Context, h *hub.Hub) string {
	if root := settingsOf(ctx, h).Get(formerSetting); files.Exists(root) {
		return root
	}
	return ""
}

// findFormer settles which hub, if any, is added to the fetched one.
func (j *joiner) findFormer(ctx context.Context, fetched *hub.Hub) (err error) {
	if j.clone != nil && (j.current == nil || j.clone == j.current) {
		if root := UnfinishedMerge(ctx, j.clone); root != "" {
			j.former, err = hub.Open(root, j.env)
		}
		return err
	}
	if j.former = j.current; j.former == nil {
		return nil
	}
	ours, theirs := tipOf(ctx, j.former), tipOf(ctx, fetched)
	_, unrelated := git.Repo{Dir: fetched.Root}.Run(ctx, "merge-base", ours, theirs)
	j.rejoins = unrelated == nil
	isNewHub := configAt(ctx, fetched, theirs).Primary == ""
	// The former hub may hold what other machines published, and they never agreed to the other hub's readers.
	mayLeave := j.rejoins || len(j.former.Requested.Fleet()) <= 1 || isNewHub && !j.former.IsGuest() ||
		project.SameRemote(addressOf(ctx, j.former), j.from.address) || lists(ctx, fetched, j.former.Config.Primary)
	if !mayLeave {
		return anotherHub(j.former.Root)
	}
	return nil
}

// keepsName reports whether this machine joins under its former name. If another machine has that name in the
// target, it joins under its host name, which the user can set with HUBSYNC_MACHINE.
func (j *joiner) keepsName(target hub.Config) bool {
	_, taken := target.Lookup(j.former.Machine.Name)
	return j.rejoins || !taken
}

// beginMerge notes the merge in the clone, and makes the former hub's exclusions and patterns hold there too.
// They go into the local config, because they may spell out what they hide.
func (j *joiner) beginMerge(ctx context.Context) error {
	h, err := hub.Open(j.Root, j.env)
	if err != nil {
		return err
	}
	for _, rule := range []struct {
		section, key string
		had, has     []string
	}{
		{"redact", "patterns", j.former.Config.Redact.Patterns, h.Config.Redact.Patterns},
		{"archive", "exclude", j.former.Config.Archive.Exclude, h.Config.Archive.Exclude},
	} {
		if all := union(rule.has, rule.had); len(all) > len(rule.has) {
			err = errors.Join(err, setLocal(j.Root, all, rule.section, rule.key))
		}
	}
	return cmp.Or(err, configure(ctx, git.Repo{Dir: j.Root}, git.Config{formerSetting: {j.former.Root}}))
}

func union(a, b []string) []string {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(s string) bool { return slices.Contains(a, s) }))
}

// takeFormerConfig begins a new hub with the former one's whole config.
func (j *joiner) takeFormerConfig(ctx context.Context, d *configDraft) {
	content, found, err := git.Repo{Dir: j.former.Root}.FileAt(ctx, tipOf(ctx, j.former), hub.ConfigFile)
	if !found || err != nil {
		d.create(d.hub.Machine.Name, "origin", j.from.branch)
		return
	}
	d.become("begin the hub with the config that this machine had", content)
}

// addFormerSettings carries this machine's entry and its projects into the draft.
func (j *joiner) addFormerSettings(d *configDraft) {
	was, m := j.former.Machine, d.self()
	if m.SSH == "" {
		d.setAddress(was.SSH)
	}
	if m.Sessions == nil && was.Sessions != nil {
		d.set("archive the same folders of "+m.Name, was.Sessions, "machines", m.Name, "sessions")
	}
	if m.ExtraSessions == nil && was.ExtraSessions != nil {
		d.set("archive more folders of "+m.Name, was.ExtraSessions, "machines", m.Name, "extra_sessions")
	}
	if len(was.Contributes) < len(m.Contributes) {
		d.set("have "+m.Name+" publish the same folders", was.Contributes, "machines", m.Name, "contributes")
	}
	for _, formerName := range slices.Sorted(maps.Keys(j.former.Config.Projects)) {
		had := j.former.Config.Projects[formerName]
		if had.Remote == "" && len(had.Paths) == 0 {
			continue // it is another machine's folder
		}
		name := nameIn(d.hub.Requested, m, had)
		if name == "" {
			name = d.freeProjectName(codeFolder{root: formerName})
			d.listProject(name, had.Remote, had.Paths, had.Memory)
		}
		listed := d.hub.Requested.Projects[name]
		has := slices.Concat(listed.FoldersOn(m), listed.Paths)
		if added := union(has, had.Paths)[len(has):]; len(added) > 0 {
			d.set("add "+m.Name+"'s folder to the project "+name, append(listed.FoldersOn(m), added...),
				"projects", name, "folders", m.Name)
		}
	}
}

// nameIn returns the name under which a config lists a project of machine m, or "".
func nameIn(config hub.Config, m hub.Machine, p hub.Project) string {
	for _, name := range slices.Sorted(maps.Keys(config.Projects)) {
		listed := config.Projects[name]
		sameFolder := p.Remote == "" && listed.Remote == "" && slices.ContainsFunc(p.Paths, func(glob string) bool {
			return slices.Contains(listed.FoldersOn(m), glob) || slices.Contains(listed.Paths, glob)
		})
		if sameFolder || project.SameRemote(listed.Remote, p.Remote) {
			return name
		}
	}
	return ""
}

// contents is what a hub gains from the former one.
type contents struct {
	state.Changes
	notices []hint.Notice
}

// formerContents returns what the tip lacks of the former hub. h has the config that the new hub is about to get.
// A guest brings only the records of projects that both hubs list.
func (j *joiner) formerContents(ctx context.Context, h *hub.Hub, tip state.Snapshot) (contents, error) {
	self, _ := h.Requested.Lookup(h.Hostname)
	m := merger{
		tip: tip, former: j.former.Config, names: map[string]string{}, files: map[string][]byte{},
		onlyRecords: self.Guest || hasUnlistedProject(ctx, j.former), isPublic: j.countsAsPublic(),
	}
	if !self.Guest {
		m.names[""], m.names[project.HubName] = "", project.HubName
	}
	for name, had := range j.former.Config.Projects {
		if now := nameIn(h.Requested, self, had); now != "" {
			m.names[name] = now
		}
	}
	added := contents{Changes: state.Changes{Subject: "chore: add what " + self.Name + " had in its former hub"}}
	if !self.Guest {
		var err error
		if m.newIDs, err = added.addItems(ctx, h, j.former, tip); err != nil {
			return contents{}, err
		}
	}
	if err := m.addHub(ctx, j.former); err != nil {
		return contents{}, hint.With(fmt.Errorf("read the hub at %s: %w", j.former.Root, err),
			"mend that, then run the same `hubsync join` again")
	}
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		added.Files = append(added.Files, state.Change{Path: name, Content: m.files[name]})
	}
	if len(m.differing) > 0 {
		added.notices = append(added.notices, hint.Notice{
			Message: "both hubs have " + text.List(m.differing, 5) + ", and this machine's version was not added",
			Next:    "copy what you need from " + j.former.Root,
		})
	}
	return added, nil
}

func (c *contents) addItems(ctx context.Context, h, former *hub.Hub, tip fs.FS) (workqueue.NewIDs, error) {
	state := fleet.OpenNewest(ctx, former)
	items, unreadable, err := state.Items()
	if err != nil {
		return nil, err
	}
	imported, err := workqueue.Import(h, tip, items)
	c.Files, c.Depends, c.notices = imported.Files, imported.Depends, unreadable
	for _, item := range imported.Renumbered {
		c.notices = append(c.notices, hint.Notice{Message: item.String()})
	}
	return imported.NewIDs, err
}

// merger collects the records and other files that a tip lacks.
type merger struct {
	tip         fs.FS
	former      hub.Config
	names       map[string]string // the projects whose records go along, with their new names
	newIDs      workqueue.NewIDs
	onlyRecords bool // reports and the like may name a project that is to stay private
	files       map[string][]byte
	isPublic    bool
	differing   []string
}

func (m *merger) addHub(ctx context.Context, former *hub.Hub) error {
	syncer, err := gitsync.Open(ctx, former)
	if err != nil {
		return err
	}
	defer syncer.Close()
	published, err := syncer.Newest()
	if err != nil {
		return err
	}
	for _, folder := range []string{hub.StateDir, hub.MemoryDir, hub.SkillsDir} {
		if err := m.addFolder(published, folder); err != nil {
			return err
		}
	}
	// Earlier releases also wrote records straight into the clone's files.
	for _, folder := range hub.ContributedPaths() {
		if err := m.addFolder(former.WorkingTree(), folder); err != nil {
			return err
		}
	}
	waiting, _, err := records.ReadOutbox(former) // a record that cannot be read stays there
	lines := map[string][]byte{}
	for _, record := range waiting {
		lines[record.Path] = append(append(lines[record.Path], record.Line...), '\n')
	}
	for name, content := range lines {
		err = errors.Join(err, m.addFile(name, content))
	}
	return err
}

func (m *merger) addFolder(files fs.FS, folder string) error {
	return fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		// Notes and the profile come from their originals on this machine, when the new clone first syncs.
		case errors.Is(err, fs.ErrNotExist), name == hub.MemoryDir+"/projects", name == hub.ProfileDir:
			return fs.SkipDir
		// These are the user's own words. Each machine publishes its own again, where that is allowed.
		case name == lesson.SharedDecisions && m.isPublic:
			return err
		case err != nil || !entry.Type().IsRegular():
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return m.addFile(name, content)
	})
}

func (m *merger) addFile(name string, content []byte) (err error) {
	if hub.Within(name, hub.StateDir) && path.Ext(name) != ".gz" {
		content = m.newIDs.In(content)
	}
	have, isThere := m.files[name]
	if !isThere {
		have, err = fs.ReadFile(m.tip, name)
		if isThere = err == nil; !isThere && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	switch {
	case path.Ext(name) == ".jsonl":
		if missing := m.missingRecords(have, content); len(missing) > 0 {
			if len(have) > 0 && !bytes.HasSuffix(have, []byte("\n")) {
				missing = append([]byte("\n"), missing...)
			}
			m.files[name] = slices.Concat(have, missing)
		}
	case m.onlyRecords:
	case !isThere:
		m.files[name] = content
	// The nightly writes the state and the list of lessons anew, from the records and the archive of both hubs.
	case !bytes.Equal(have, content) && !hub.Within(name, hub.StateDir, hub.MemoryDir+"/learned.md"):
		m.differing = append(m.differing, name)
	}
	return nil
}

// missingRecords returns the lines of content that may go along and that have lacks, under their projects' new names.
// A record is known by its id, and one without an id by its text, as often as it occurs.
func (m *merger) missingRecords(have, content []byte) (missing []byte) {
	key := func(line []byte) string { return cmp.Or(gjson.GetBytes(line, "id").Str, string(bytes.TrimSpace(line))) }
	known := map[string]int{}
	for line := range bytes.Lines(text.Clean(have)) {
		known[key(line)]++
	}
	for line := range bytes.Lines(text.Clean(content)) {
		line = bytes.TrimSpace(line)
		was := gjson.GetBytes(line, "project").Str
		now, goes := m.names[was]
		// A record without a time that can be read counts as the project's own.
		made, _ := records.ParseTime(cmp.Or(gjson.GetBytes(line, "timestamp").Str, gjson.GetBytes(line, "ts").Str))
		if !goes || len(line) == 0 || m.former.Projects[was].WasAnotherAt(made) {
			continue
		}
		if now != was {
			line, _ = sjson.SetBytes(line, "project", now) // it fails only for a path that is not a plain key
		}
		if known[key(line)] > 0 {
			known[key(line)]--
			continue
		}
		missing = append(append(missing, line...), '\n')
	}
	return missing
}

// finishMerge runs once sessions are recorded for the new hub. It adds what reached the former one meanwhile,
// and brings the archive along.
func (j *joiner) finishMerge(ctx context.Context, h *hub.Hub) error {
	if j.former == nil {
		return nil
	}
	if _, err := schedule.Remove(ctx, j.former); err != nil {
		return err
	}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	err = syncer.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		added, err := j.formerContents(ctx, h, tip)
		return added.Changes, err
	})
	if err != nil {
		return adviceForJoin(err)
	}
	if err := j.carryProfile(ctx, h, syncer); err != nil {
		return err
	}
	if _, err := syncer.UpdateCheckout(ctx); err != nil {
		return err
	}
	if _, err := archive.Merge(ctx, h, j.former.ArchivePath(), j.former.Machine.Name); err != nil {
		return err
	}
	_, err = git.Repo{Dir: h.Root}.Run(ctx, "config", "--unset", formerSetting)
	return err
}
