package worktree

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"hubsync/internal/base/git"
)

// Conversion is what git does to a file between the working tree and the repository.
type Conversion struct {
	Filter     string // the attribute that asks for more than line ends, such as filter=lfs
	normalises bool   // CRLF is stored as LF
	checksOut  bool   // and LF is checked out as CRLF
}

// Conversions looks up the attributes of paths.
func (t *Tree) Conversions(ctx context.Context, names []string) (map[string]Conversion, error) {
	if t.conversions == nil {
		t.conversions = map[string]Conversion{}
	}
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := t.conversions[name]
		return known
	})
	if len(unknown) == 0 {
		return t.conversions, nil
	}
	attributes := []string{"text", "eol", "filter", "working-tree-encoding"}
	listing, err := t.Repo.Do(ctx, git.Request{
		Args:  append([]string{"check-attr", "-z", "--stdin"}, attributes...),
		Stdin: strings.NewReader(strings.Join(unknown, "\x00") + "\x00"),
		// Reading a large index would take longer than the rest of the command.
		Env: []string{"GIT_INDEX_FILE=" + t.Hub.Private("no-index")},
	})
	if err != nil {
		return nil, err
	}
	// Each attribute comes as a path, a name and a value.
	for fields := range slices.Chunk(git.Fields(listing), 3*len(attributes)) {
		t.conversions[fields[0]] = t.conversion(fields[2], fields[5], fields[8], fields[11])
	}
	return t.conversions, nil
}

func (t *Tree) conversion(text, eol, filter, encoding string) (c Conversion) {
	given := func(value string) bool { return value != "unspecified" && value != "unset" && value != "" }
	if given(filter) && t.Config.Get("filter."+filter+".clean")+t.Config.Get("filter."+filter+".process") != "" {
		c.Filter = "filter=" + filter
	} else if given(encoding) && !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8") {
		c.Filter = "working-tree-encoding=" + encoding
	}
	automatic := t.Config.IsOn("core.autocrlf")
	c.normalises = text != "unset" && (given(text) || given(eol) || automatic)
	c.checksOut = c.normalises && (eol == "crlf" || !given(eol) && automatic && t.Config.Get("core.autocrlf") != "input")
	return c
}

// ToBlob returns working content as git would store it.
func (c Conversion) ToBlob(content []byte) []byte {
	if !c.normalises || !bytes.Contains(content, []byte("\r\n")) || bytes.IndexByte(content, 0) >= 0 {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

// ToWorking returns a blob as git would check it out, in place of the previous content.
func (c Conversion) ToWorking(blob, previous []byte) []byte {
	wantsCRLF := c.checksOut || c.normalises && bytes.Contains(previous, []byte("\r\n"))
	if !wantsCRLF || bytes.ContainsAny(blob, "\r\x00") {
		return blob
	}
	return bytes.ReplaceAll(blob, []byte("\n"), []byte("\r\n"))
}
