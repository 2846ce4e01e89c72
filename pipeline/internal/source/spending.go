package source

import (
	"path"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/index"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// This file prices what a thread did while its transcript is read. The prices and the causes are those of `cost`.

// MaxWait bounds the time that one call is taken to have cost. Past it, the person was most likely away.
const MaxWait = 5 * time.Minute

// Cost is what something cost, in US dollars at list prices and in minutes of waiting.
type Cost struct{ USD, Minutes float64 }

// Spent is what a session's requests cost within the window. Only Personal fills it in.
type Spent struct {
	USD      [index.CauseOutput + 1]float64 // by cause
	Unpriced int64                          // the tokens that this leaves out
	// StartToken is what one more token at the start of the session's own conversation would have cost, and
	// StartTokens is how many that began with.
	StartToken  float64
	StartTokens int64
	Expenses    []*Expense
	// SkillsRead are the skills whose text came into the context other than through a skill's call or command.
	SkillsRead []string
}

// ExpenseKind says what an Expense is for.
type ExpenseKind string

// The kinds of expense, and what their Name and Size are.
const (
	Skill        = ExpenseKind(transcript.LoadSkill)        // its name, and the bytes of its description
	Server       = ExpenseKind(transcript.LoadServer)       // its name, and the bytes that announce it
	Instructions = ExpenseKind(transcript.LoadInstructions) // the file, and its bytes

	LargeFile    ExpenseKind = "file"    // the file that was read, and the characters that the model was given
	LargeCommand ExpenseKind = "command" // the command or the MCP tool, and the same
	Pause        ExpenseKind = "pause"   // no name, and the tokens beyond the start that were cached again
)

// Expense is a part of a session's spending that has a name. Paths are relative to the project if they lie inside.
type Expense struct {
	Kind   ExpenseKind
	Name   string
	Size   int64
	USD    float64 // for as long as it was in the context
	Time   time.Time
	Source records.Position

	key     transcript.Key
	printed int64 // the characters of a large result in the transcript
}

// request is a priced request to a model.
type request struct {
	key     transcript.Key
	spent   [index.CauseOutput + 1]float32 // in dollars, by cause
	output  int32
	unknown int32 // the tokens without a price
	// startToken and startTokens are as in Spent, and 0 for a subagent.
	startToken  float32
	startTokens int32
}

// meter follows the requests of one thread.
type meter struct {
	index.Thread
	last     transcript.Key
	prompted bool // a person has typed since the last request

	ended  []endedStep // the calls whose results the next request will read
	loaded []*Expense
	large  []*Expense
	// arrived is how many characters of the large results the context has grown by.
	arrived int64
	// startToken is what a token at the start has cost since the loaded things were last charged.
	startToken float64
}

type endedStep struct {
	*Step
	at time.Time
}

func (r *transcriptReader) addLoad(load transcript.Load) {
	p := r.file.partOf(r.file.cursor.Session.ID)
	p.Session = r.file.cursor.Session
	if load.Kind == transcript.LoadSkillText {
		p.skillsRead = append(p.skillsRead, load.Name)
		return
	}
	m := r.threadOf(p, load.Subagent)
	m.chargeLoaded()
	e := &Expense{
		Kind: ExpenseKind(load.Kind), Name: load.Name, Size: int64(load.Bytes),
		Time: load.Time, Source: p.position(load.Line), key: load.Key,
	}
	m.loaded, p.expenses = append(m.loaded, e), append(p.expenses, e)
}

func (m *meter) chargeLoaded() {
	if m.startToken == 0 {
		return
	}
	for _, e := range m.loaded {
		e.USD += m.startToken * float64(e.Size) / index.CharsPerToken
	}
	m.startToken = 0
}

// addResult notes a call's end, and names its result if that is large.
func (r *transcriptReader) addResult(call openCall, ended toolcall.Call, step *Step, result *transcript.Event) {
	m := r.threadOf(call.part, call.subagent)
	m.ended = append(m.ended, endedStep{step, result.Time})
	step.Cost.Minutes = min(step.Took, MaxWait).Minutes()
	if !r.personal {
		return
	}
	// An agent without a tool for skills prints their files.
	for rest := ended.Command; strings.Contains(rest, "SKILL.md"); {
		folder, after, _ := strings.Cut(rest, "SKILL.md")
		call.part.skillsRead, rest = append(call.part.skillsRead, r.shared(path.Base(files.Slashed(folder)))), after
	}
	if chars := result.LargeChars(); chars > 0 {
		e := &Expense{Size: chars, printed: chars, Time: step.Time, Source: step.Source, key: result.Key}
		e.Kind, e.Name = printed(ended)
		m.large, call.part.expenses = append(m.large, e), append(call.part.expenses, e)
	}
}

// printed returns what a call's result came from. The name is "" unless that is one thing.
func printed(call toolcall.Call) (kind ExpenseKind, name string) {
	commands := slices.DeleteFunc(slices.Clone(call.Commands), func(c toolcall.Command) bool { return c.Program == "cd" })
	switch {
	case call.Op == toolcall.Read:
		return LargeFile, call.Path
	case transcript.ServerOf(call.Tool) != "":
		return LargeCommand, call.Tool
	case len(commands) != 1:
		return LargeCommand, ""
	case commands[0].File != "":
		return LargeFile, commands[0].File
	case toolcall.IsLookup(commands[0].Program):
		// A search prints something else each time.
		return LargeCommand, ""
	}
	return LargeCommand, commands[0].Typed()
}

func (r *transcriptReader) addRequest(p *part, e *transcript.Event) {
	m, reply := r.threadOf(p, e.Subagent), index.ReplyOf(e)
	m.Follow(&reply)
	var spent index.ByCause
	if r.window.Holds(e.Time) {
		spent = r.prices.ByCause(&reply)
	}
	total, priced := spent.Total(), request{key: e.Key, output: int32(min(reply.Output, 1<<30))}
	if e.Key != m.last && !reply.Apart && reply.Prompt() > 0 {
		m.last = e.Key
		m.chargeCalls(total.USD-spent[index.CauseColdCache].USD, e.Time)
		startToken := m.chargeCarried(reply.Context, &spent)
		if e.Subagent == "" {
			priced.startToken, priced.startTokens = float32(startToken), int32(min(reply.Context.Start, 1<<30))
			r.addPause(p, e, &reply, m.prompted, spent[index.CauseColdCache])
		}
		m.prompted = false
	}
	if r.personal && total != (index.Spending{}) {
		for cause := range spent {
			priced.spent[cause] = float32(spent[cause].USD)
		}
		priced.unknown = int32(min(total.Unpriced, 1<<30))
		p.requests = append(p.requests, priced)
	}
}

// chargeCalls shares a request between the calls whose results it read. Had they not been made, it would not be.
func (m *meter) chargeCalls(usd float64, at time.Time) {
	for _, step := range m.ended {
		share, waited := 1/float64(len(m.ended)), at.Sub(step.at)
		step.Cost.USD = share * usd
		if !m.prompted && waited > 0 {
			step.Cost.Minutes += share * min(waited, MaxWait).Minutes()
		}
	}
	m.ended = m.ended[:0]
}

// chargeCarried charges a request to what lay in its context. It returns what a token at its start cost.
func (m *meter) chargeCarried(context index.Context, spent *index.ByCause) (startToken float64) {
	if context.Shrank {
		m.chargeLoaded()
		// The client records again what it loads after a compaction.
		m.loaded, m.large, m.arrived = nil, nil, 0
	}
	if start := spent[index.CauseStart]; start.Tokens() > 0 {
		startToken = start.USD / float64(start.Tokens())
	}
	m.startToken += startToken
	m.arrived += context.NewLarge * index.CharsPerToken
	var printed int64
	for _, e := range m.large {
		printed += e.printed
	}
	for _, e := range m.large {
		// Codex records all that a command printed, however little of it the model was given.
		share := float64(e.printed) / float64(printed)
		e.USD, e.Size = e.USD+share*spent[index.CauseLargeOutput].USD, min(e.printed, int64(share*float64(m.arrived)))
	}
	return startToken
}

// addPause notes a request that found its cache expired because the person had been away.
func (r *transcriptReader) addPause(
	p *part, e *transcript.Event, reply *index.Reply, prompted bool, cold index.Spending,
) {
	// Without a prompt, a shorter wait is more likely a long command's. A cache that lasts an hour outlives it too.
	expiry := time.Hour
	if prompted && reply.CacheWrite1h == 0 {
		expiry = 5 * time.Minute
	}
	size := min(cold.Tokens(), reply.Prompt()-reply.Context.Start)
	if r.personal && reply.Context.Pause > expiry && size > 0 {
		p.expenses = append(p.expenses, &Expense{
			Kind: Pause, Size: size, USD: cold.USD * float64(size) / float64(cold.Tokens()),
			Time: e.Time, Source: p.position(e.At.Line), key: e.Key + 1,
		})
	}
}

// spendOnce gives each request and expense to the first of the sessions that has it, and to that only once.
func spendOnce(inputs []*sessionInput) {
	type owned struct {
		*request
		by *Spent
	}
	requests, expenses := map[transcript.Key]owned{}, map[transcript.Key]*Expense{}
	for _, input := range inputs {
		for _, p := range input.transcripts {
			for i := range p.requests {
				r := &p.requests[i]
				first, known := requests[r.key]
				if !known {
					requests[r.key] = owned{r, &input.spent}
					input.spent.add(r, 1)
					input.spent.StartToken += float64(r.startToken)
					input.spent.StartTokens = max(input.spent.StartTokens, int64(r.startTokens))
				} else if r.output > first.output {
					// The reply was first told of while it streamed in.
					first.by.add(first.request, -1)
					first.by.add(r, 1)
					requests[r.key] = owned{r, first.by}
				}
			}
			for _, e := range p.expenses {
				if first := expenses[e.key]; first != nil {
					first.USD = max(first.USD, e.USD)
				} else {
					expenses[e.key], input.spent.Expenses = e, append(input.spent.Expenses, e)
				}
			}
			input.spent.SkillsRead = append(input.spent.SkillsRead, p.skillsRead...)
			p.requests, p.expenses = nil, nil
		}
	}
}

func (s *Spent) add(r *request, sign int64) {
	for cause, usd := range r.spent {
		s.USD[cause] += float64(sign) * float64(usd)
	}
	s.Unpriced += sign * int64(r.unknown)
}

// within names the files of the expenses as the session's project does.
func (s Spent) within(root string) Spent {
	for _, e := range s.Expenses {
		if e.Name != "" && (e.Kind == Instructions || e.Kind == LargeFile) {
			e.Name = relativeTo(root, e.Name)
		}
	}
	return s
}
