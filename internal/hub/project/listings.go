package project

import (
	"slices"
	"strings"
	"sync"
)

// listings narrows down which listed projects a checkout can belong to, so that placing the sessions of a thousand
// projects does not try each against all. It may name too many, since the gate still checks each.
type listings struct {
	built sync.Map // of a listingKey to a func() map[string][]string
}

// listingKey names one table of projects. Paths depend on the machine and on its home folder.
type listingKey struct {
	machine, home  string
	here, byFolder bool
}

// table returns the names of the projects under each key that keysOf gives them. It is built once.
func (g *Gate) table(key listingKey, machine origin, keysOf func(name string) []string) map[string][]string {
	build, _ := g.listings.built.LoadOrStore(key, sync.OnceValue(func() map[string][]string {
		table := map[string][]string{}
		for name := range g.listedOn(machine) {
			for _, key := range keysOf(name) {
				table[key] = append(table[key], name)
			}
		}
		return table
	}))
	return build.(func() map[string][]string)()
}

// withRepository returns, in order, the projects whose remote differs from this one at most in its host.
func (g *Gate) withRepository(machine origin, remote string) []string {
	table := g.table(listingKey{here: machine.here}, machine, func(name string) []string {
		return []string{repositoryOf(g.listedOn(machine)[name].Remote)}
	})
	return slices.Sorted(slices.Values(table[repositoryOf(remote)]))
}

func repositoryOf(remote string) string {
	_, repository, _ := strings.Cut(remoteKey(remote), "/")
	return repository
}

// around returns, in order, the projects with a path that begins at or above one of a checkout's folders.
func (g *Gate) around(machine origin, at checkout) (names []string) {
	home := machine.homeOf(at.dir)
	table := g.table(listingKey{machine.Name, home, machine.here, true}, machine, func(name string) (keys []string) {
		for _, glob := range machine.pathsOf(g.listedOn(machine)[name]) {
			for _, spelling := range append(machine.throughLinks(glob, home), glob) {
				if base, _ := splitGlob(spelling); base == "." {
					keys = append(keys, "")
				} else {
					keys = append(keys, folderKey(expandHome(base, home)))
				}
			}
		}
		return keys
	})
	names = slices.Clone(table[""])
	for _, dir := range []string{at.dir, at.root, at.main} {
		for key := folderKey(dir); key != ""; key = key[:max(0, strings.LastIndexByte(key, '/'))] {
			names = append(names, table[key]...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// folderKey is equal for all spellings of a clean path that can mean one folder, such as C:/hub and /c/Hub.
func folderKey(dir string) string {
	return strings.Trim(strings.ReplaceAll(strings.ToLower(dir), ":", ""), "/")
}
