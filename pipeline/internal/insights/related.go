package insights

import (
	"hubsync/internal/toolcall"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/activity"
)

// relations gives, by activity.WorkKey, the items that each item's frontmatter names.
type relations map[string][]string

func relationsOf(items []workqueue.Item) relations {
	related := relations{}
	for _, item := range items {
		key := activity.WorkKey(item.ID)
		for _, field := range []string{"parent", "children", "related", "blocked_by", "blocks", "depends_on"} {
			for _, id := range toolcall.WRKs(item.Field(field)) {
				related[key] = append(related[key], activity.WorkKey(id))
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
		for _, other := range r[activity.WorkKey(id)] {
			if a, b := root(activity.WorkKey(id)), root(other); a != b {
				joined[a] = b
			}
		}
	}
	seen := map[string]bool{}
	for _, id := range ids {
		if task := root(activity.WorkKey(id)); !seen[task] {
			seen[task], tasks = true, append(tasks, id)
		}
	}
	return tasks
}
