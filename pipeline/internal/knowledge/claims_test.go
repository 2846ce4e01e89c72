package knowledge

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var day = time.Date(2031, 3, 4, 0, 0, 0, 0, time.UTC)

func sampleTree() *hubTree {
	tracked := fstest.MapFS{
		"Makefile": {
			Data: []byte(
				"BIN := tide\ninclude mk/docs.mk\n.PHONY: gone\ntest lint: deps\n\techo deploy: now\n$(BIN):\n%.pdf: %.md\n" +
					"URL = http://x\n"),
		},
		"mk/docs.mk":                   {Data: []byte("docs:\r\n")},
		"web/Makefile":                 {Data: []byte("serve:\n")},
		"gen/Makefile":                 {Data: []byte("$(shell ls):\n")},
		"scripts/run.sh":               {},
		"docs/Field Notes.md":          {},
		".claude/skills/tide/SKILL.md": {},
	}
	disk := fstest.MapFS{"vendor/lib/src/wave.py": {}, "scripts/left-over.sh": {}}
	ignored := func(name string) bool { return strings.HasPrefix(name, ".venv/") }
	return &hubTree{tracked: tracked, disk: disk, root: "/srv/hub", nested: []string{"vendor/lib"}, ignored: ignored}
}

func TestVerdicts(t *testing.T) {
	for want, claims := range map[verdict][]string{
		verified: {
			"`scripts/run.sh`", "`./scripts/run.sh --out build/new.txt`", "`X=1 bash -x scripts/run.sh <id>`",
			"`scripts/run.sh:12`", "`scripts\\run.sh`",
			"`scripts/`", "`/srv/hub/scripts/run.sh`", "`docs/Field Notes.md`", "`skills/tide/SKILL.md`",
			"`vendor/lib/src/wave.py`", "`src/wave.py`",
			"`make test`", "`make -j 4 lint V=1`", "`make docs`", "`make tide`", "`make -C web serve`",
			"`cd web && make serve`", "`Makefile`",
			"`scripts/old.sh` was replaced by `scripts/run.sh`",
		},
		stale: {
			"`scripts/gone.sh`", "`scripts/gone`", "`lib/gone.py`", "`./gone.sh`", "`uv run python scripts/gone.py`",
			"`pytest tests/test_gone.py::test_a`",
			"`/srv/hub/scripts/gone.sh`", "`vendor/lib/src/gone.py`", "`scripts/left-over.sh`",
			"`scripts/run.sh` calls `scripts/gone.sh`", "`docs/Old Notes.md`",
			"`make gone`", "`make deploy`", "`make -C web test`", "`old/notes/`", "`.claude/gone/`",
		},
		unknown: {
			"`scripts/<name>.sh`", "`docs/WRK-NNN.md`", "`logs/YYYY-MM-DD.md`", "`$HUB/a.sh`", "`{a,b}/c.py`", "`scripts/*.sh`",
			"`path/to/file.py`", "`make <target>`",
			"`/mnt/beta/hub/a.py`", "`D:\\hub\\a.py`", "`~/.claude/a.json`", "`beta:hub/a.py`", "`../other/a.py`",
			"`/srv/hub-two/a.py`", "`\\\\beta\\hub\\a.py`",
			"`#!/usr/bin/env bash`", "`/clear`", "`origin/main`", "`git rebase origin/main`", "`text/html`",
			"`https://example.com/a.html`", "`example.com/a.html`",
			"`python3`", "`feature/`", "`tide.py`", "`HTTP/1.1`", "`sed s/a/b.c/`", "`.venv/bin/python`",
			"`.git/hooks/pre-push`", "`make a.pdf`", "`make -C gen any`",
			"Never create `docs/todo.md`", "`python -c 'a/b.c'`",
		},
	} {
		for _, claim := range claims {
			got, _ := sampleTree().checkClaim(".claude/memory/KNOWLEDGE.md", claim)
			assert.Equal(t, want, got, claim)
		}
	}
}

func TestASubmoduleThatIsNotCheckedOutRefutesNothing(t *testing.T) {
	tree := sampleTree()
	tree.nested = []string{"lib"}
	for claim, want := range map[string]verdict{"`lib/a.py`": unknown, "`src/a.py`": unknown, "`scripts/gone.sh`": stale} {
		got, _ := tree.checkClaim("memory/a.md", claim)
		assert.Equal(t, want, got, claim)
	}
}

func markAll(content string) string {
	claims := parseClaims(&memoryFile{content: content})
	for _, claim := range claims {
		claim.verdict = verified
	}
	return withMarks(content, claims, day)
}

func TestOnlyTheMarksChange(t *testing.T) {
	const untouched = "---\n- `front/matter.md`\n---\nProse with `a/b.md`.\n- no code\n```\n- `fenced/a.md`\n```\n" +
		"<!--\n- `comment/a.md`\n-->\n"
	assert.Equal(
		t,
		untouched+"- `a` *verified: 2031-03-04*  \r\n  * `b` goes\n    on *verified: 2031-03-04*\n"+
			"1. `c` *verified: 2031-03-04* (mine)\n- `d` *verified: by hand* *verified: 2031-03-04*",
		markAll(untouched+"- `a`  \r\n  * `b` goes\n    on\n1. `c` *Stale: 20310102* (mine)\n- `d` *verified: by hand*"),
	)
	assert.Equal(t, "# CR\r- `a` *verified: 2031-03-04*\rend", markAll("# CR\r- `a`\rend"))
}

func FuzzMarkingTwiceChangesNothing(f *testing.F) {
	f.Add("- `cd web && make -C x a` *stale: 2031-01-02*\n  more `scripts/run.sh:3`\n```\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, claim := range parseClaims(&memoryFile{content: content}) {
			sampleTree().checkClaim("memory/a.md", claim.text)
		}
		once := markAll(content)
		require.Equal(t, once, markAll(once))
	})
}

func FuzzMakefile(f *testing.F) {
	f.Add("A := b\ninclude Makefile $(A)\n$(A) c: \\\n d\n\te:\n")
	f.Fuzz(func(t *testing.T, content string) {
		read := readMakefile(fstest.MapFS{"Makefile": {Data: []byte(content)}}, ".")
		for _, target := range read.targets {
			require.Equal(t, verified, read.check(target))
		}
	})
}
