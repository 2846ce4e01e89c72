package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/bounded"
	"hubsync/internal/hint"
	"hubsync/internal/ondisk"
	"hubsync/internal/stored"
	"hubsync/internal/text"
	"hubsync/internal/yamledit"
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
	h.use(config)
	h.Configured = config.Primary != ""
	h.Warnings = slices.Concat(shared.warnings, local.warnings)
	return nil
}

type configFile struct {
	exists   bool
	root     *yaml.Node
	patterns []string // its redact.patterns
	excluded []string // its archive.exclude
	warnings []hint.Notice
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

func loadConfigFile(name, path string) (configFile, error) {
	content, err := readConfigFile(name, path)
	if err != nil {
		return configFile{}, err
	}
	return parseConfigFile(name, content)
}

// readConfigFile returns nil for a missing file. Errors call the file by name.
func readConfigFile(name, path string) ([]byte, error) {
	if !ondisk.Exists(path) {
		return nil, nil
	}
	content, err := bounded.ReadPath(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it is a link to a file that does not exist")
	}
	if err != nil {
		return nil, brokenConfig(name, err)
	}
	return content, nil
}

func parseConfigFile(name string, raw []byte) (configFile, error) {
	if raw == nil {
		return configFile{}, nil
	}
	if len(raw) > maxConfigBytes {
		return configFile{}, brokenConfig(name, bounded.TooLarge{Limit: maxConfigBytes})
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text.Clean(raw), &document); err != nil {
		return configFile{}, brokenConfig(name, err)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return configFile{exists: true}, nil
	}
	check := keyCheck{file: name}
	root := document.Content[0]
	if err := checkVersion(name, root); err != nil {
		return configFile{}, err
	}
	var alone Config
	err := check.walk(root, reflect.TypeFor[Config](), "")
	if err == nil {
		// Decoded alone first, so that a line number in an error belongs to this file.
		err = root.Decode(&alone)
	}
	if err != nil {
		return configFile{}, brokenConfig(name, err)
	}
	return configFile{
		exists: true, root: root, patterns: alone.Redact.Patterns, excluded: alone.Archive.Exclude, warnings: check.warnings,
	}, nil
}

// checkVersion comes first, because nothing else about a newer format can be judged.
func checkVersion(name string, root *yaml.Node) error {
	node := yamledit.Find(root, "version")
	if node == nil {
		return nil
	}
	// What is no number is reported when the file is decoded.
	version, _ := strconv.Atoi(node.Value)
	return stored.CheckVersion(name, version, ConfigVersion)
}

func brokenConfig(name string, err error) error {
	if typeError, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(strings.Join(typeError.Errors, "; "))
	}
	return hint.With(fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "yaml: ")),
		"correct the file and run the command again; nothing was changed")
}

// overlay merges mappings key by key. Any other value in over replaces base's.
func overlay(base, over *yaml.Node) *yaml.Node {
	if over == nil || base != nil && over.Tag == "!!null" {
		return base
	}
	if base == nil {
		return over
	}
	base, over = cmp.Or(base.Alias, base), cmp.Or(over.Alias, over)
	if base.Kind != yaml.MappingNode || over.Kind != yaml.MappingNode {
		return over
	}
	// A copy, since an anchor's other uses must not see the override.
	base = &yaml.Node{Kind: yaml.MappingNode, Content: slices.Clone(base.Content)}
next:
	for i := 0; i < len(over.Content); i += 2 {
		for j := 0; j < len(base.Content); j += 2 {
			if strings.EqualFold(base.Content[j].Value, over.Content[i].Value) {
				base.Content[j+1] = overlay(base.Content[j+1], over.Content[i+1])
				continue next
			}
		}
		base.Content = append(base.Content, over.Content[i:i+2]...)
	}
	return base
}
