package source

import "hubsync/internal/toolcall"

// IsLookup reports whether a program only looks. When one fails, that is its answer.
func IsLookup(program string) bool {
	switch program {
	case "ls",
		"cat",
		"head",
		"tail",
		"less",
		"grep",
		"egrep",
		"rg",
		"find",
		"fd",
		"tree",
		"wc",
		"diff",
		"cmp",
		"stat",
		"file",
		"test",
		"which",
		"type",
		"pwd",
		"sed",
		"awk",
		"sort",
		"uniq",
		"cut",
		"tr",
		"date",
		"du",
		"df",
		"ps",
		"dir",
		"Get-ChildItem",
		"Get-Content",
		"Select-String":
		return true
	}
	return false
}

// WentWrong reports whether a call failed by itself, rather than being stopped or finding nothing.
func (a *Action) WentWrong() bool {
	switch a.Failed {
	case "", toolcall.Interrupted, toolcall.Rejected, toolcall.Blocked:
		return false
	}
	return !IsLookup(a.Run)
}
