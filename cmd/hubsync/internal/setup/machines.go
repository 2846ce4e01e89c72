package setup

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// Retire takes a machine out of the fleet. Its records and what was archived of it stay.
func Retire(ctx context.Context, h *hub.Hub, name string) (Edit, error) {
	return editConfig(ctx, h, func(d *configDraft) {
		m := d.machine(name)
		if d.hub.Requested.IsPrimary(m) {
			d.fail(hint.With(fmt.Errorf("%s is the primary, and a fleet needs one", m.Name),
				"first hand that over with `hubsync machine promote NAME`"))
		}
		d.delete("retire "+m.Name, "machines", m.Name)
	})
}

// Promote makes a machine of the fleet its primary. It returns the steps that are left to the user.
func Promote(ctx context.Context, h *hub.Hub, name string) (edit Edit, steps []string, err error) {
	var former, next hub.Machine
	edit, err = editConfig(ctx, h, func(d *configDraft) {
		next = d.machine(name)
		former = d.makePrimary(next)
	})
	if err == nil {
		err = h.AgreeToPrimary()
	}
	if err != nil || len(edit.Changes) == 0 {
		return edit, []string{}, err
	}
	steps = []string{
		archiveStep(h, former, next),
		"Run `hubsync join` on every other machine. None sends a session to the new primary before that.",
		fmt.Sprintf("Run `hubsync pull` and `hubsync schedule install` on %s and on %s.", next.Name, former.Name),
	}
	if next.SSH == "" {
		steps = append(steps, fmt.Sprintf("For other machines to send their sessions, set machines.%s.ssh in %s, "+
			"as `hubsync join --ssh ADDRESS` does on a joined machine.", next.Name, hub.ConfigFile))
	}
	return edit, append(steps, "Run `hubsync doctor` on each machine, to see which keys to authorise."), nil
}

// archiveStep says how to copy the archive from the former primary to the next.
func archiveStep(h *hub.Hub, former, next hub.Machine) string {
	from, to := cmp.Or(archiveOf(h, former), "FROM"), cmp.Or(archiveOf(h, next), "TO")
	step := fmt.Sprintf("Bring the archive along, since git does not carry it. On %s, run:\n"+
		"    mkdir -p %[3]s\n    rsync -a %[2]s/ %[3]s/\n    hubsync pull\n    hubsync archive verify\n",
		next.Name, rsyncSource(former, from), forShell(to))
	explain := func(placeholder string, m hub.Machine) {
		if archiveOf(h, m) == "" {
			step += fmt.Sprintf("  %s is the value of `archive.dir` in %s on %s.\n",
				placeholder, path.Join(m.Root, hub.LocalConfigFile), m.Name)
		}
	}
	explain(from, former)
	explain(to, next)
	return step + "  If " + former.Name + " is lost, restore a backup to that folder instead. " +
		"Where `archive.dir` is set, use that folder."
}

// archiveOf returns where a machine keeps the archive, which for another machine is the usual place. It returns ""
// for a later clone such as hub-2: that has kept the first archive after a merge of hubs, and otherwise has its own.
func archiveOf(h *hub.Hub, m hub.Machine) string {
	switch folder, clone := path.Split(m.Root); {
	case m.Name == h.Machine.Name:
		return fromHome(h.Env, h.ArchivePath())
	case path.Base(folder) == "hubsync" && clone == "hub":
		return folder + archiveBeside(clone)
	case path.Base(folder) == "hubsync" && strings.HasPrefix(clone, "hub-"):
		return ""
	}
	return path.Join(cmp.Or(m.Root, "CHECKOUT"), hub.ArchiveDir)
}

func rsyncSource(m hub.Machine, folder string) string {
	host, port, hasPort := strings.Cut(cmp.Or(m.SSH, m.Name), ":")
	source := shellquote.Join(host) + ":" + forShell(folder)
	if hasPort {
		return "-e " + shellquote.Join("ssh -p "+port) + " " + source
	}
	return source
}

// forShell quotes a folder, and leaves its ~ to the shell.
func forShell(folder string) string {
	if rest, inHome := strings.CutPrefix(folder, "~/"); inHome {
		return "~/" + shellquote.Join(rest)
	}
	return shellquote.Join(folder)
}

// MachineNames returns the names of the fleet.
func MachineNames(config hub.Config) []string {
	var names []string
	for _, m := range config.Fleet() {
		names = append(names, m.Name)
	}
	return names
}

// machine fails the draft for a name that the fleet does not know.
func (d *configDraft) machine(name string) hub.Machine {
	m, listed := d.hub.Requested.Lookup(name)
	if !listed {
		d.fail(hint.With(fmt.Errorf("the fleet has no machine %q", name),
			"name one of %s", text.List(MachineNames(d.hub.Requested), 20)))
	}
	return m
}

func (d *configDraft) makePrimary(next hub.Machine) (former hub.Machine) {
	former, _ = d.hub.Requested.Lookup(d.hub.Requested.Primary)
	if d.hub.Requested.IsPrimary(next) {
		return former
	}
	// This machine's own view counts too, since anyone who can push could take the mark off a guest.
	if known, _ := d.hub.Config.Lookup(next.Name); next.Guest || known.Guest {
		d.fail(hint.With(fmt.Errorf("%s is a guest, and the primary holds all of the owner's transcripts", next.Name),
			"if it is yours, run `hubsync join --mine` there, then `hubsync join` here"))
	}
	d.set("make "+next.Name+" the primary", next.Name, "primary")
	// A primary need not be listed, and would leave the fleet with its role.
	if _, stays := d.hub.Requested.Lookup(former.Name); !stays {
		entry := hub.Machine{}
		if former.Name == d.hub.Machine.Name {
			entry.Root = filepath.ToSlash(d.hub.MainRoot)
		}
		d.set("", entry, "machines", former.Name)
	}
	return former
}
