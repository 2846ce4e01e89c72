// Package profile has the owner's set-up follow them between machines: each agent's global instructions, rules,
// skills, commands and subagents, and Claude Code's permission rules. It knows which files those are, who may get
// them, and which of them wait for a person. Package followed carries them.
package profile

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const storedVersion = 1

// What this machine stores has one writer for each file, so that a sync cannot undo `profile off`.
func homesFile(h *hub.Hub) string    { return h.SharedPrivate("profile", "on.json") }
func publicFile(h *hub.Hub) string   { return h.SharedPrivate("profile", "found-public") }
func waitingFile(h *hub.Hub) string  { return h.SharedPrivate("profile", "waiting.json") }
func toldFile(h *hub.Hub) string     { return h.SharedPrivate("profile", "told.json") }
func reportedFile(h *hub.Hub) string { return h.SharedPrivate("profile", "reported.json") }

// homes are the agents' folders on this machine, by their names in the hub. They are fixed when the profile is
// turned on: a session or a job with another CLAUDE_CONFIG_DIR must not publish a folder that the user never saw.
type homes map[string]string

func readHomes(h *hub.Hub) (homes, error) { return files.Load[homes](homesFile(h), storedVersion) }

// IsOn reports whether this machine has turned the profile on for the hub.
func IsOn(h *hub.Hub) bool { return files.Exists(homesFile(h)) }

// RequireOn fails unless the profile travels now.
func RequireOn(h *hub.Hub) error {
	if !IsOn(h) {
		return hint.With(errors.New("the profile is off on this machine"), "run `hubsync profile on`")
	}
	return whyStopped(h)
}

// TurnOn has the folders that the environment names follow from now on. The caller has asked CheckReaders.
func TurnOn(h *hub.Hub) error { return turnOn(h, homesIn(h.Env)) }

// CarryOver turns the profile on in h for the folders that followed a former hub.
func CarryOver(former, h *hub.Hub) error {
	known, err := readHomes(former)
	if err != nil {
		return err
	}
	return errors.Join(turnOn(h, known), TurnOff(former))
}

func turnOn(h *hub.Hub, known homes) error {
	if len(known) == 0 {
		return hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	return errors.Join(files.Save(homesFile(h), storedVersion, known), removeIfThere(publicFile(h)))
}

// TurnOff stops the profile in both directions. The files stay, here and in the hub.
func TurnOff(h *hub.Hub) error {
	return errors.Join(removeIfThere(homesFile(h)), removeIfThere(waitingFile(h)), removeIfThere(toldFile(h)))
}

func removeIfThere(file string) error {
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

const publicMessage = "anyone can read the hub, and the profile is for your own machines only"

var errPublic = hint.With(errors.New(publicMessage), "make the repository private, then run `hubsync profile on`")

// whyStopped returns why a profile that is on travels in neither direction, or nil.
func whyStopped(h *hub.Hub) error {
	if err := checkMembers(h); err != nil || !files.Exists(publicFile(h)) {
		return err
	}
	return errPublic
}

// checkMembers fails if the hub is known to have other readers than its owner. They could write the profile too.
func checkMembers(h *hub.Hub) error {
	// A guest that takes its own entry out of the config can still read the hub, so it counts until the user agrees.
	var guests []string
	if h.Membership.Consent != nil {
		guests = slices.Clone(h.Membership.Consent.Guests)
	}
	for _, m := range h.Config.Fleet() {
		if m.Guest && !slices.Contains(guests, m.Name) {
			guests = append(guests, m.Name)
		}
	}
	switch {
	case h.IsGuest():
		return hint.With(errors.New("this machine is a guest of the hub, and a guest neither sends nor loads a profile"),
			"if the hub is yours, run `hubsync join --mine`")
	case h.Membership.Public:
		return hint.With(errors.New(publicMessage), "move the hub to a private repository with `hubsync join URL`")
	case len(guests) > 0:
		return hint.With(
			errors.New("a guest can read the hub ("+text.List(guests, 3)+"), and the profile is for your own machines only"),
			"take away its access to the repository, run `hubsync machine retire %s`, and then `hubsync join` here",
			guests[0])
	}
	return nil
}
