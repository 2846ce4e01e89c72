package hub

import (
	"context"
	"slices"
)

const maxConfigBytes = 1 << 20

// LoadConfig reads the checkout's config files. After an error the hub keeps the config it had.
func (h *Hub) LoadConfig() error {
	content, err := readConfigFile(ConfigFile, h.Path(ConfigFile))
	if content == nil && err == nil && h.InWorktree() {
		// The worktree is on a branch from before the hub was set up.
		content, err = readConfigFile(ConfigFile, h.MainPath(ConfigFile))
	}
	if err != nil {
		return err
	}
	return h.UseConfig(content)
}

// UseConfig is LoadConfig with other content for the shared file, such as the remote's. Nil stands for no file.
// No redact pattern is dropped: those of every file, and of the config that the hub had, are joined.
func (h *Hub) UseConfig(content []byte) error {
	if err := h.TryConfig(content); err != nil {
		return err
	}
	if c := h.Membership.Consent; c != nil && c.keepRestrictions(h.shared) {
		// A hub that cannot be written to obeys this config all the same, and the next load tries again.
		_ = h.saveMembership()
	}
	return nil
}

// TryConfig is UseConfig for a draft that may never be published, so its restrictions do not outlive it.
func (h *Hub) TryConfig(content []byte) error {
	shared, err := parseConfigFile(ConfigFile, content)
	if err != nil {
		return err
	}
	local, err := h.localConfig()
	if err != nil {
		return err
	}

	config, blame := defaultConfig(), ConfigFile
	if local.root != nil {
		blame += " with " + LocalConfigFile
	}
	if merged := overlay(shared.root, local.root); merged != nil {
		err = merged.Decode(&config)
	}
	config.Redact.Patterns = joined(shared.patterns, local.patterns, h.mainPatterns(), h.Config.Redact.Patterns)
	config.Archive.Exclude = joined(shared.excluded, local.excluded)
	if err == nil && shared.exists {
		err = config.validate()
	}
	if err == nil {
		err = config.validateSections()
	}
	if err != nil {
		return brokenConfig(blame, err)
	}
	if config.Branch == "" && !h.NoGit {
		config.Branch = h.defaultBranch(context.Background(), config.Remote)
	}
	next := *h
	next.shared, next.local = shared.alone, Config{}
	if local.root != nil {
		// It has been decoded twice without a fault.
		_ = local.root.Decode(&next.local)
	}
	if err := next.loadMembership(); err != nil {
		return err
	}
	*h = next
	h.use(config)
	h.Configured = config.Primary != ""
	h.Warnings = slices.Concat(shared.warnings, local.warnings)
	return nil
}

// localConfig returns the clone's local config. A worktree's own copy counts where that one is silent.
func (h *Hub) localConfig() (configFile, error) {
	local, err := loadConfigFile(LocalConfigFile, h.MainPath(LocalConfigFile))
	if err != nil || !h.InWorktree() {
		return local, err
	}
	own, err := loadConfigFile(LocalConfigFile, h.Path(LocalConfigFile))
	local.root = overlay(own.root, local.root)
	local.patterns = joined(local.patterns, own.patterns)
	local.excluded = joined(local.excluded, own.excluded)
	return local, err
}

// mainPatterns returns, for a worktree, the patterns of the main checkout's shared file, which may be newer.
func (h *Hub) mainPatterns() []string {
	if !h.InWorktree() {
		return nil
	}
	// A fault in that file is reported to whoever works there.
	shared, _ := loadConfigFile(ConfigFile, h.MainPath(ConfigFile))
	return shared.patterns
}

// joined returns the lists' values in order, each once.
func joined(lists ...[]string) (all []string) {
	seen := map[string]bool{}
	for _, value := range slices.Concat(lists...) {
		if !seen[value] {
			seen[value] = true
			all = append(all, value)
		}
	}
	return all
}
