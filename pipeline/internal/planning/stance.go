package planning

import (
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

// outcome is how one agent of an ensemble ended.
type outcome string

const (
	answered outcome = "answered"
	noOutput outcome = "no-output"
	timedOut outcome = "timed-out"
	failed   outcome = "failed"
)

var (
	exitPattern  = text.Pattern(`ERROR:.*\bexited\D{0,20}(\d+)`)
	scopePattern = text.Pattern(
		`(?i)\b(out[- ]of[- ]scope|(outside|beyond) (of )?(the |this |its )?(\w+'s )?scope|scope creep)\b`)
	// A heading, or an answer that there is nothing of the kind, raises no concern.
	noConcernPattern = text.Pattern(
		`(?i)^#|:[\s*]*(none|nothing|n/a)?\.?$|\b(no|nothing|not|avoids?)( is)? (out[- ]of|scope creep)`)
)

// outcomeOf reads a stance file. Only a missing CLI leaves NO_OUTPUT at its
// start; a timeout adds an error line after whatever had been written.
func outcomeOf(content string) outcome {
	content = strings.TrimSpace(content)
	exit := exitPattern().FindStringSubmatch(content[strings.LastIndexByte(content, '\n')+1:])
	switch {
	case strings.HasPrefix(content, "NO_OUTPUT:"):
		return noOutput
	case exit != nil && exit[1] == "124":
		return timedOut
	case exit != nil || content == "":
		return failed
	}
	return answered
}

func raisesScope(content string) bool {
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if scopePattern().MatchString(line) && !noConcernPattern().MatchString(line) {
			return true
		}
	}
	return false
}

func providerOf(stance string) string {
	provider, _, _ := strings.Cut(stance, "-")
	return provider
}

// creditSolos counts the SOLO insights of each stance, and those that it could trace to none.
func creditSolos(solos []string, answers map[string]string) (credit map[string]int, untraced int) {
	vocabularies := map[string]map[string]bool{}
	for stance, answer := range answers {
		vocabularies[stance] = stems(answer)
	}
	credit = map[string]int{}
	for _, solo := range solos {
		authors := authorsOf(solo, vocabularies)
		if len(authors) == 0 {
			untraced++
		}
		for _, stance := range authors {
			credit[stance]++
		}
	}
	return credit, untraced
}

// authorsOf returns the stance that a SOLO line names. As a rule it names
// none, and the authors are the answers with most of its words, at least half.
func authorsOf(solo string, vocabularies map[string]map[string]bool) (authors []string) {
	wanted := stems(solo)
	best := max(1, (len(wanted)+1)/2)
	for stance, vocabulary := range rule.InOrder(vocabularies) {
		if slices.Contains(strings.FieldsFunc(strings.ToLower(solo), separatesNames), stance) {
			return []string{stance}
		}
		shared := 0
		for stem := range wanted {
			if vocabulary[stem] {
				shared++
			}
		}
		if shared > best {
			best, authors = shared, nil
		}
		if shared == best {
			authors = append(authors, stance)
		}
	}
	return authors
}

func separatesNames(r rune) bool { return strings.ContainsRune(" \t()[],.:;`*—", r) }

// stems returns the starts of the longer words, so that "rounding" meets "rounded".
func stems(s string) map[string]bool {
	const shortest, length = 4, 5
	found := map[string]bool{}
	for _, word := range text.Words(s) {
		if letters := []rune(word); len(letters) >= shortest {
			found[string(letters[:min(len(letters), length)])] = true
		}
	}
	return found
}
