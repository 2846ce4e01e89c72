package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// MaxFileBytes bounds a settings file.
const MaxFileBytes = 4 << 20

// document is settings.json as a tree that remembers every byte of its layout.
type document struct {
	value  hujson.Value
	style  text.Style
	indent string // one level; "" in a file on one line
}

func (f File) parse(raw []byte) (*document, error) {
	if int64(len(raw)) > f.Limit {
		return nil, f.broken(fmt.Errorf("the file is %w", files.TooLarge{Limit: f.Limit}))
	}
	content, style, err := text.DecodeExactly(raw)
	if err != nil {
		return nil, f.broken(err)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	// hujson accepts comments and trailing commas, which most agents do not.
	strict := content
	if f.Agent.Setup.AllowsComments {
		if standard, err := hujson.Standardize(bytes.Clone(content)); err == nil {
			strict = standard
		}
	}
	err = json.Unmarshal(strict, new(json.RawMessage))
	if syntax, bad := errors.AsType[*json.SyntaxError](err); bad {
		line := 1 + bytes.Count(content[:max(0, syntax.Offset-1)], []byte("\n"))
		return nil, f.broken(fmt.Errorf("line %d: not valid JSON: %w", line, syntax))
	}
	value, err := hujson.Parse(content)
	if err != nil {
		return nil, f.broken(err)
	}
	root, isObject := value.Value.(*hujson.Object)
	if !isObject {
		return nil, f.broken(errors.New("the file must be a JSON object"))
	}
	d := &document{value: value, style: style, indent: "  "}
	if len(root.Members) > 0 {
		_, d.indent, _ = strings.Cut(lastLine(root.Members[0].Name.BeforeExtra), "\n")
	}
	return d, nil
}

func (f File) broken(err error) error {
	return hint.With(fmt.Errorf("%s: %w", f.Name, err),
		"correct the file and run the command again; nothing was changed")
}

func lastLine(space []byte) string { return string(space[max(0, bytes.LastIndexByte(space, '\n')):]) }

func (d *document) root() *hujson.Object { return d.value.Value.(*hujson.Object) }

func (d *document) bytes() []byte { return d.style.Encode(d.value.Pack()) }

// margin is the space before something nested depth levels deep.
func (d *document) margin(depth int) hujson.Extra {
	if d.indent == "" {
		return nil
	}
	return hujson.Extra("\n" + strings.Repeat(d.indent, depth))
}

// addMember appends to an object that is itself depth levels deep.
func (d *document) addMember(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) {
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.margin(depth + 1), Value: hujson.String(name)},
		Value: hujson.Value{Value: value},
	}
	if d.indent != "" {
		member.Value.BeforeExtra = hujson.Extra(" ")
	}
	if len(object.Members) == 0 && !hasComment(object.AfterExtra) {
		object.AfterExtra = d.margin(depth)
	}
	object.Members = append(object.Members, member)
}

// addElement appends to an array that is itself depth levels deep.
func (d *document) addElement(array *hujson.Array, depth int, value hujson.ValueTrimmed) {
	if len(array.Elements) == 0 && !hasComment(array.AfterExtra) {
		array.AfterExtra = d.margin(depth)
	}
	array.Elements = append(array.Elements, hujson.Value{BeforeExtra: d.margin(depth + 1), Value: value})
}

func hasComment(space hujson.Extra) bool { return len(bytes.TrimSpace(space)) > 0 }

// dropEmptied removes the root's member whose object has lost all its members, unless a comment would go with it.
func (d *document) dropEmptied(emptied *hujson.Object) {
	dropMembers(d.root(), func(m hujson.ObjectMember) bool {
		object, _ := m.Value.Value.(*hujson.Object)
		return object == emptied && !hasComment(m.Name.BeforeExtra) && !hasComment(object.AfterExtra)
	})
}

// member returns the value of the last member with the name, which is the one that counts, or nil.
func member(value hujson.ValueTrimmed, name string) *hujson.Value {
	if object, isObject := value.(*hujson.Object); isObject {
		for i, m := range slices.Backward(object.Members) {
			if stringOf(&m.Name) == name {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// stringOf returns a JSON string's text, and "" for anything else.
func stringOf(value *hujson.Value) string {
	if value == nil || value.Value.Kind() != '"' {
		return ""
	}
	return value.Value.(hujson.Literal).String()
}

// arrayOf returns a JSON array, and an empty one for anything else.
func arrayOf(value *hujson.Value) *hujson.Array {
	if value == nil || value.Value.Kind() != '[' {
		return &hujson.Array{}
	}
	return value.Value.(*hujson.Array)
}

// dropElements reports whether it took the array's last element.
func dropElements(array *hujson.Array, drop func(hujson.Value) bool) (emptied bool) {
	had := len(array.Elements)
	array.Elements = slices.DeleteFunc(array.Elements, drop)
	if left := len(array.Elements); left > 0 && left < had {
		// hujson writes a trailing comma after a last value that has space of its own.
		array.Elements[left-1].AfterExtra = nil
	}
	return had > 0 && len(array.Elements) == 0
}

// dropMembers reports whether it took the object's last member.
func dropMembers(object *hujson.Object, drop func(hujson.ObjectMember) bool) (emptied bool) {
	had := len(object.Members)
	object.Members = slices.DeleteFunc(object.Members, drop)
	if left := len(object.Members); left > 0 && left < had {
		object.Members[left-1].Value.AfterExtra = nil
	} else if left < had && !hasComment(object.AfterExtra) {
		object.AfterExtra = nil
	}
	return had > 0 && len(object.Members) == 0
}
