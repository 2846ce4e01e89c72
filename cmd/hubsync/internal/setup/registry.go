package setup

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const registryFile = "config/workstations/registry.yaml"

// workstation is a machine as a hub's own registry lists it, in either of its forms.
type workstation struct {
	Hostname        string `yaml:"hostname"`
	Aliases         names  `yaml:"hostname_aliases"`
	CronVariant     string `yaml:"cron_variant"`
	ScheduleVariant string `yaml:"schedule_variant"`
	Root            string `yaml:"workspace_root"`
	SSH             string `yaml:"ssh"`
	SharesHub       string `yaml:"shares_hub"`
}

// names is a list, or one name that stands for a list of one.
type names []string

func (n *names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = names{node.Value}
		return nil
	}
	return node.Decode((*[]string)(n))
}

// registry is what was imported.
type registry struct {
	file     string
	machines []hub.Machine
	primary  string // the first that ran the full schedule
	notices  []hint.Notice
}

// importRegistry reads the hub's list of workstations, if it has one.
func importRegistry(tree fs.FS) (registry, error) {
	file, listing, err := findRegistry(tree)
	if err != nil || file == "" {
		return registry{}, hint.With(err, "correct that file or move it away, then run `hubsync init` again")
	}
	r := registry{file: file}
	if listing == nil {
		r.skip("the registry", "it has no `machines:` with a key for each machine")
		return r, nil
	}
	for pair := range slices.Chunk(listing.Content, 2) {
		var w workstation
		if err := pair[1].Decode(&w); err != nil {
			r.skip(pair[0].Value, text.Line(err.Error()))
			continue
		}
		r.add(pair[0].Value, w)
	}
	return r, nil
}

func (r *registry) add(key string, w workstation) {
	if strings.EqualFold(w.Hostname, "TBD") {
		r.skip(key, "its host name is a placeholder")
		return
	}
	m := hub.Machine{Name: hub.ShortName(key), SSH: w.SSH, Root: w.Root}
	if owner := r.ownerOf(m.Name); owner != "" {
		r.skip(key, "it is another name of "+owner)
		return
	}
	for _, alias := range append([]string{w.Hostname}, w.Aliases...) {
		known := slices.ContainsFunc(append([]string{m.Name}, m.Aliases...),
			func(name string) bool { return hub.ShortName(name) == hub.ShortName(alias) })
		if alias != "" && !known && r.ownerOf(alias) == "" {
			m.Aliases = append(m.Aliases, alias)
		}
	}
	switch strings.ToLower(cmp.Or(w.ScheduleVariant, w.CronVariant)) {
	case "full":
		if r.primary == "" {
			r.primary = m.Name
		}
	case "contribute-minimal":
		m.Contributes = []string{path.Base(hub.CandidatesDir), path.Base(hub.CorrectionsDir)}
	case "none":
		m.Contributes = []string{}
	}
	if w.SharesHub != "" && w.SharesHub != "false" {
		m.Root = "" // its hub sessions are archived with those of the machine that it mounts
	}
	if err := m.Validate(); err != nil {
		r.skip(key, err.Error())
		return
	}
	r.machines = append(r.machines, m)
}

func (r *registry) config() hub.Config {
	config := hub.Config{Machines: map[string]hub.Machine{}}
	for _, m := range r.machines {
		config.Machines[m.Name] = m
	}
	return config
}

func (r *registry) ownerOf(host string) string {
	if m, found := r.config().Lookup(host); found {
		return m.Name
	}
	return ""
}

func (r *registry) skip(key, why string) {
	r.notices = append(r.notices, hint.Notice{
		Message: fmt.Sprintf("%s: %s was not imported: %s", r.file, key, why),
		Next:    "a machine that is left out joins when `hubsync init` runs on it",
	})
}

// findRegistry returns the `machines` mapping of the registry file, or else of a YAML block in the workstations skill.
// Where such a file lists no machines, it returns only the file's name.
func findRegistry(tree fs.FS) (found string, machines *yaml.Node, err error) {
	files := []string{registryFile}
	// A hub without skills has nothing to walk.
	_ = fs.WalkDir(tree, hub.SkillsDir, func(file string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(strings.ToLower(file), "/workstations/skill.md") {
			files = append(files, file)
		}
		return nil
	})
	for _, file := range files {
		raw, err := fs.ReadFile(tree, file)
		if err != nil {
			continue
		}
		found = cmp.Or(found, file)
		documents := []string{string(text.Clean(raw))}
		if file != registryFile {
			documents = fencedRegistries(documents[0])
		}
		for _, document := range documents {
			root, err := text.ParseYAML([]byte(document))
			if err != nil {
				return "", nil, fmt.Errorf("the machine registry in %s: %w", file, err)
			}
			if machines := text.FindYAML(root, "machines"); machines != nil && machines.Kind == yaml.MappingNode {
				return file, machines, nil
			}
		}
	}
	return found, nil, nil
}

// fencedRegistries returns the code blocks that have a `machines:` line.
func fencedRegistries(markdown string) []string {
	var blocks, block []string
	inside := false
	listsMachines := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "machines:") }
	for line := range strings.Lines(markdown) {
		if bare := strings.TrimSpace(line); !strings.HasPrefix(bare, "```") && !strings.HasPrefix(bare, "~~~") {
			block = append(block, line)
			continue
		}
		if inside && slices.ContainsFunc(block, listsMachines) {
			blocks = append(blocks, strings.Join(block, ""))
		}
		inside, block = !inside, nil
	}
	return blocks
}
