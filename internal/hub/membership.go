package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
)

const (
	membershipFile    = "membership.json"
	membershipVersion = 1
)

// Membership is this machine's own record for one hub. It lies in the clone's git directory, so neither a push
// to the hub nor `git clean` changes it.
type Membership struct {
	// Name is what a joined machine is called, whatever its host name becomes. It is "" in a hub made by `init`.
	Name string `json:"name,omitempty"`
	// Public is true once the user has accepted that anyone can read the hub.
	Public bool `json:"public,omitempty"`
	// PathOwners says whose each entry of a project's `paths` is.
	PathOwners pathOwners `json:"path_owners,omitempty"`
	// Consent is what this machine has agreed to send, and to whom. It is nil until the hub has a config.
	Consent *Consent `json:"consent"`
}

// IsGuest reports whether this machine is someone else's than the hub's owner's.
func (h *Hub) IsGuest() bool { return h.Machine.Guest }

// SetName makes h act as the machine of that name. Agree stores it.
func (h *Hub) SetName(name string) {
	h.Membership.Name, h.Hostname = name, name
	h.Machine, _ = h.Config.Lookup(name)
}

// Agree records that this machine accepts all of Requested, and stores the rest of Membership with it.
// `join` and `init` call it once they have said what goes where.
func (h *Hub) Agree() error {
	return h.agree(func(c *Consent) { *c = h.consentTo(h.shared) })
}

// AgreeToProject is Agree for one project, or for its removal. Whatever else waits goes on waiting.
func (h *Hub) AgreeToProject(name string) error {
	return h.agree(func(c *Consent) { c.setProject(name, h.consentTo(h.shared)) })
}

// AgreeToPrimary is Agree for the primary and its address alone.
func (h *Hub) AgreeToPrimary() error {
	return h.agree(func(c *Consent) { c.Primary = primaryOf(h.shared) })
}

func (h *Hub) agree(change func(*Consent)) error {
	latest, err := h.readMembership()
	if err != nil {
		return err
	}
	h.Membership.Consent = latest.Consent
	h.Membership.PathOwners = h.findPathOwners(context.Background(), h.withRefsOf(h.shared))
	if latest.Consent == nil {
		h.Membership.Consent = new(h.consentTo(h.shared))
	}
	change(h.Membership.Consent)
	if err := h.saveMembership(); err != nil {
		return err
	}
	h.use(h.Requested)
	return nil
}

func (h *Hub) saveMembership() error {
	if h.isProvisional {
		return nil
	}
	file := h.SharedPrivate(membershipFile)
	if err := files.Save(file, membershipVersion, h.Membership); err != nil {
		return hint.With(fmt.Errorf("record what this machine has agreed to: %w", err),
			"make %s writable", filepath.Dir(file))
	}
	return nil
}

// readMembership returns the zero value if there is no record. A damaged record agrees to nothing.
func (h *Hub) readMembership() (Membership, error) {
	if h.CommonDir == "" {
		return Membership{}, nil
	}
	file := h.SharedPrivate(membershipFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || !files.IsDir(filepath.Dir(file)) {
		return Membership{}, nil
	}
	m, err := files.Load[Membership](file, membershipVersion)
	if m.Consent == nil {
		m.Consent = &Consent{}
	}
	return m, err
}

// loadMembership reads the record anew, since `join` may have run meanwhile.
func (h *Hub) loadMembership() error {
	m, err := h.readMembership()
	if err != nil {
		return err
	}
	if h.Membership.Name == "" && m.Name != "" {
		h.SetName(m.Name)
	}
	h.Membership.Public = h.Membership.Public || m.Public
	h.Membership.Consent, h.Membership.PathOwners = m.Consent, m.PathOwners
	// Where hubsync has stored nothing yet, a command that only reads must leave it so.
	if m.Consent == nil && h.adoptConfig() && (!h.onlyReads || files.IsDir(h.SharedPrivate())) {
		_ = h.saveMembership() // the next load tries again
	}
	return nil
}

// adoptPatience bounds the one time that loading a config asks git.
const adoptPatience = 3 * time.Second

// adoptConfig gives a clone without a record consent to the config that it has. That is a new clone, or one that
// an earlier release set up.
func (h *Hub) adoptConfig() (adopted bool) {
	if h.CommonDir == "" {
		return false
	}
	file, err := loadConfigFile(ConfigFile, h.MainPath(ConfigFile))
	if err != nil || file.alone.Primary == "" {
		return false
	}
	if h.InHook {
		h.Membership.Consent, h.isProvisional = h.formerConsentTo(file.alone), true
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), adoptPatience)
	defer cancel()
	had := h.newestOf(ctx, file.alone)
	isJoined := h.DataDir() != "" && files.Same(filepath.Dir(h.MainRoot), h.DataDir())
	if self, listed := had.Lookup(h.Hostname); listed && isJoined && h.Membership.Name == "" {
		h.SetName(self.Name)
	}
	h.Membership.PathOwners = h.findPathOwners(ctx, h.withRefsOf(had))
	h.Membership.Consent = h.formerConsentTo(had)
	return true
}

// formerConsentTo leaves out what an earlier release did not send, if one has run here: unfinished work, and the
// home folder's name in notes.
func (h *Hub) formerConsentTo(config Config) *Consent {
	c := h.consentTo(config)
	if files.IsDir(h.SharedPrivate()) {
		c.SkipWork = true
		for name, listing := range c.Projects {
			listing.HidesHome = true
			c.Projects[name] = listing
		}
	}
	return &c
}

// newestOf returns the config that hubsync last fetched, unless the checkout's has changes of its own.
func (h *Hub) newestOf(ctx context.Context, checkedOut Config) Config {
	if !files.IsDir(h.SharedPrivate()) {
		return checkedOut // hubsync has never run here
	}
	repo, ref := git.Repo{Dir: h.MainRoot}, h.withRefsOf(checkedOut).FetchedRef()
	if _, err := repo.Run(ctx, "diff", "--quiet", "--merge-base", ref, "--", ConfigFile); err != nil {
		return checkedOut
	}
	content, _, _ := repo.FileAt(ctx, ref, ConfigFile)
	if fetched, err := parseConfigFile(ConfigFile, content); err == nil && fetched.alone.Primary != "" {
		return fetched.alone
	}
	return checkedOut
}

// withRefsOf completes the remote and branch of a shared config that was read on its own.
func (h *Hub) withRefsOf(shared Config) Config {
	shared.Remote = cmp.Or(h.local.Remote, shared.Remote, h.Config.Remote)
	shared.Branch = cmp.Or(h.local.Branch, shared.Branch, h.Config.Branch)
	return shared
}
