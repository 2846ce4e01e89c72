package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// IgnoreFile is the file that RepairIgnore rewrites.
const IgnoreFile = ".gitignore"

const (
	blockStart = "# hubsync: of the state, only what is listed here enters git"
	blockEnd   = "# hubsync: end"
)

// sharedSamples are one name for each kind of file that has to enter git.
func sharedSamples() []string {
	return []string{
		hub.ConfigFile,
		hub.SettingsFile,
		hub.CandidatesDir + "/any.md",
		hub.CorrectionsDir + "/any.jsonl",
		hub.PatternsDir + "/any.json",
		hub.SignalsDir + "/any.jsonl",
		hub.ReflectHistoryDir + "/any.json",
		hub.TrendsDir + "/any.json",
		hub.InsightsDir + "/any.json",
		hub.ReportsDir + "/any.md",
		hub.ReportsDir + "/any.json",
		hub.PipelineDir + "/any.json",
		hub.LearnedPatternsFile,
		hub.SkillScoresFile,
		hub.UserInsightsFile,
		hub.TrendMetaFile,
	}
}

// privateRules each keep one kind of file out of git.
func privateRules() []string {
	return []string{
		hub.LocalConfigFile,
		hub.SessionsDir + "/",
		hub.ArchiveDir,
		hub.StateDir + "/*/*.log",
		hub.CorrectionsDir + "/.recent_edits*",
		hub.CorrectionsDir + "/.edit_sequence_counter",
		".hubsync-*" + files.TempSuffix,
	}
}

func privateSamples() []string {
	var samples []string
	for _, rule := range privateRules() {
		if strings.HasSuffix(rule, "/") {
			rule += "*"
		}
		samples = append(samples, strings.NewReplacer("/*/", "/"+path.Base(hub.ReportsDir)+"/", "*", "any").Replace(rule))
	}
	return samples
}

// IgnoreProblems names each rule that keeps shared files out of git, and the private files that no rule does.
func IgnoreProblems(ctx context.Context, h *hub.Hub) ([]string, error) {
	if _, err := os.Readlink(h.Path(IgnoreFile)); err == nil {
		return nil, hint.With(errors.New(IgnoreFile+" is a symbolic link, which git does not read"),
			"replace it with a copy of the file")
	}
	current, err := readOptional(h, IgnoreFile)
	if err != nil {
		return nil, err
	}
	ignored, err := ignoredWith(ctx, h, current)
	if err != nil {
		return nil, err
	}
	var problems, exposed []string
	blamed := map[string]bool{}
	for _, sample := range sharedSamples() {
		if rule, found := ignored[sample]; found && !blamed[rule] {
			blamed[rule] = true
			problems = append(problems, fmt.Sprintf("%s keeps %s out of git", rule, strings.Replace(sample, "/any.", "/*.", 1)))
		}
	}
	for i, sample := range privateSamples() {
		if _, found := ignored[sample]; !found {
			exposed = append(exposed, privateRules()[i])
		}
	}
	if len(exposed) > 0 {
		problems = append(problems, "git does not ignore the private "+text.List(exposed, 3))
	}
	return problems, nil
}

// RepairIgnore returns .gitignore as hubsync needs it, which is the file itself if it has no problems.
func RepairIgnore(ctx context.Context, h *hub.Hub) ([]byte, error) {
	current, err := readOptional(h, IgnoreFile)
	if err != nil {
		return nil, err
	}
	if problems, err := IgnoreProblems(ctx, h); err != nil || len(problems) == 0 {
		return current, err
	}
	return withIgnoreBlock(ctx, h, current)
}

// withIgnoreBlock returns the content of a .gitignore with hubsync's rules at its end.
func withIgnoreBlock(ctx context.Context, h *hub.Hub, current []byte) ([]byte, error) {
	decoded, style := text.Decode(current)
	if text.IsUTF16(current) {
		style = text.Style{} // git cannot read it otherwise
	}
	theirs, ignoresState := openStateFolder(withoutBlock(string(decoded)))
	var opening, closing []string
	if !ignoresState {
		opening = append(opening, hub.StateDir+"/*")
	}
	for _, synced := range hub.SyncedPaths() {
		if path.Ext(synced) == "" {
			synced += "/"
		}
		opening = append(opening, "!"+synced)
	}
	render := func() []byte {
		block := slices.Concat([]string{blockStart}, opening, closing, privateRules(), []string{blockEnd, ""})
		return style.Encode([]byte(theirs + strings.Join(block, "\n")))
	}

	// Wider rules are overridden only where git shows the need, because a
	// blanket exception would also expose files that the user ignores on purpose.
	for _, folder := range []string{".claude", hub.StateDir} {
		ignored, err := ignoredWith(ctx, h, render())
		if err != nil {
			return nil, err
		}
		if _, found := ignored[folder]; found {
			opening = append([]string{"!/" + folder + "/", "/" + folder + "/*"}, opening...)
			if folder == ".claude" {
				closing = append(closing, "!"+hub.StateDir+"/", "!"+hub.QueueDir+"/", "!"+hub.MemoryDir+"/")
			}
		}
	}
	ignored, err := ignoredWith(ctx, h, render())
	for _, sample := range sharedSamples() {
		if _, found := ignored[sample]; found {
			closing = append(closing, "!"+strings.Replace(sample, "/any.", "/*.", 1))
		}
	}
	return render(), err
}

func withoutBlock(content string) string {
	if before, rest, found := strings.Cut(content, blockStart); found {
		if _, after, closed := strings.Cut(rest, blockEnd); closed {
			content = before + strings.TrimLeft(after, "\r\n")
		}
	}
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	return content
}

// openStateFolder turns a rule for the state folder into one for its contents.
// Git never looks inside an ignored folder, so no exception below one works.
func openStateFolder(content string) (repaired string, ignoresState bool) {
	var out strings.Builder
	for line := range strings.Lines(content) {
		rule := strings.TrimRight(line, " \r\n")
		switch strings.TrimPrefix(strings.TrimPrefix(rule, "**"), "/") {
		case hub.StateDir, hub.StateDir + "/", hub.StateDir + "/**", hub.StateDir + "/*":
			line = strings.TrimRight(rule, "/*") + "/*" + line[len(rule):]
			ignoresState = true
		}
		out.WriteString(line)
	}
	return out.String(), ignoresState
}

// ignoredWith asks git which samples it would ignore if .gitignore had this
// content, and by which rule. It asks in a scratch tree, so the checkout is not touched.
func ignoredWith(ctx context.Context, h *hub.Hub, content []byte) (map[string]string, error) {
	tree, err := os.MkdirTemp("", "hubsync-ignore")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tree)
	err = errors.Join(os.MkdirAll(filepath.Join(tree, hub.StateDir), 0o700),
		os.WriteFile(filepath.Join(tree, IgnoreFile), content, 0o600))
	for _, folder := range append(hub.SyncedPaths(), ".claude", hub.StateDir) {
		if nested, missing := os.ReadFile(h.Path(folder + "/" + IgnoreFile)); missing == nil {
			err = errors.Join(err, files.Write(filepath.Join(tree, folder, IgnoreFile), nested, 0o600))
		}
	}
	if err != nil {
		return nil, err
	}
	scratch := git.Repo{Dir: tree, Env: []string{"GIT_DIR=" + h.GitDir, "GIT_WORK_TREE=" + tree}}
	return scratch.IgnoreRules(ctx, slices.Concat(sharedSamples(), privateSamples(), []string{".claude", hub.StateDir}))
}

func readOptional(h *hub.Hub, file string) ([]byte, error) {
	content, err := os.ReadFile(h.Path(file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}
