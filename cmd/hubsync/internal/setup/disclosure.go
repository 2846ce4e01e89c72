package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// disclosure says what goes to git, who can read it and where transcripts go, under the config that join will leave.
func (j *joiner) disclosure(config hub.Config, self hub.Machine) string {
	if j.Alone {
		return "The hub stays on this machine, and hubsync pushes nothing anywhere.\n" +
			"Transcripts are archived on this machine too, so they outlast the agents' clean-up."
	}
	lines := []string{toGit(j.Remote, j.Branch, j.Public, j.published(config, self)...)}
	switch primary, _ := config.Lookup(config.Primary); {
	case self.Guest:
		lines = append(lines, "This machine is a guest: its transcripts and notes stay here, and it sees nobody else's.")
	case config.IsPrimary(self):
		lines = append(lines, "Transcripts never enter git. This machine archives them, for all of your machines.")
	default:
		lines = append(lines, fmt.Sprintf("Transcripts never enter git. Those of all sessions here go over SSH to %s, "+
			"where your machines can search them.", strings.TrimSuffix(primary.Name+" at "+primary.SSH, " at ")))
	}
	if !self.Guest && !config.Archive.SkipWork {
		lines = append(lines, "The unpushed commits and uncommitted files of listed projects go to that archive too, "+
			"unless archive.skip_work is set.")
	}
	if len(j.Agreed) > 0 {
		lines = append(lines, "Joining agrees to what has been waiting:"+bullets(j.Agreed))
	}
	return strings.Join(lines, "\n")
}

// published lists what this machine will put into git.
func (j *joiner) published(config hub.Config, self hub.Machine) []string {
	listed := slices.Sorted(maps.Keys(config.Projects))
	projects := cmp.Or(text.List(listed, len(listed)), "the projects that you list")
	if j.isCheckout {
		projects = "the hub itself and " + projects
	}
	what := []string{"this machine's name, git e-mail and any SSH address", "for " + projects + ": " + ofAProject}
	if self.Guest {
		if j.former != nil {
			what = append(what, "the records that this machine has of those projects so far")
		}
		return what
	}
	withNotes := slices.DeleteFunc(listed, func(name string) bool { return !config.Projects[name].Memory })
	if len(withNotes) > 0 {
		what = append(what, "Claude Code's notes on "+text.List(withNotes, len(withNotes))+asWritten)
	}
	if !j.countsAsPublic() {
		what = append(what, "the lessons that you write for listed projects, or for everywhere")
	}
	if j.former != nil || j.moves {
		what = append(what, "the projects, records, lessons, reports and work items that this machine has so far")
	}
	if j.bringsProfile {
		what = append(what, theProfile)
	}
	return what
}

const (
	ofAProject = "addresses and folders, the names of files and programs, lessons, spending, reports and work items"
	asWritten  = ", unchanged, with any paths that they name"
	theProfile = "your instructions, skills, commands and permission rules" + asWritten
)

// toGit lists what enters the hub's repository, and says who can read it there.
func toGit(remote, branch string, public bool, what ...string) string {
	readers := "Whoever has access to that repository can read all of this."
	if public {
		readers = "ANYONE can read all of this, without logging in."
	}
	return fmt.Sprintf("This goes to the branch %s of %s:%s\n%s", branch, remote, bullets(what), readers)
}

func bullets(items []string) string { return "\n  - " + strings.Join(items, "\n  - ") }

// DiscloseProject says what listing a project sends, and who can read it.
// It fails if anyone can, and the user has not accepted that.
func DiscloseProject(ctx context.Context, h *hub.Hub) (string, error) {
	if project.IsAlone(h) {
		return "The hub is on this machine alone, so nothing about the project is pushed anywhere.", nil
	}
	public, err := gitsync.IsPublic(ctx, h)
	switch {
	case h.Membership.Public:
	case err != nil:
		return "", hint.With(err, "nothing was changed; %s", hint.Next(err))
	case public:
		return "", PublicHub(ctx, h)
	}
	said := toGit(withoutLogin(addressOf(ctx, h)), h.Config.Branch, public || err != nil,
		"the project's "+ofAProject, "if `memory` is on, Claude Code's notes on it"+asWritten) +
		"\nTranscripts never enter git."
	if h.HasOtherMachines() && !h.Config.Archive.SkipWork {
		said += "\nThe project's unpushed commits and uncommitted files go with its sessions to the archive on " +
			h.Config.Primary + "."
	}
	return said, nil
}

// DiscloseProfile says who can read the profile.
func DiscloseProfile(ctx context.Context, h *hub.Hub) string {
	if project.IsAlone(h) {
		return "The hub is on this machine alone, so the profile is pushed nowhere until `hubsync join URL` moves the hub."
	}
	machines := MachineNames(h.Config)
	return toGit(withoutLogin(addressOf(ctx, h)), h.Config.Branch, false, theProfile, "their changes, with every sync") +
		"\nThe hub's machines are " + text.List(machines, len(machines)) + "."
}
