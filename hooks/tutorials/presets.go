package tutorials

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// This file sets a hub up for the tutorials of Nexus or the subagents of NextAI.

//go:embed data
var data embed.FS

// flagsTemplate is what Nexus makes a new user's flags file from.
const flagsTemplate = "00-system/core/nexus/templates/user-config.yaml"

// PresetNames returns the presets there are.
func PresetNames() []string { return []string{"nexus", "nextai"} }

// ApplyPreset returns config with the preset's keys added, and the hub's other files that change.
func ApplyPreset(name string, config []byte, list fs.FS) ([]byte, []state.Change, error) {
	if !slices.Contains(PresetNames(), name) {
		return nil, nil, hint.With(
			fmt.Errorf("there is no preset %q", name),
			"choose %s",
			strings.Join(PresetNames(), " or "),
		)
	}
	source, err := data.ReadFile("data/" + name + ".yaml")
	if err != nil {
		return nil, nil, err
	}
	preset, err := text.ParseYAML(source)
	if err != nil {
		return nil, nil, err
	}
	var merged *yaml.Node
	config, err = addMissing(config, nil, preset)
	if err == nil {
		merged, err = text.ParseYAML(config)
	}
	if err != nil {
		return nil, nil, hint.With(fmt.Errorf("%s: %w", hub.ConfigFile, err), "correct the file and run the command again")
	}
	offers := text.FindYAML(preset, "lessons", "offers")
	if offers == nil {
		return config, nil, nil
	}
	var offered []hub.Tutorial
	if err := offers.Decode(&offered); err != nil {
		return nil, nil, err
	}
	flagsFile := files.CleanPath(cmp.Or(text.FindYAML(merged, "lessons", "flags_file").Value, hub.DefaultFlagsFile))
	changed, err := declareFlags(list, flagsFile, offered)
	if err != nil {
		return nil, nil, err
	}
	added, err := missingTutorials(list, offered)
	return config, append(changed, added...), err
}

// addMissing gives config what it lacks of the preset's value at key: keys of a mapping, and tutorials of a list.
func addMissing(config []byte, key []string, value *yaml.Node) ([]byte, error) {
	root, err := text.ParseYAML(config)
	if err != nil {
		return nil, err
	}
	switch existing := text.FindYAML(root, key...); {
	case value.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(value.Content, 2) {
			config, err = addMissing(config, append(slices.Clone(key), pair[0].Value), pair[1])
			if err != nil {
				return nil, err
			}
		}
		return config, nil
	case key[0] == "lessons" && value.Kind == yaml.SequenceNode:
		used := flagsIn(text.FindYAML(root, "lessons"))
		absent := slices.DeleteFunc(slices.Clone(value.Content),
			func(entry *yaml.Node) bool { return used[text.FindYAML(entry, "flag").Value] })
		if len(absent) == 0 {
			return config, nil
		}
		if existing != nil {
			absent = slices.Concat(existing.Content, absent)
		}
		return text.SetYAML(config, key, &yaml.Node{Kind: yaml.SequenceNode, Content: absent})
	case existing == nil || existing.Tag == "!!null":
		return text.SetYAML(config, key, value)
	}
	return config, nil
}

// flagsIn returns the flags that the lists of a lessons section use.
func flagsIn(section *yaml.Node) map[string]bool {
	used := map[string]bool{}
	for _, list := range section.Content {
		for _, entry := range list.Content {
			if flag := text.FindYAML(entry, "flag"); flag != nil {
				used[strings.ToLower(flag.Value)] = true
			}
		}
	}
	return used
}

// declareFlags adds the offers' flags, unset, to the template if the hub has one, and to the flags file.
func declareFlags(files fs.FS, flagsFile string, offers []hub.Tutorial) (changed []state.Change, err error) {
	var content []byte
	for _, name := range slices.Compact([]string{flagsTemplate, flagsFile}) {
		before, err := fs.ReadFile(files, name)
		if errors.Is(err, fs.ErrNotExist) && name != flagsFile {
			continue
		} else if err == nil {
			content = before
		}
		// A missing flags file starts from the template, as Nexus would start it.
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			content, err = withPresetFlags(content, offers)
		}
		if err != nil {
			return nil, hint.With(fmt.Errorf("%s: %w", name, err), "correct the file and run the command again")
		}
		if !slices.Equal(before, content) {
			changed = append(changed, state.Change{Path: name, Content: content})
		}
	}
	return changed, nil
}

func withPresetFlags(content []byte, offers []hub.Tutorial) ([]byte, error) {
	kept, err := state.ParseFlags(content)
	for _, offer := range offers {
		if err == nil && !kept.Declares(offer.Flag) {
			content, err = state.SetFlag(content, false, offer.Flag)
		}
	}
	return content, err
}

func missingTutorials(files fs.FS, offers []hub.Tutorial) (added []state.Change, err error) {
	for _, offer := range offers {
		if _, err := fs.Stat(files, offer.Skill); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		content, err := data.ReadFile("data/lessons/" + path.Base(path.Dir(offer.Skill)) + ".md")
		if err != nil {
			return nil, err
		}
		added = append(added, state.Change{Path: offer.Skill, Content: content})
	}
	return added, nil
}
