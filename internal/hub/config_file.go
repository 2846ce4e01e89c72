package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// configFile is one file, parsed and checked on its own.
type configFile struct {
	exists   bool
	root     *yaml.Node
	alone    Config   // without defaults
	patterns []string // its redact.patterns
	excluded []string // its archive.exclude
	warnings []hint.Notice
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
	if !files.Exists(path) {
		return nil, nil
	}
	content, err := files.ReadPath(path, maxConfigBytes)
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
		return configFile{}, brokenConfig(name, files.TooLarge{Limit: maxConfigBytes})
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
		exists: true, root: root, alone: alone, warnings: check.warnings,
		patterns: alone.Redact.Patterns, excluded: alone.Archive.Exclude,
	}, nil
}

// checkVersion comes first, because nothing else about a newer format can be judged.
func checkVersion(name string, root *yaml.Node) error {
	node := text.FindYAML(root, "version")
	if node == nil {
		return nil
	}
	// What is no number is reported when the file is decoded.
	version, _ := strconv.Atoi(node.Value)
	return files.CheckVersion(name, version, ConfigVersion)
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
