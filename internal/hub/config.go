package hub

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ConfigVersion is the newest config format that this build reads.
const ConfigVersion = 1

// Config is .claude/hubsync.yaml with .claude/hubsync.local.yaml laid over it.
// A field tagged `local:"only"` is read from the local file alone: whoever can
// push to the hub must not be able to choose programs that other machines run.
type Config struct {
	Version   int                `yaml:"version"`
	Primary   string             `yaml:"primary"`
	Remote    string             `yaml:"remote"`
	Branch    string             `yaml:"branch"`
	Machines  map[string]Machine `yaml:"machines"`
	Projects  map[string]Project `yaml:"projects"`
	Redact    Redact             `yaml:"redact"`
	Sync      Sync               `yaml:"sync"`
	Archive   Archive            `yaml:"archive"`
	Pipeline  Pipeline           `yaml:"pipeline"`
	Hooks     Hooks              `yaml:"hooks"`
	Tutorials Tutorials          `yaml:"lessons"`
	Skills    Skills             `yaml:"skills"`
	Health    Health             `yaml:"health"`
	Nightly   Nightly            `yaml:"nightly"`
	Prices    Prices             `yaml:"prices"`
}

// Redact lists the hub's own private text, beside the built-in secret rules.
type Redact struct {
	Patterns []string `yaml:"patterns"`
}

// Nightly configures the primary's scheduled run.
type Nightly struct {
	OnFailure Command `yaml:"on_failure" local:"only"`
}

// TrackingRef is where git remembers the hub's branch as it was last fetched.
func (c Config) TrackingRef() string { return "refs/remotes/" + c.Remote + "/" + c.Branch }

// FetchedRef is where hubsync remembers the hub's branch. After an unattended run it is ahead of TrackingRef.
func (c Config) FetchedRef() string { return "refs/hubsync/fetched/" + c.Remote + "/" + c.Branch }

func defaultConfig() Config {
	return Config{
		Remote:   "origin",
		Sync:     defaultSync(),
		Archive:  defaultArchive(),
		Pipeline: defaultPipeline(),
		Hooks:    defaultHooks(),
		Skills:   defaultSkills(),
		Health:   defaultHealth(),
	}
}

func (h *Hub) use(config Config) {
	config.Tutorials = config.Tutorials.completed()
	h.Requested = config
	h.narrow()
	h.branchAssumed = h.Config.Branch == ""
	h.Config.Branch = cmp.Or(h.Config.Branch, usualBranch)
	h.Machine, _ = h.Config.Lookup(h.Hostname)
}

func (c Config) validate() error {
	switch {
	case c.Version < 1:
		return fmt.Errorf("`version: %d` is missing", ConfigVersion)
	case strings.TrimSpace(c.Primary) == "":
		return errors.New("`primary: NAME` is missing")
	}
	return nil
}

func (c Config) validateSections() error {
	if c.Remote == "" || looksLikeOption(c.Remote) {
		return fmt.Errorf("remote is %q, which is not the name of a git remote", c.Remote)
	}
	if looksLikeOption(c.Branch) || strings.ContainsAny(c.Branch, " \t\n~^:?*[\\") || strings.Contains(c.Branch, "..") {
		return fmt.Errorf("branch is %q, which is not the name of a git branch", c.Branch)
	}
	return cmp.Or(c.validateRegistry(), c.validateProjects(), c.Redact.validate(), c.Sync.validate(), c.Archive.validate(),
		c.Pipeline.validate(), c.Hooks.validate(), c.Tutorials.validate(), c.Skills.validate(), c.Health.validate(),
		c.Prices.validate())
}

func (r Redact) validate() error {
	for _, pattern := range r.Patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return fmt.Errorf("redact.patterns: %w", err)
		}
		if compiled.MatchString("") {
			return fmt.Errorf("redact.patterns: %q matches empty text, and so every record", pattern)
		}
	}
	return nil
}

func looksLikeOption(value string) bool { return strings.HasPrefix(value, "-") }
