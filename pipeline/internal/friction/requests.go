package friction

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

const (
	minRequests = 5
	// A sentence of so many words may be an instruction, in any language.
	minSentenceWords, maxSentenceWords = 3, 16
)

// Words that tell a standing instruction from the day's work.
const (
	// What follows one of these says how the work is to be done.
	directingWords = "update run use keep check bump format follow avoid include mention squash rebase answer reply"
	// What follows one of these is the work itself, unless it is one of the chores.
	makingWords   = "add write create"
	chores        = "test tests docs documentation docstrings changelog changeset comments"
	absoluteWords = "always never dont"
	leadingWords  = "and then also please now first just lets to you should must"
	fillerWords   = "a an the our my your some any"
	// A sentence of only these words steers the moment, and is nothing to write down.
	routineWords = "yes no ok okay sure thanks thank please go ahead on continue proceed do it this that these them " +
		"all and then now also a an the to for with of in up is was looks sounds good great fine perfect try again " +
		"commit push pr pull request create open make merge changes change fix implement plan following next one " +
		"lets can you i we me my what where left off from add work works done keep going out if"
	// A sentence that opens so reports, asks, or names the day's task.
	notOrders = "fix implement why what how where i ive im it its this that thats the there here"
	notLabels = "error warning note http https file line fix feat chore docs test at todo example question info debug"
)

// phrase is some words, with the prompts that hold them.
type phrase struct {
	inProject
	tally
	prompts []sighting
}

// requests finds the short instructions that the user types in session after session.
func requests(ctx context.Context, in *phase.Input) (verdict phase.Verdict) {
	h := historyOf(ctx, in)
	typed := h.phrases()
	slices.SortFunc(typed, func(a, b phrase) int {
		return cmp.Or(len(b.Sessions)-len(a.Sessions), len(b.name)-len(a.name),
			cmp.Compare(a.name, b.name), cmp.Compare(a.project, b.project))
	})
	told := map[phase.Evidence]bool{}
	for _, p := range typed {
		// Several phrases of the same prompts are one request.
		fresh := map[phase.Evidence]bool{}
		for _, prompt := range p.prompts {
			if !told[prompt.Evidence] {
				fresh[prompt.Evidence] = true
			}
		}
		if len(fresh) < minRequests {
			continue
		}
		maps.Copy(told, fresh)
		f := h.finding(p.tally, p.name, fmt.Sprintf("You typed %q %s", p.name, p.InSessions()))
		f.Fix = "Say it once in the project's CLAUDE.md or AGENTS.md, with when it applies, and sessions will know " +
			"without being told."
		verdict.Add(f)
	}
	return verdict
}

// phrases returns the phrases that enough sessions were told.
func (h *history) phrases() (often []phrase) {
	typed := map[inProject][]sighting{}
	for _, s := range h.recent {
		for _, aside := range s.Asides {
			if aside.Kind != source.AsideRequest || !h.window.Holds(aside.Time) {
				continue
			}
			for _, words := range instructionsIn(aside.Text) {
				key := inProject{s.Project, words}
				typed[key] = append(typed[key], s.saw(aside.Time, 1, aside.Source))
			}
		}
	}
	for key, prompts := range typed {
		if t := tallyOf(prompts); len(t.Sessions) >= minRequests {
			often = append(often, phrase{key, t, prompts})
		}
	}
	return often
}

var (
	plainNegations = strings.NewReplacer("'", "", "’", "", "do not ", "dont ")
	sentenceEnds   = strings.NewReplacer(". ", "\n", "! ", "\n", "; ", "\n", "? ", "?\n", "。", "\n")
)

// instructionsIn returns the phrases of a prompt that may be standing instructions, in lower case.
func instructionsIn(prompt string) (phrases []string) {
	prompt = plainNegations.Replace(strings.ToLower(prompt))
	phrases = labelsIn(prompt)
	for sentence := range strings.Lines(sentenceEnds.Replace(prompt)) {
		if isInstruction(sentence) {
			phrases = append(phrases, strings.Trim(text.Line(sentence), ".!"))
		}
		for clause := range strings.SplitSeq(sentence, ",") {
			phrases = append(phrases, directionsIn(text.Words(clause))...)
		}
	}
	for i, words := range phrases {
		phrases[i] = strings.ReplaceAll(words, "dont ", "don't ")
	}
	slices.Sort(phrases)
	return slices.Compact(phrases)
}

func isInstruction(sentence string) bool {
	words := text.Words(sentence)
	size := len(words)
	// Chinese and Japanese have no spaces, and about two characters to a word.
	if strings.ContainsFunc(sentence, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana) }) {
		size = utf8.RuneCountInString(sentence) / 2
	}
	return len(words) > 0 && minSentenceWords <= size && size <= maxSentenceWords &&
		!strings.ContainsAny(sentence, "?？…") && !text.Among(words[0], notOrders) &&
		slices.ContainsFunc(words, func(word string) bool { return !text.Among(word, routineWords) })
}

// directionsIn returns phrases such as "update readme" and "never use mocks".
func directionsIn(words []string) (phrases []string) {
	words = slices.DeleteFunc(words, func(word string) bool { return text.Among(word, fillerWords) })
	for i := 0; i+1 < len(words); i++ {
		verb, object := words[i], words[i+1]
		switch {
		case i > 0 && !text.Among(words[i-1], leadingWords):
		case text.Among(verb, absoluteWords) && i+2 < len(words) && !text.Among(words[i+2], routineWords):
			phrases = append(phrases, strings.Join(words[i:i+3], " "))
		case text.Among(verb, directingWords) && !text.Among(object, routineWords),
			text.Among(verb, makingWords) && text.Among(object, chores):
			phrases = append(phrases, verb+" "+object)
		}
	}
	return phrases
}

// labelsIn returns phrases such as "team: billing".
func labelsIn(prompt string) (phrases []string) {
	parts := strings.Split(prompt, ":")
	for i := 1; i < len(parts); i++ {
		before, after := text.Words(parts[i-1]), text.Words(parts[i])
		if len(before) == 0 || len(after) == 0 {
			continue
		}
		label, value := before[len(before)-1], after[0]
		adjoin := strings.HasSuffix(parts[i-1], label) && strings.HasPrefix(strings.TrimLeft(parts[i], " "), value)
		if adjoin && !text.Among(label, notLabels) && !text.Among(label, routineWords) && !text.Among(value, routineWords) &&
			!strings.ContainsAny(value[:1], "0123456789") {
			phrases = append(phrases, label+": "+value)
		}
	}
	return phrases
}
