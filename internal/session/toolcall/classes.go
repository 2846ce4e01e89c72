package toolcall

import (
	"cmp"
	"strings"
)

// The error classes that callers treat apart from the rest. The first four are outcomes too.
const (
	Interrupted = "interrupted" // the user stopped the call
	Rejected    = "rejected"    // the user refused it
	Blocked     = "blocked"     // a hook or a permission rule refused it
	Cancelled   = "cancelled"   // it was not run, because a call beside it failed
	OtherError  = "error"
)

const (
	circularImport   = "circular-import"
	godObject        = "god-object"
	hardcodedLiteral = "hardcoded-literal"
	unusedCode       = "unused-code"
	formatting       = "formatting"
)

// wording is a class with the phrases that show it, in lower case and separated by |.
type wording struct{ class, phrases string }

// stops are how clients say that a call did not run to its end.
var stops = [...]wording{
	{Cancelled, "sibling tool call errored|cancelled: parallel tool call|streaming fallback - tool execution discarded"},
	{Rejected, "user doesn't want to|tool use was rejected|rejected by user|user did not allow|user denied"},
	{Interrupted, "interrupted by user|aborted by user|cancelled by user|user cancelled"},
	{Blocked, "hook error|blocked by hook|operation blocked|requested permissions to|permission to use|" +
		"requires approval|require approval|auto mode cannot|denied by policy|blocked by policy|" +
		"permission for this action|denied this tool|tool execution blocked|blocked by pretooluse hook"},
}

// errorClasses sorts the failures that show no mistake of a kind with a class of its own. The first match wins.
var errorClasses = [...]wording{
	{"edit-no-match", "string to replace not found|failed to find expected lines|could not find the string to replace"},
	{"edit-ambiguous", "matches of the string to replace"},
	{"edit-no-change", "no changes to make"},
	{"file-not-read", "has not been read yet"},
	{"file-changed", "modified since read|unexpectedly modified"},
	{"invalid-input", "inputvalidationerror|input validation error|argument validation error"},
	{"too-large", "exceeds maximum allowed"},
	{"unknown-skill", "unknown skill"},
	{"unknown-tool", "no such tool available"},
	{"command-not-found", "command not found|is not recognized as|exit code 127|could not locate executable|" +
		"executable file not found"},
	{"unknown-subcommand", "unrecognized subcommand|unknown subcommand|unknown command|no such command|" +
		"is not a git command|missing script|script not found|no rule to make target|no task named"},
	{"unknown-option", "unknown flag|unknown shorthand flag|unknown option|unrecognized option|illegal option|" +
		"invalid option|unexpected argument|unrecognized arguments|no such option|flag provided but not defined|" +
		"parameter cannot be found"},
	{circularImport, "circular import|import cycle|cyclic import|cyclic-import|circular dependency|" +
		"dependency cycle|no-cycle"},
	{godObject, "god object|god class|too-many-instance-attributes|too-many-public-methods|too many public methods"},
	{hardcodedLiteral, "hardcoded|hard-coded|magic number|magic value|no-magic-numbers|plr2004"},
	{"merge-conflict", "merge conflict|unmerged files|error: could not apply|is not mergeable"},
	{"wrong-folder", "not a git repository|go.mod file not found|does not contain main module|cannot find main module|" +
		"could not find `cargo.toml`|could not read package.json|no makefile found"},
	{"import-error", "modulenotfounderror|importerror|no module named|cannot find module|cannot find package|" +
		"unresolved import|no required module"},
	{"yaml-parse", "yaml.scanner|yaml.parser|yamlexception|yaml: line|yaml parse|mapping values are not allowed"},
	{"json-parse", "jsondecodeerror|not valid json|invalid json|unexpected end of json|in json at position"},
	{"syntax-error", "syntaxerror|syntax error|indentationerror|parse error|unexpected token|unexpected eof while"},
	{"null-reference", "nonetype|nil pointer|nullpointer|nullreference|properties of undefined|properties of null"},
	{"undefined-name", "nameerror|referenceerror|undefined name|undefined:|is not defined|attributeerror|" +
		"unbound variable|cannot find name|has no field or method"},
	{"type-error", "typeerror|incompatible type|mismatched types|not assignable to|cannot use |error ts|" +
		"arguments in call to"},
	{"missing-key", "keyerror|indexerror|index out of range"},
	{"assertion", "assertionerror|assertion failed|assert |--- fail|expect(|tests failed|test failed|failed test|" +
		"not ok |(fail) "},
	{unusedCode, "imported but unused|and not used|never used|no-unused-|nounused|unused variable|unused import|" +
		"appears unused"},
	{formatting, "line too long|would reformat|would be reformatted|trailing whitespace|code style issues|" +
		"not properly formatted|formatter would have printed"},
	{"build-failed", "build failed|setup failed]|could not compile|compilation failed"},
	{"lint-failed", "errors were emitted while running checks| issues:\n|problems (|problem ("},
	{"signing", "failed to sign the data|failed to write commit object"},
	{"locked", ".lock': file exists|database is locked|could not get lock"},
	{"push-rejected", "failed to push some refs"},
	{"local-changes", "would be overwritten by|you have unstaged changes|commit or stash them"},
	{"nothing-to-commit", "nothing to commit|no changes added to commit|nothing added to commit"},
	{"ignored-file", "ignored by one of your .gitignore"},
	{"timeout", "timed out|timeouterror|deadline exceeded"},
	{"no-match", "no matches found|did not match any"},
	{"file-not-found", "no such file|does not exist|filenotfounderror|enoent|file not found|cannot find path"},
	{"is-a-folder", "eisdir|is a directory"},
	{"not-found", "could not resolve to a|http 404|status code 404|repository not found|unknown revision"},
	{"already-exists", "already exists|address already in use|eaddrinuse"},
	{"login", "http 401|authentication failed|not logged in|bad credentials"},
	{"permission", "permission denied|permissionerror|access is denied|eacces|operation not permitted|http 403"},
	{"network", "connection refused|could not resolve host|network is unreachable|connection reset|econnrefused|" +
		"enotfound|no such host|failure in name resolution"},
	{"exit-status", "exit code|exited with code"},
}

