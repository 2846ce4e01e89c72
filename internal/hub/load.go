package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/hint"
	"hubsync/internal/ondisk"
	"hubsync/internal/text"
	"hubsync/internal/yamledit"
)

const maxConfigBytes = 1 << 20

// LoadConfig reads the checkout's config files. After an error the hub keeps the config it had.
func (h *Hub) LoadConfig() error {
	content, err := h.readConfigFile(ConfigFile)
	if err != nil {
		return err
	}
	return h.UseConfig(content)
}

// UseConfig is LoadConfig with other content for the shared file, such as the remote's. Nil stands for no file.
func (h *Hub) UseConfig(content []byte) error {
	shared, err := parseConfigFile(ConfigFile, content)
	if err != nil {
		return err
	}
	content, err = h.readConfigFile(LocalConfigFile)
	if err != nil {
		return err
	}
	local, err := parseConfigFile(LocalConfigFile, content)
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
	if err == nil && shared.exists {
		err = config.validate()
	}
	if err == nil {
		err = config.validateSections()
	}
	if err != nil {
		return brokenConfig(blame, err)
	}
	h.use(config)
	h.Configured = config.Primary != ""
	h.Warnings = slices.Concat(shared.warnings, local.warnings)
	return nil
}

type configFile struct {
	exists   bool
	root     *yaml.Node
	warnings []hint.Notice
}

// readConfigFile returns nil for a missing file, and no more than it takes to see that one is too large.
func (h *Hub) readConfigFile(name string) ([]byte, error) {
	file, err := os.Open(h.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		if !ondisk.Exists(h.Path(name)) {
			return nil, nil
		}
		err = errors.New("it is a link to a file that does not exist")
	}
	if err != nil {
		return nil, brokenConfig(name, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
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
		return configFile{}, brokenConfig(name, errors.New("the file is over the limit of 1 MB"))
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
	err := checkVersion(root)
	if err == nil {
		err = check.walk(root, reflect.TypeFor[Config](), "")
	}
	if err == nil {
		// Decoded alone first, so that a line number in an error belongs to this file.
		err = root.Decode(new(Config))
	}
	if err != nil {
		return configFile{}, brokenConfig(name, err)
	}
	return configFile{exists: true, root: root, warnings: check.warnings}, nil
}

// checkVersion comes first, because nothing else about a newer format can be judged.
func checkVersion(root *yaml.Node) error {
	node := yamledit.Find(root, "version")
	if node == nil {
		return nil
	}
	if version, _ := strconv.Atoi(node.Value); version > ConfigVersion {
		return fmt.Errorf("version is %d, and this hubsync reads version %d: it needs a newer hubsync", version,
			ConfigVersion)
	}
	return nil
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
