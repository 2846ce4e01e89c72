package rule

// Figures are what phases hand to the report beside their findings.
type Figures struct {
	// Sessions are those of the last day, scored by the quality rules.
	Sessions []SessionScore `json:"sessions"`
	Trends   []Trend        `json:"correction_trends"`
	HotFiles []HotFile      `json:"hot_files"`
	Items    []ItemState    `json:"items"`
}

// add joins more figures to these. The scores that several rules gave one session become one.
func (f *Figures) add(more Figures) {
	places := map[string]int{}
	for i, score := range f.Sessions {
		places[score.Session] = i
	}
	for _, score := range more.Sessions {
		if i, known := places[score.Session]; known {
			f.Sessions[i].Checked += score.Checked
			f.Sessions[i].Flags = append(f.Sessions[i].Flags, score.Flags...)
		} else {
			f.Sessions = append(f.Sessions, score)
		}
	}
	f.Trends = append(f.Trends, more.Trends...)
	f.HotFiles = append(f.HotFiles, more.HotFiles...)
	f.Items = append(f.Items, more.Items...)
}

// Figures returns those of every phase.
func (o Outcomes) Figures() (all Figures) {
	for _, outcome := range o {
		all.add(outcome.Figures)
	}
	return all
}

// SessionScore is one session as the quality rules saw it.
type SessionScore struct {
	Session string   `json:"session"`
	Machine string   `json:"machine,omitempty"`
	Calls   int      `json:"calls"`
	Checked int      `json:"rules_checked"` // the rules that had their signal
	Flags   []string `json:"flags"`         // the rules that fired

	Flagged bool `json:"-"` // by the one rule that gives this score, whose name the runner then puts in Flags
}

// Trend is one group of corrections, less noise.
type Trend struct {
	Group     string  `json:"group"`
	ThisWeek  int     `json:"this_week"`
	LastWeek  int     `json:"last_week"`
	Mean      float64 `json:"four_week_mean"`
	Weeks     []int   `json:"weeks_oldest_first"`
	Escalated bool    `json:"escalated"`
}

// HotFile is a file and its corrections this week, less noise.
type HotFile struct {
	File  string `json:"file"`
	Count int    `json:"count"`
}

// ItemState is what became of an item that the pipeline filed.
type ItemState struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	State  string `json:"state"`            // open, stale, actioned, reopened or rejected
	Effect string `json:"effect,omitempty"` // of an actioned item on its pattern
	Judged bool   `json:"judged,omitempty"` // this run gave the verdict
}
