package lesson

import (
	"cmp"
	"iter"
	"slices"

	"hubsync/internal/session/toolcall"
)

// Compact returns the observations in order of time, without repeats and without the successes that end nothing.
// Those are most of what a Learner yields, so pass all observations through it before you publish any.
func Compact(observations []Observation) []Observation {
	return CompactSorted(slices.Values(inOrder(observations)))
}

// CompactSorted is Compact for observations that come in order of time and then of line. A long history has too
// many successes to hold them all at once.
func CompactSorted(observations iter.Seq[Observation]) []Observation {
	c := compaction{
		seen: map[Observation]bool{}, byMistake: map[toolcall.Mistake][]*trouble{}, byClue: map[string][]*trouble{},
	}
	for o := range observations {
		switch {
		case o.Event != Worked:
			c.failed(o)
		case o.Did == Success{}:
			for _, t := range c.byMistake[o.Mistake] {
				c.end(t, o.Origin)
			}
		default:
			did := o.Did.unpacked()
			for _, clue := range did.clues() {
				for _, t := range c.byClue[clue] {
					if did.ends(&t.failed, t.fix) {
						c.end(t, o.Origin)
					}
				}
			}
		}
	}
	return c.kept
}

type compaction struct {
	kept      []Observation
	seen      map[Observation]bool
	byMistake map[toolcall.Mistake][]*trouble
	byClue    map[string][]*trouble
}

// site is a project on one machine.
type site struct{ project, machine string }

func siteOf(o Origin) site { return site{o.Project, o.Machine} }

// trouble is the last failure of one mistake at one site.
type trouble struct {
	failed Observation
	fix    Fix
	ended  map[site]bool // where a success has been seen since
}

func (c *compaction) failed(o Observation) {
	same := o
	if same.Time = o.Time.UTC(); o.Call != 0 {
		same.Origin = Origin{Call: o.Call, Project: o.Project, Machine: o.Machine}
	}
	if c.seen[same] {
		return
	}
	c.seen[same], c.kept = true, append(c.kept, o)
	known := c.byMistake[o.Mistake]
	at := slices.IndexFunc(known, func(t *trouble) bool { return siteOf(t.failed.Origin) == siteOf(o.Origin) })
	if at < 0 {
		at, known = len(known), append(known, &trouble{})
		c.byMistake[o.Mistake] = known
	}
	t := known[at]
	*t = trouble{failed: o, fix: cmp.Or(o.Fix, t.fix), ended: map[site]bool{}}
	for _, clue := range cluesOf(o) {
		c.byClue[clue] = with(c.byClue[clue], t)
	}
}

// end keeps the first success at each site that has a bearing on a trouble.
func (c *compaction) end(t *trouble, at Origin) {
	isNear := at.Project == t.failed.Project || at.Machine == t.failed.Machine && reachOf(t.failed, t.fix) != ofProject
	if !isNear || t.ended[siteOf(at)] || at.Time.Sub(t.failed.Time) > Lifetime {
		return
	}
	t.ended[siteOf(at)] = true
	if o := (Observation{Origin: at, Event: Worked, Mistake: t.failed.Mistake}); !c.seen[o] {
		c.seen[o], c.kept = true, append(c.kept, o)
	}
}
