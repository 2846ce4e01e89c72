package settings

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// Rule is one of Claude Code's permission rules.
type Rule struct {
	List string // one of RuleLists
	Text string
}

// RuleLists are the keys below "permissions" that hold rules.
func RuleLists() []string { return []string{"allow", "ask", "deny"} }

// Rules lists the permission rules. It fails for a file whose rules EditRules could not change.
func (f File) Rules(raw []byte) (rules []Rule, err error) {
	d, err := f.parseRules(raw)
	if err != nil {
		return nil, err
	}
	for _, list := range RuleLists() {
		for _, element := range arrayOf(d.ruleList(list)).Elements {
			if text := stringOf(&element); text != "" {
				rules = append(rules, Rule{list, text})
			}
		}
	}
	return rules, nil
}

// EditRules takes some rules out, and adds those that are missing at the end of their lists.
func (f File) EditRules(raw []byte, remove, add []Rule) ([]byte, error) {
	d, err := f.parseRules(raw)
	if err != nil {
		return nil, err
	}
	for _, rule := range remove {
		list := arrayOf(d.ruleList(rule.List))
		if len(list.Elements) == 0 {
			continue
		}
		opening := list.Elements[0].BeforeExtra
		if dropElements(list, rule.is) {
			list.AfterExtra = nil
		} else {
			list.Elements[0].BeforeExtra = opening
		}
	}
	for _, rule := range add {
		d.addRule(rule)
	}
	return d.bytes(), nil
}

func (r Rule) is(element hujson.Value) bool { return stringOf(&element) == r.Text }

func (d *document) addRule(rule Rule) {
	if member(d.root(), "permissions") == nil {
		d.addMember(d.root(), 0, "permissions", &hujson.Object{})
	}
	if d.ruleList(rule.List) == nil {
		d.addMember(member(d.root(), "permissions").Value.(*hujson.Object), 1, rule.List, &hujson.Array{})
	}
	list := arrayOf(d.ruleList(rule.List))
	if slices.ContainsFunc(list.Elements, rule.is) {
		return
	}
	d.addElement(list, 2, hujson.String(rule.Text))
	// A list may be on one line in a file that is not.
	if last := len(list.Elements) - 1; last > 0 {
		list.Elements[last].BeforeExtra = list.Elements[last-1].BeforeExtra
	}
}

func (d *document) ruleList(name string) *hujson.Value {
	if permissions := member(d.root(), "permissions"); permissions != nil {
		return member(permissions.Value, name)
	}
	return nil
}

func (f File) parseRules(raw []byte) (*document, error) {
	d, err := f.parse(raw)
	if err != nil {
		return nil, err
	}
	if permissions := member(d.root(), "permissions"); permissions != nil && permissions.Value.Kind() != '{' {
		return nil, f.broken(errors.New("permissions must be an object"))
	}
	for _, name := range RuleLists() {
		if list := d.ruleList(name); list != nil && list.Value.Kind() != '[' {
			return nil, f.broken(fmt.Errorf("permissions.%s must be a list", name))
		}
	}
	return d, nil
}
