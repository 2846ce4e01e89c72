package followed

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"sync"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

type direction int

const (
	receiveOnly direction = iota
	bothWays
	onlyLook // as bothWays, for a plan that is made without the lock and is never applied
)

// plan is how this machine's folders and the hub's are to change. Nothing is written while it is made.
type plan struct {
	hub     *hub.Hub
	way     direction
	folders []*folderPlan
	// hubWas and hubBecomes are by the hub's folder, which two clones of a project on one machine share.
	hubWas     map[string]listing
	hubBecomes map[string]map[string]File
	report     Report
	// redactor is made on first use, since most runs have nothing to publish.
	redactor func() *redact.Redactor
}

// folderPlan is the part of a plan for one folder of this machine.
type folderPlan struct {
	Folder
	*plan
	found         listing
	bases         map[string]File
	wasLost       bool            // here or in the hub, so the stored bases do not count
	droppedBases  bool            // some of the stored bases do not count
	here, there   map[string]File // the two sides as they become
	agreed        []string        // names that are then the same on both
	replacedInHub map[string]File // the hub's versions that this machine replaces or removes
}

func newPlan(ctx context.Context, h *hub.Hub, published fs.FS, choose Choose, way direction) (*plan, error) {
	h, err := withNewestConfig(h, published)
	if err != nil {
		return nil, err
	}
	p := &plan{hub: h, way: way, hubWas: map[string]listing{}, hubBecomes: map[string]map[string]File{}}
	p.redactor = sync.OnceValue(func() *redact.Redactor {
		redactor, _ := redact.New(h.Config.Redact.Patterns) // they were checked when the config was loaded
		return redactor
	})
	folders, err := choose(h)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		if err := p.add(ctx, folder, published); err != nil {
			p.hold(folder.Dir, err, "remove the cause, then run `hubsync push`")
		}
	}
	return p, ctx.Err()
}

// hold notes why a file stays behind. The next step is for an error that has none.
func (p *plan) hold(file string, why error, next string) {
	p.report.Held = append(p.report.Held, state.Held{Path: file, Reason: why.Error(), Next: cmp.Or(hint.Next(why), next)})
}

// add plans one folder. After an error the plan has nothing of it.
func (p *plan) add(ctx context.Context, folder Folder, published fs.FS) error {
	if _, isRead := p.hubWas[folder.HubDir]; !isRead {
		inHub, err := folder.list(published, folder.HubDir, nil)
		if err != nil {
			return fmt.Errorf("%s in the hub: %w", folder.HubDir, err)
		}
		p.hubWas[folder.HubDir], p.hubBecomes[folder.HubDir] = inHub, inHub.files
	}
	f, err := p.open(folder)
	if err != nil {
		return err
	}
	if err := f.reconcile(ctx); err != nil {
		return err
	}
	if f.Check != nil && (!maps.Equal(f.here, f.found.files) || !maps.Equal(f.there, p.hubBecomes[f.HubDir])) {
		if err := f.Check(); err != nil {
			return err
		}
	}
	p.folders, p.hubBecomes[f.HubDir] = append(p.folders, f), f.there
	return nil
}

func (p *plan) open(folder Folder) (*folderPlan, error) {
	found, listErr := folder.listHere()
	if len(found.interrupted) > 0 && p.way != onlyLook {
		for _, name := range found.interrupted {
			if err := folder.putBack(p.hub.Env, name); err != nil {
				return nil, err
			}
		}
		found, listErr = folder.listHere()
	}
	bases, err := folder.readBases(p.hub)
	if err := cmp.Or(listErr, err); err != nil {
		return nil, err
	}
	f := &folderPlan{
		Folder: folder, plan: p, found: found, bases: bases,
		there: maps.Clone(p.hubBecomes[folder.HubDir]), replacedInHub: map[string]File{},
	}
	// A whole folder that is gone, here or in the hub, was lost or moved. Nobody meant to remove its files everywhere.
	if len(bases) > 0 && (!found.exists || !p.hubWas[folder.HubDir].exists) {
		f.wasLost, f.bases = true, map[string]File{}
	}
	// Taking away a link that has stood in a file's place does not remove that file from other machines.
	had := len(f.bases)
	maps.DeleteFunc(f.bases, func(name string, _ File) bool { return found.leavesAlone(name) })
	f.droppedBases = len(f.bases) < had
	if runtime.GOOS == "windows" {
		// No file has an executable bit there, so the hub's stands.
		for _, side := range []map[string]File{found.files, f.bases} {
			for name, file := range side {
				file.Executable = f.there[name].Executable
				side[name] = file
			}
		}
	}
	f.here = maps.Clone(found.files)
	return f, nil
}

// changes returns the hub's side of the plan.
func (p *plan) changes() state.Changes {
	set := state.Changes{Subject: "chore: followed files from " + p.hub.Machine.Name, Depends: []string{hub.ConfigFile}}
	for _, dir := range slices.Sorted(maps.Keys(p.hubWas)) {
		was, becomes := p.hubWas[dir].files, p.hubBecomes[dir]
		set.Depends = append(set.Depends, dir)
		for _, name := range namesIn(was, becomes) {
			if file := becomes[name]; file != was[name] {
				set.Files = append(set.Files, state.Change{
					Path: dir + "/" + name, Content: []byte(file.Content), Remove: !file.Exists,
					Exact: true, Executable: file.Executable,
				})
			}
		}
		if len(was) > 0 && len(becomes) == 0 {
			set.Files = append(set.Files, state.Change{Path: dir + "/" + keepFile})
		}
	}
	return set
}
