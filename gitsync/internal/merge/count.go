package merge

import (
	"maps"

	"hubsync/internal/base/redact"
)

// id numbers a distinct identity within one merge, which keeps the counts of a large file small.
type id int32

// catalog gives out the ids.
type catalog struct {
	format   Format
	redactor *redact.Redactor

	ids        map[identity]id
	identities []identity
	keys       []id // each id's redacted form, or unknown
}

const unknown id = -1

func newCatalog(format Format, redactor *redact.Redactor) *catalog {
	return &catalog{format: format, redactor: redactor, ids: map[identity]id{}}
}

func (c *catalog) idOf(of identity) id {
	known, ok := c.ids[of]
	if !ok {
		known = id(len(c.identities))
		c.ids[of] = known
		c.identities = append(c.identities, of)
		c.keys = append(c.keys, unknown)
	}
	return known
}

func (c *catalog) role(of id) role { return c.identities[of].role }

func (c *catalog) text(of id) string { return c.identities[of].text }

// key returns the redacted form, in which units are compared.
func (c *catalog) key(of id) id {
	if c.keys[of] != unknown {
		return c.keys[of]
	}
	redacted := identity{role: c.role(of), text: redact.Placeholder}
	switch {
	case c.identities[of].secret:
	case c.format == Lines:
		redacted.text = string(c.redactor.Record([]byte(c.text(of))))
	default:
		redacted.text = c.redactor.Text(c.text(of))
	}
	key := c.idOf(redacted)
	c.keys[of] = key
	return key
}

// counts holds a number for each redacted unit.
type counts map[id]int32

func (c counts) take(of id) {
	c[of]--
	if c[of] == 0 {
		delete(c, of)
	}
}

// records adds up the counts of records, leaving out the text around them.
func (c *catalog) records(counted counts) (total int) {
	for of, n := range counted {
		if c.role(of) == record {
			total += int(n)
		}
	}
	return total
}

// difference is how a file differs from an earlier one.
type difference struct {
	net    counts
	gained []gain // in the order of the file
}

// gain is a unit that the later file has more often.
type gain struct {
	id     id   // as it was written
	spaced bool // it has a blank line above
}

func (c *catalog) compare(before, after []byte) difference {
	shared := c.format.sharedStart(before, after)
	written := counts{}
	for u := range c.format.split(before[shared:]) {
		written[c.idOf(u.identity)]--
	}
	diff := difference{net: counts{}}
	for u := range c.format.split(after[shared:]) {
		of := c.idOf(u.identity)
		written[of]++
		if written[of] > 0 && u.role != stamp {
			diff.gained = append(diff.gained, gain{of, u.lead != ""})
		}
	}
	for of, n := range written {
		if n != 0 && c.role(of) != stamp {
			diff.net[c.key(of)] += n
		}
	}
	maps.DeleteFunc(diff.net, func(_ id, n int32) bool { return n == 0 })
	return diff
}
