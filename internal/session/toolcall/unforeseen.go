package toolcall

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"hubsync/internal/base/text"
)

// Phrases, separated by "|", of errors that do not tell of a mistake.
const (
	// vague say no more than that something failed, or are a slip in a line that was typed once.
	vague = "exit code|exit status|exited with|task failed|command failed|command timed out|elifecycle|***|" +
		"interrupted|sibling tool call|syntax|parse|traceback|jq: error|test failed|tests failed|failed test|" +
		"typeerror|attributeerror|nameerror|keyerror|indexerror|valueerror|referenceerror|jsondecodeerror|assert"
	// ofGit are how git says that the work is not ready for a step.
	ofGit = "conflict|nothing to commit|no changes added|already exists|rejected|failed to push|would be overwritten|" +
		"uncommitted|unstaged|did not match any file|unknown revision|divergent|could not apply|bad revision"
	// ofGuards are how a tool says that it will not, as opposed to cannot.
	ofGuards = "denied|refusing|refuses|refused to|forbid|not allowed|not permitted|policy|protected|blocked|" +
		"guard|confirm|production|permission|approv|unauthori|" +
		"must not|do not |don't |never |frozen|freeze|override|bypass|unsafe|dangerous|" +
		"disabled|prohibit|restrict|are you sure|on purpose"
	// ofSecrets show that a quoted word may be a secret.
	ofSecrets = "password|passphrase|token|secret|credential|key|auth|login|code"
	// ofChecks are how a check says that the code is not right yet.
	ofChecks = "expected|failing|--- fail|build failed|could not compile|error ts|error[e|found error|errors|" +
		"problems|timed out|timeout|aborted"
)

// A check's output is about the code under test, unless it is so short that the check never began.
const maxUnbegunLines = 6

// unforeseen recognises a failure by its words alone, so that it can be seen to recur.
func (r *reading) unforeseen() Call {
	if !r.failed() {
		return r.Call
	}
	seen := r.Call
	seen.Mistake.Kind = Unforeseen
	if len(r.commands) > 0 {
		seen.Mistake.Program = r.commands[seen.At].Shape()
	} else if strings.HasPrefix(r.Tool, "mcp__") && IsName(r.Tool) {
		seen.Mistake.Program = r.Tool
	}
	if seen.Mistake.Program == "" {
		return r.Call
	}
	output := slices.DeleteFunc(slices.Collect(lines(r.output, failedEndBytes)), isFrame)
	if len(output) == 0 {
		return r.Call
	}
	isCheck := len(r.commands) > 0 && r.commands[seen.At].Purpose() >= Build
	at := slices.IndexFunc(output, isComplaint)
	if at < 0 && (isCheck || len(output) > maxUnbegunLines) {
		return r.Call
	}
	// Python names the cause last.
	if strings.Contains(r.output, "Traceback (most recent") {
		at = len(output) - 1
	}
	seen.Quote = output[max(at, 0)]
	if slices.Contains(r.secretLines, seen.Quote) {
		return r.Call
	}
	words := steadyWords(seen.Quote)
	isGit := text.OneOf(firstWord(seen.Mistake.Program), "git", "gh")
	if len(words) < 2 || says(seen.Quote, vague) || isGit && says(seen.Quote, ofGit) || r.mayHavePrinted(seen) {
		return r.Call
	}
	seen.Doubtful = isCheck && (isReport(output) || says(seen.Quote, ofChecks))
	seen.Mistake.Name = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(words, " "))))
	seen.Guarded = slices.ContainsFunc(output, func(line string) bool { return says(line, ofGuards) })
	seen.Hint = suggestion(output)
	if len(r.commands) > 0 && !seen.Doubtful && !seen.Guarded {
		r.blameQuotedWord(&seen)
	}
	if seen.Mistake.Kind == BadWord {
		seen.Hint = namesIn(output[:min(len(output), maxUnbegunLines)])
	}
	return seen
}

