package sessions

import (
	"hubsync/internal/workqueue"
	"hubsync/internal/wrkid"
)

// relations gives, by wrkid.Canonical, the items that each item's frontmatter names.
type relations map[string][]string

func relationsOf(items []workqueue.Item) relations {
	related := relations{}
	for _, item := range items {
		key := wrkid.Canonical(item.ID)
		for _, field := range []string{"parent", "children", "related", "blocked_by", "blocks", "depends_on"} {
			for _, id := range wrkid.Find(item.Field(field)) {
				related[key] = append(related[key], wrkid.Canonical(id))
			}
		}
	}
	return related
}

// separate returns one id for each task among ids. Items are one task if one
// names another, or they name the same third, such as a parent.
func (r relations) separate(ids []string) (tasks []string) {
	joined := map[string]string{}
	var root func(key string) string
	root = func(key string) string {
		if joined[key] == "" {
			return key
		}
		joined[key] = root(joined[key])
		return joined[key]
	}
	for _, id := range ids {
		for _, other := range r[wrkid.Canonical(id)] {
			if a, b := root(wrkid.Canonical(id)), root(other); a != b {
				joined[a] = b
			}
		}
	}
	seen := map[string]bool{}
	for _, id := range ids {
		if task := root(wrkid.Canonical(id)); !seen[task] {
			seen[task] = true
			tasks = append(tasks, id)
		}
	}
	return tasks
}
