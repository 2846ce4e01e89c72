package source

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/text"
)

// This file tells source files from their tests, across languages. Paths have forward slashes.

// IsCode reports whether file is program code that a test could cover, and is not itself a test.
func IsCode(file string) bool {
	return isCode(file) && !IsTestCode(file) && !text.OneOf(stem(file), "__init__", "setup", "conftest")
}

func isCode(file string) bool {
	switch strings.ToLower(path.Ext(file)) {
	case ".py", ".go", ".rs", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".rb", ".php", ".java", ".kt", ".scala",
		".cs", ".swift", ".c", ".cc", ".cpp", ".sh", ".bash", ".bats", ".ps1", ".lua", ".ex", ".exs", ".jl", ".dart":
		return true
	}
	return false
}

// IsTestCode reports whether file is code that is named like a test, or lies in a folder of tests.
func IsTestCode(file string) bool {
	_, marked := withoutTestMark(stem(file))
	return isCode(file) && (marked || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isTestFolder))
}

func isTestFolder(name string) bool {
	return text.OneOf(strings.ToLower(name), "test", "tests", "spec", "__tests__", "e2e")
}

// ModuleOf returns the name that a source file shares with its own test: "tide"
// for lib/tide.py, tests/test_tide.py, tide_test.go and Tide.spec.ts.
func ModuleOf(file string) string {
	name, _ := withoutTestMark(stem(file))
	return strings.ReplaceAll(strings.ToLower(name), "-", "_")
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func withoutTestMark(stem string) (name string, marked bool) {
	for _, prefix := range []string{"test_", "test-"} {
		if name, marked := strings.CutPrefix(stem, prefix); marked {
			return name, true
		}
	}
	for _, suffix := range []string{"_test", "-test", ".test", "_tests", ".Tests", "_spec", ".spec", "Tests", "Test"} {
		if name, marked := strings.CutSuffix(stem, suffix); marked {
			return name, true
		}
	}
	return stem, false
}
