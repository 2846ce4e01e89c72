package toolcall

import (
	"slices"
	"strings"
)

// The error classes that callers treat apart from the rest.
const (
	Interrupted = "interrupted" // the user stopped the call
	Rejected    = "rejected"    // the user refused it
	Blocked     = "blocked"     // a hook or a permission rule refused it
	OtherError  = "error"
)

const (
	circularImport   = "circular-import"
	godObject        = "god-object"
	hardcodedLiteral = "hardcoded-literal"
	unusedCode       = "unused-code"
	formatting       = "formatting"
)

// errorClasses is the whole vocabulary, each class with the phrases that show it. The first match wins.
var errorClasses = [...]struct{ class, phrases string }{
	{"edit-no-match", "string to replace not found"},
	{"edit-ambiguous", "matches of the string to replace"},
	{"edit-no-change", "no changes to make"},
	{"file-not-read", "has not been read yet"},
	{"file-changed", "modified since read|unexpectedly modified"},
	{Rejected, "user doesn't want to|tool use was rejected"},
	{Interrupted, "interrupted by user"},
	{Blocked, "hook error|blocked by hook|requested permissions to|permission to use|requires approval"},
	{"invalid-input", "inputvalidationerror"},
	{
		circularImport,
		"circular import|import cycle|cyclic import|cyclic-import|circular dependency|dependency cycle|no-cycle",
	},
	{godObject, "god object|god class|too-many-instance-attributes|too-many-public-methods|too many public methods"},
	{hardcodedLiteral, "hardcoded|hard-coded|magic number|magic value|no-magic-numbers|plr2004"},
	{"merge-conflict", "merge conflict|unmerged files"},
	{
		"import-error",
		"modulenotfounderror|importerror|no module named|cannot find module|cannot find package|unresolved import|no required module",
	},
	{"yaml-parse", "yaml.scanner|yaml.parser|yamlexception|yaml: line|yaml parse|mapping values are not allowed"},
	{"json-parse", "jsondecodeerror|not valid json|invalid json|unexpected end of json|in json at position"},
	{"syntax-error", "syntaxerror|syntax error|indentationerror|parse error|unexpected token"},
	{"null-reference", "nonetype|nil pointer|nullpointer|nullreference|properties of undefined|properties of null"},
	{
		"undefined-name",
		"nameerror|referenceerror|undefined name|undefined:|is not defined|attributeerror|unbound variable",
	},
	{"type-error", "typeerror|incompatible type|mismatched types|not assignable to|cannot use "},
	{"missing-key", "keyerror|indexerror|index out of range"},
	{"assertion", "assertionerror|assertion failed|assert |--- fail|expect(|tests failed|test failed|failed test|not ok "},
	{unusedCode, "imported but unused|and not used|never used|no-unused-|unused variable|unused import|appears unused"},
	{
		formatting,
		"line too long|would reformat|would be reformatted|trailing whitespace|code style issues|not properly formatted",
	},
	{"timeout", "timed out|timeouterror|deadline exceeded"},
	{"command-not-found", "command not found|is not recognized as|exit code 127"},
	{"file-not-found", "no such file|does not exist|filenotfounderror|enoent"},
	{"permission", "permission denied|permissionerror|access is denied|eacces"},
	{"network", "connection refused|could not resolve|network is unreachable|connection reset|econnrefused"},
	{"exit-status", "exit code"},
}

// errorEndBytes is how much is searched at each end of an error. Tools name the cause first or last.
const errorEndBytes = 2 << 10

// ErrorClass returns the word from a fixed vocabulary that fits a failed call's error. It is never "".
func ErrorClass(errorText string) string {
	if len(errorText) > 2*errorEndBytes {
		errorText = errorText[:errorEndBytes] + "\n" + errorText[len(errorText)-errorEndBytes:]
	}
	errorText = strings.ToLower(errorText)
	for _, known := range errorClasses {
		for phrase := range strings.SplitSeq(known.phrases, "|") {
			if strings.Contains(errorText, phrase) {
				return known.class
			}
		}
	}
	return OtherError
}

// IsArchitectural reports whether an error class is a fault in how the code is laid out.
func IsArchitectural(class string) bool {
	return slices.Contains([]string{circularImport, godObject, hardcodedLiteral}, class)
}

// IsRefusal reports whether an error class means that the call was stopped, and says nothing about the code.
func IsRefusal(class string) bool {
	return class == Interrupted || class == Rejected || class == Blocked
}

func isStyleClass(class string) bool { return class == unusedCode || class == formatting }
