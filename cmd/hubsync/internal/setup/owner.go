package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// owner tells the machines of a hub's owner from other people's, by their git e-mails in lower case.
type owner struct {
	byMachine map[string]string // from the registry or else, for a machine that an earlier release added, the history
	known     []string          // of the machines that are no guests
	confirmed []string          // of the primary, the hub's founder, and the machines whose entry has one
}

// ownerOf reads the config, and the history of a commit in h's repository, which may be "".
func ownerOf(ctx context.Context, h *hub.Hub, config hub.Config, commit string) owner {
	o := owner{byMachine: map[string]string{}}
	if commit != "" {
		// A history that cannot be read names nobody, so more machines become guests.
		repo := git.Repo{Dir: h.Root}
		authors, _ := repo.MachineEmails(ctx, commit)
		for name, email := range authors {
			m, _ := config.Lookup(name)
			o.byMachine[m.Name] = strings.ToLower(email)
		}
		founders, _ := repo.Run(ctx, "log", "--no-show-signature", "--diff-filter=A", "--format=%ae", commit, "--",
			hub.ConfigFile)
		o.confirmed = strings.Fields(strings.ToLower(founders))
	}
	for _, m := range config.Fleet() {
		email := cmp.Or(strings.ToLower(m.Email), o.byMachine[m.Name])
		o.byMachine[m.Name] = email
		switch {
		case email == "":
		case m.Guest:
			o.confirmed = slices.DeleteFunc(o.confirmed, func(founder string) bool {
				return founder == email && !slices.Contains(o.known, email)
			})
		case m.Email != "" || config.IsPrimary(m):
			o.confirmed = append(o.confirmed, email)
			fallthrough
		default:
			o.known = append(o.known, email)
		}
	}
	o.known = append(o.known, o.confirmed...)
	return o
}

// emailsOf returns the user's e-mails in git's settings.
func emailsOf(settings ...git.Config) (emails []string) {
	for _, config := range settings {
		if email := strings.ToLower(strings.TrimSpace(config.Get("user.email"))); email != "" {
			emails = append(emails, email)
		}
	}
	return emails
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}

// self returns this machine's entry as the draft has it.
func (d *configDraft) self() hub.Machine {
	m, _ := d.hub.Requested.Lookup(d.hub.Hostname)
	return m
}

// checkNameIsFree keeps a machine from passing for another person's that has the same host name.
func (d *configDraft) checkNameIsFree(o owner, emails []string, mine bool) {
	m := d.self()
	theirs := o.byMachine[m.Name]
	isOwners := !m.Guest && (mine || overlap(emails, o.known))
	switch {
	case theirs != "" && !slices.Contains(emails, theirs) && !isOwners:
		d.fail(hint.With(fmt.Errorf("the hub has a machine called %s already, with another git e-mail", m.Name),
			"join under another name, which this machine then keeps: set HUBSYNC_MACHINE=NAME for this command; "+
				"if it is this machine and the hub is yours, add --mine"))
	case m.Root != "":
		d.notices = append(d.notices, hint.Notice{
			Message: "the fleet has a machine called " + m.Name + " already, and this one counts as that",
			Next: "if it is another machine, run `hubsync uninstall`, delete the clone that it names, " +
				"and join again with HUBSYNC_MACHINE=NAME",
		})
	}
}

// enrol records whose machine this is. A machine that the fleet lists stays what it is, unless the user says
// otherwise. A new one is a guest unless it has an e-mail of the owner's.
func (d *configDraft) enrol(o owner, emails []string, mine, guest bool) {
	m, listed := d.hub.Requested.Lookup(d.hub.Hostname)
	isPrimary := d.hub.Requested.IsPrimary(m)
	isStranger := !listed && len(o.known) > 0 && !overlap(emails, o.known)
	if isStranger && !mine && !guest {
		d.notices = append(d.notices, hint.Notice{
			Message: "this machine is a guest, because its git e-mail is not that of the hub's owner",
			Next:    "if the hub is yours, run `hubsync join --mine`",
		})
	}
	// Only its own user turns a guest into one of the owner's machines, whatever the shared config says.
	guest = guest || !mine && (isStranger || d.hub.IsGuest())
	switch {
	case guest && isPrimary:
		d.fail(hint.With(fmt.Errorf("%s is the primary, which cannot be a guest", m.Name),
			"name the hub's owner's repository with `hubsync join URL --guest`, or first hand the role over "+
				"with `hubsync machine promote NAME`"))
	case guest && !m.Guest:
		d.set("make "+m.Name+" a guest", true, "machines", m.Name, "guest")
		d.delete("", "machines", m.Name, "ssh")
	case !guest && m.Guest:
		d.delete("count "+m.Name+" as the owner's", "machines", m.Name, "guest")
	}
	// An e-mail in the config marks a machine as confirmed. One that an earlier release added may be a colleague's,
	// so it gets its e-mail only if that is the owner's, or once its user says whose it is.
	isVouchedFor := guest || mine || isPrimary || len(o.known) == 0 || overlap(emails, o.confirmed)
	if isVouchedFor && len(emails) > 0 && (m.Email == "" || mine && !slices.Contains(emails, m.Email)) {
		d.set("note the git e-mail of "+m.Name, emails[0], "machines", m.Name, "email")
	}
}

// OtherPeople returns the e-mail of each machine that counts as the owner's and seems to be someone else's.
func OtherPeople(ctx context.Context, h *hub.Hub) map[string]string {
	o := ownerOf(ctx, h, h.Requested, tipOf(ctx, h))
	others := map[string]string{}
	for _, m := range h.Config.Fleet() {
		if email := o.byMachine[m.Name]; email != "" && !m.Guest && !slices.Contains(o.confirmed, email) {
			others[m.Name] = email
		}
	}
	return others
}
