package hub

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"hubsync/internal/base/hint"
)

// keyCheck compares a config file with the Config type. It warns of unknown
// keys, drops local-only ones from the shared file, and forgives other case.
type keyCheck struct {
	file     string
	warnings []hint.Notice
	aliases  int
}

// maxAliases ends the walk of a file whose anchors contain themselves, or multiply.
const maxAliases = 1000

func (c *keyCheck) walk(node *yaml.Node, want reflect.Type, path string) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if node.Tag == "!!null" || reflect.PointerTo(want).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return nil
	}
	if node.Kind == yaml.AliasNode {
		// What an alias stands for must pass the same checks where it lands.
		c.aliases++
		if c.aliases > maxAliases {
			return fmt.Errorf("line %d: aliases nest too deep", node.Line)
		}
		return c.walk(node.Alias, want, path)
	}
	switch kind := want.Kind(); {
	case kind == reflect.Slice:
		if node.Kind == yaml.ScalarNode {
			only := *node
			*node = yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: []*yaml.Node{&only}}
		}
		if node.Kind != yaml.SequenceNode {
			return wrongShape(node, path, "a list")
		}
		for _, element := range node.Content {
			if err := c.walk(element, want.Elem(), path); err != nil {
				return err
			}
		}
	case kind == reflect.Map || kind == reflect.Struct:
		if node.Kind != yaml.MappingNode {
			return wrongShape(node, path, "`key: value` lines")
		}
		return c.walkMapping(node, want, path)
	case node.Kind != yaml.ScalarNode:
		return wrongShape(node, path, "a single value")
	case kind != reflect.String:
		// Quotes do not keep "5" from being the number that the key calls for.
		node.Tag, node.Style = "", 0
		if node.Decode(reflect.New(want).Interface()) != nil {
			return wrongShape(node, path, describe(want))
		}
	}
	return nil
}

func (c *keyCheck) walkMapping(node *yaml.Node, want reflect.Type, path string) error {
	fields := fieldsByKey(want)
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		name := strings.TrimPrefix(path+"."+key.Value, ".")
		var err error
		switch field, known := fields[strings.ToLower(key.Value)]; {
		case key.Tag == "!!merge":
			err = c.walk(value, want, path)
		case want.Kind() == reflect.Map:
			err = c.walk(value, want.Elem(), name)
		case !known:
			c.warn(key, "unknown key "+name, "did you mean "+nearest(key.Value, fields)+"?")
			continue
		case field.Tag.Get("local") == "only" && c.file != LocalConfigFile:
			c.warn(key, name+" is ignored, because a shared file may not name a program", "move it to "+LocalConfigFile)
			continue
		default:
			key.Value = strings.ToLower(key.Value)
			err = c.walk(value, field.Type, name)
		}
		if err != nil {
			return err
		}
		kept = append(kept, pair...)
	}
	node.Content = kept
	return nil
}

func (c *keyCheck) warn(key *yaml.Node, problem, next string) {
	c.warnings = append(c.warnings, hint.Notice{Message: fmt.Sprintf("%s:%d: %s", c.file, key.Line, problem), Next: next})
}

func fieldsByKey(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		switch key, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case options == "inline":
			maps.Copy(fields, fieldsByKey(field.Type))
		case key != "" && key != "-":
			fields[key] = field
		}
	}
	return fields
}

func nearest(key string, fields map[string]reflect.StructField) string {
	return slices.MinFunc(slices.Sorted(maps.Keys(fields)), func(a, b string) int {
		return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
	})
}

func wrongShape(node *yaml.Node, path, want string) error {
	return fmt.Errorf("line %d: %s must be %s", node.Line, cmp.Or(path, "the file"), want)
}

func describe(t reflect.Type) string {
	switch {
	case t.Name() == "Duration":
		return "a length of time, such as 30s or 5m"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
