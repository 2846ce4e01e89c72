package setup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/gitsync"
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
	projects := "the projects that you list"
	if len(config.Projects) > 0 {
		projects = text.List(slices.Sorted(maps.Keys(config.Projects)), len(config.Projects))
	}
	lines := []string{
		"To git go this machine's name, git e-mail and any SSH address, and for " + projects + ":",
		"  " + published,
		readers(j.Remote, j.Branch, j.Public),
	}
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
	if !self.Guest && !j.Public && !j.options.Public {
		lines = append(lines, "Lessons that you write for listed projects, or for everywhere, go to git too.")
	}
	switch {
	case j.former != nil && self.Guest:
		lines = append(lines, "Of this machine's former hub, only the records of those projects go along.")
	case j.former != nil || j.moves:
		lines = append(lines, "The projects, records, lessons, reports and work items that this machine has go along.")
	}
	if j.bringsProfile {
		lines = append(lines, "So does your profile, unchanged: instructions, skills, commands and permission rules.")
	}
	for _, waiting := range j.Agreed {
		lines = append(lines, "Waiting until now: "+waiting+".")
	}
	return strings.Join(lines, "\n")
}

// published is what enters git about a listed project.
const published = "addresses and folders, the names of files and programs, lessons, spending, reports and work items."

func readers(remote, branch string, public bool) string {
	if public {
		return fmt.Sprintf("ANYONE can read that without logging in, on the branch %s of %s.", branch, remote)
	}
	return fmt.Sprintf("Everyone who can read %s can read that, on its branch %s.", remote, branch)
}

// DiscloseProject says what listing a project sends, and who can read it.
// It fails if anyone can, and the user has not accepted that.
func DiscloseProject(ctx context.Context, h *hub.Hub) (string, error) {
	if project.IsAlone(h) {
		return "The hub is on this machine alone, so nothing about the project is pushed anywhere.", nil
	}
	// A remote that does not answer cannot be published to either.
	public, _ := gitsync.IsPublic(ctx, h)
	if public && !h.Membership.Public {
		return "", PublicHub(ctx, h)
	}
	said := "To git go a listed project's " + published + "\n" +
		readers(withoutLogin(addressOf(ctx, h)), h.Config.Branch, public) + " Transcripts never enter git."
	if h.HasOtherMachines() && !h.Config.Archive.SkipWork {
		said += "\nIts unpushed commits and uncommitted files go with its sessions to the archive on " +
			h.Config.Primary + "."
	}
	return said, nil
}

// DiscloseProfile says who can read the profile.
func DiscloseProfile(ctx context.Context, h *hub.Hub) string {
	if project.IsAlone(h) {
		return "The hub is on this machine alone, so the profile is pushed nowhere until `hubsync join URL` moves the hub."
	}
	var machines []string
	for _, m := range h.Config.Fleet() {
		machines = append(machines, m.Name)
	}
	return "Later changes of the profile go to git too, with every sync. " +
		readers(withoutLogin(addressOf(ctx, h)), h.Config.Branch, false) +
		"\nThe hub's machines are " + text.List(machines, len(machines)) + "."
}