// blameQuotedWord makes the mistake a BadWord if the error quotes a flag or the first word of the call.
// It needs no wording, and so no knowledge of the tool.
func (r *reading) blameQuotedWord(seen *Call) {
	if says(seen.Quote, ofSecrets) {
		return
	}
	c := r.commands[seen.At]
	subcommand := c.Sub[strings.LastIndex(c.Sub, " ")+1:]
	for word := range strings.FieldsSeq(seen.Quote) {
		word = strings.TrimRight(word, ".,:;")
		bare := strings.Trim(word, quotes+"‘’“”()[]<>")
		isQuoted := bare != word && !strings.ContainsAny(bare, "0123456789")
		switch flag, _, _ := strings.Cut(bare, "="); {
		case len(flag) > 1 && hasWord(c.Flags, flag):
			seen.Mistake.Name = flag
		// What a well-known tool is given first is the user's own: a branch, a package, a container.
		case isQuoted && bare != "" && bare == c.Word && !isUsualProgram(c.Program):
			seen.Mistake.Name = bare
		case isQuoted && bare != "" && bare == subcommand && !isUsualProgram(c.Program):
			seen.Mistake.Program, seen.Mistake.Name = strings.TrimSuffix(c.Shape(), " "+bare), bare
		default:
			continue
		}
		seen.Mistake.Kind = BadWord
		return
	}
}

// namesIn returns the words of an error that could be a subcommand. Like a suggestion, they are only compared.
func namesIn(output []string) string {
	words := strings.FieldsFunc(strings.Join(output, " "), isNoNameRune)
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".:")
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return !IsName(word) }), " ")
}

// suggestion returns the command that an error asks for, as in "run `shop warmup` first", or "".
// It is never repeated, only compared with what the agent then typed.
func suggestion(output []string) string {
	for _, line := range output {
		if _, rest, found := strings.Cut(lowered(line), "run "); found {
			if command, _ := nameAfter(line[len(line)-len(rest):]); IsPhrase(command) {
				return command
			}
		}
	}
	return ""
}

// mayHavePrinted reports whether the error could be a line of a file that the call only looked at.
func (r *reading) mayHavePrinted(seen Call) bool {
	if len(r.commands) == 0 || r.runsSomething() {
		return false
	}
	speaker := strings.TrimSuffix(firstWord(seen.Quote), ":")
	return speaker != "fatal" && speaker != r.commands[seen.At].Program
}

// frames are how the lines open that an agent or a task runner puts around the output.
var frames = []string{
	"$ ", "> ", "### ", "Exit code", "Exit Code: ", "Process exited ", "Chunk ID: ", "Wall time", "Original token count",
	"Total output lines", "Process Group ", "<untrusted_context>", "</untrusted_context>", "Command: ", "Directory: ",
	"Error: (none)", "Signal: ", "Background PIDs", "(empty)",
}

func isFrame(line string) bool {
	return slices.ContainsFunc(frames, func(frame string) bool { return strings.HasPrefix(line, frame) })
}

func isComplaint(line string) bool {
	lower := lowered(line)
	return !strings.HasPrefix(lower, "warn") && !strings.HasPrefix(lower, "hint") && !strings.HasPrefix(lower, "usage") &&
		(strings.Contains(lower, "error") ||
			mentions(line, "fatal", "failed", "cannot", "unable", "denied", "refused", "invalid", "not", "no"))
}

func says(line, phrases string) bool {
	lower := strings.ReplaceAll(lowered(line), "unexpected", "")
	for phrase := range strings.SplitSeq(phrases, "|") {
		if strings.Contains(lower, phrase) {
			return true
		}
	}
	return false
}

// isReport tells what a check found in the code from the reason why it could not start.
func isReport(output []string) bool {
	return len(output) > maxUnbegunLines || slices.ContainsFunc(output, func(line string) bool {
		file, rest, _ := strings.Cut(firstWord(line), ":")
		return strings.Contains(file, ".") && rest != "" && unicode.IsDigit(rune(rest[0]))
	})
}

// steadyWords returns the words of an error that stay the same from one time to the next: no numbers, ids or paths.
func steadyWords(line string) []string {
	return slices.DeleteFunc(strings.Fields(strings.ToLower(line)), func(word string) bool {
		return strings.ContainsAny(word, `0123456789/\`) || !strings.ContainsFunc(word, unicode.IsLetter)
	})
}
