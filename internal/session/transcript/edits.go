package transcript

import "cmp"

// Replacement is a text that an editing call takes out of its file, and the text that it puts there instead.
type Replacement struct{ Old, New string }

// Replacements returns what an editing call asks for. It returns none for a patch, whose Text is a diff already.
func (e *Event) Replacements() (all []Replacement) {
	add := func(edit *value) {
		old := cmp.Or(edit.get("old_string"), edit.get("old_str"))
		written := cmp.Or(edit.get("new_string"), edit.get("new_str"), edit.get("new_source"), edit.get("content"),
			edit.get("file_text"))
		if written.isString() {
			all = append(all, Replacement{string(old.bytes()), string(written.bytes())})
		}
	}
	add(e.content.value)
	for _, edit := range e.content.value.get("edits").items {
		add(edit)
	}
	return all
}