const (
	// classEndBytes is how much of each end of an error decides its class. Further in, a log has every kind of word.
	classEndBytes = 2 << 10
	// stopBytes is how far into an error the client's own words reach.
	stopBytes = 256
)

// ErrorClass returns the word from a fixed vocabulary that fits a call's error. It is never "".
func ErrorClass(errorText string) string { return cmp.Or(Stopped(errorText), failureClass(errorText)) }

func failureClass(errorText string) string {
	return cmp.Or(errorClass(ends(errorText, classEndBytes)), OtherError)
}

// Stopped returns the class of an error that says that its call was refused, interrupted or cancelled, or else "".
func Stopped(errorText string) string {
	start := errorText[:min(len(errorText), stopBytes)]
	// What follows an exit code is a program's output, whose words are not the client's.
	if strings.HasPrefix(start, "Exit code ") {
		if strings.Contains(start, "\n[Request interrupted by user") {
			return Interrupted
		}
		return ""
	}
	start, _, _ = strings.Cut(strings.TrimSpace(start), "\n")
	return stopClass(start)
}

// ends leaves out the middle of a long text, since tools name the cause first or last.
func ends(text string, bytes int) string {
	if len(text) <= 2*bytes {
		return text
	}
	return text[:bytes] + "\n" + text[len(text)-bytes:]
}

var stopClass, errorClass = classifier(stops[:]), classifier(errorClasses[:])

// classifier returns a function that finds the class of the first wording in a text, or "".
func classifier(wordings []wording) func(text string) string {
	set := lazyPhrases(func() (groups []string) {
		for _, known := range wordings {
			groups = append(groups, known.phrases)
		}
		return groups
	})
	return func(text string) string {
		if first := set.First(strings.ToLower(text)); first >= 0 {
			return wordings[first].class
		}
		return ""
	}
}

// IsArchitectural reports whether an error class is a fault in how the code is laid out.
func IsArchitectural(class string) bool {
	return class == circularImport || class == godObject || class == hardcodedLiteral
}

// IsRefusal reports whether an error class means that the call was stopped, and says nothing about the code.
func IsRefusal(class string) bool {
	return class == Interrupted || class == Rejected || class == Blocked || class == Cancelled
}

// IsFailure reports whether a step's error class means that the call failed by itself.
func IsFailure(class string) bool { return class != "" && !IsRefusal(class) }
