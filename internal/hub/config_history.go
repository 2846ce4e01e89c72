package hub

import (
	"context"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/base/git"
)

// configVersion is the shared config as one commit left it.
type configVersion struct {
	Config
	machine string // whose hubsync made the commit; "" for a person's own
}

// configHistory returns the versions of the shared config in the checkout's and the fetched history, oldest first.
func (h *Hub) configHistory(ctx context.Context, c Config) ([]configVersion, error) {
	repo := git.Repo{Dir: h.Root}
	log, err := repo.Run(ctx, "log", "--reverse", "--topo-order", "--ignore-missing",
		"--format=%H %(trailers:key=Hubsync-Machine,valueonly,separator=%x2C)",
		"HEAD", c.FetchedRef(), c.TrackingRef(), "--", ConfigFile)
	if err != nil {
		return nil, err
	}
	var versions []configVersion
	for line := range strings.Lines(log) {
		commit, machine, _ := strings.Cut(strings.TrimSpace(line), " ")
		content, _, err := repo.FileAt(ctx, commit, ConfigFile)
		if err != nil {
			return nil, err
		}
		// No machine obeyed a version that does not load.
		if file, err := parseConfigFile(ConfigFile, content); err == nil {
			versions = append(versions, configVersion{file.alone, machine})
		}
	}
	return versions, nil
}

// FormerProject returns the last entry that the shared config had under a name, in any case.
func (h *Hub) FormerProject(ctx context.Context, name string) (_ Project, found bool, _ error) {
	versions, err := h.configHistory(ctx, h.Config)
	for _, version := range slices.Backward(versions) {
		for spelled, p := range version.Projects {
			if strings.EqualFold(spelled, name) {
				return p, true, nil
			}
		}
	}
	return Project{}, false, err
}

// pathOwners holds, by project and then by glob, the machine that an entry of `paths` came from.
type pathOwners map[string]map[string]string

// findPathOwners tells whose `project add` or `join` wrote each entry of `paths`, as they did before there was
// `folders`. An entry that a person wrote has no owner, nor has any if git cannot say.
func (h *Hub) findPathOwners(ctx context.Context, c Config) pathOwners {
	if !slices.ContainsFunc(slices.Collect(maps.Values(c.Projects)), func(p Project) bool { return len(p.Paths) > 0 }) {
		return nil
	}
	versions, _ := h.configHistory(ctx, c)
	owners, before := pathOwners{}, Config{}
	for _, version := range versions {
		for name, p := range version.Projects {
			if owners[name] == nil {
				owners[name] = map[string]string{}
			}
			for _, glob := range p.Paths {
				if !slices.Contains(before.Projects[name].Paths, glob) {
					owners[name][glob] = version.machine
				}
			}
		}
		before = version.Config
	}
	return owners
}

// migrate returns the config with each entry of `paths` that has an owner moved to that machine's `folders`.
// The file stays as it is, since machines that are not upgraded yet still read it.
func (o pathOwners) migrate(c, local Config) Config {
	c.Projects = maps.Clone(c.Projects)
	for name, p := range c.Projects {
		folders := map[string][]string{}
		maps.Copy(folders, p.Folders)
		unowned := slices.DeleteFunc(slices.Clone(p.Paths), func(glob string) bool {
			owner := o[name][glob]
			if owner == "" || slices.Contains(local.Projects[name].Paths, glob) {
				return false
			}
			folders[owner] = joined(folders[owner], []string{glob})
			return true
		})
		if len(unowned) < len(p.Paths) {
			p.Paths, p.Folders = unowned, folders
			c.Projects[name] = p
		}
	}
	return c
}
