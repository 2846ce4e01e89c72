package setup

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/hooks"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

const (
	backupDir   = hub.StateDir + "/backups"
	crontabName = "crontab"
)

// Legacy is a hook or cron line whose work hubsync does.
type Legacy struct {
	Where   string `json:"where"` // "Stop hook", or "crontab"
	Command string `json:"command"`
}

// replacesHook knows the scripts by name, and the git recipe by its commit subject. Any other hook is the user's.
func (p *Plan) replacesHook(entry hooks.Entry) bool {
	return slices.ContainsFunc(schedule.Words(entry.Command, p.hub.Home), p.replacesScript) ||
		strings.Contains(entry.Command, git.LearningsSubject)
}

func (p *Plan) replacesScript(file string) bool {
	switch path.Base(file) {
	case "consume-signals.sh",
		"session-signals.sh",
		"engineering-audit.sh",
		"data-provenance.sh",
		"session-end-evaluate.sh",
		"ecosystem-health-check.sh",
		"improve.sh",
		"session-logger.sh":
		return true
	case "capture-corrections.sh":
		return p.hub.Config.Hooks.Corrections
	case "post_tool_use.py":
		return len(p.hub.Config.Tutorials.Tips) > 0
	}
	return false
}

// noteOtherScripts warns of a command that does more than hubsync will.
func (p *Plan) noteOtherScripts(old Legacy) {
	for _, word := range schedule.Words(old.Command, p.hub.Home) {
		if ext := path.Ext(word); (ext == ".sh" || ext == ".py") && !p.replacesScript(word) && !isOldNightly(word) {
			p.notice(fmt.Sprintf("the old %s entry also runs %s, which hubsync does not replace", old.Where, word),
				"if you still need it, give it an entry of its own")
		}
	}
}

func isOldNightly(file string) bool {
	return strings.HasPrefix(path.Base(file), "comprehensive-learning") && !strings.Contains(path.Base(file), ".log")
}

func (p *Plan) findOldHooks(settings []byte) (found bool, err error) {
	entries, err := hooks.Entries(settings)
	for _, entry := range entries {
		if p.replacesHook(entry) {
			p.Replaces = append(p.Replaces, Legacy{entry.Event + " hook", entry.Command})
			found = true
		}
	}
	return found, err
}

func (p *Plan) planCrontab(ctx context.Context, replace bool) {
	before, err := schedule.ReadCrontab(ctx)
	if err != nil && !errors.Is(err, schedule.ErrUnavailable) {
		p.Notices = append(p.Notices, hint.NoticeOf(fmt.Errorf("could not look for an old cron line: %w", err)))
	}
	after := slices.Clone(before)
	for i, line := range before {
		if p.replacesCronLine(line) {
			p.Replaces = append(p.Replaces, Legacy{crontabName, line})
			after[i] = "# replaced by hubsync: " + line
		}
	}
	if replace && !slices.Equal(before, after) {
		p.backUp(crontabName, []byte(strings.Join(before, "\n")+"\n"))
		p.crontab = after
		p.Changes = append(p.Changes, Change{crontabName, "comment out the old nightly"})
	}
}

// replacesCronLine finds the old nightly, unless it belongs to another hub on this machine.
func (p *Plan) replacesCronLine(line string) bool {
	if strings.HasPrefix(strings.TrimSpace(line), "#") || strings.Contains(line, "# hubsync-") {
		return false
	}
	words := schedule.Words(line, p.hub.Home)
	return slices.ContainsFunc(words, isOldNightly) && !slices.ContainsFunc(words, p.isInAnotherHub)
}

func (p *Plan) isInAnotherHub(file string) bool {
	other, err := hub.Locate(file, p.hub.Env)
	return path.IsAbs(file) && err == nil && other.Root != p.hub.Root && files.IsDir(other.Path(hub.StateDir))
}

func (p *Plan) applyCrontab(ctx context.Context) error {
	if p.crontab == nil {
		return nil
	}
	return schedule.WriteCrontab(ctx, p.crontab)
}

// backUp never takes the name of an earlier backup.
func (p *Plan) backUp(name string, content []byte) {
	file := path.Join(backupDir, name+".bak")
	for n := 2; files.Exists(p.hub.Path(file)); n++ {
		file = path.Join(backupDir, fmt.Sprintf("%s.%d.bak", name, n))
	}
	p.backups.Files = append(p.backups.Files, state.Change{Path: file, Content: content})
	p.Changes = append(p.Changes, Change{file, "back up " + name})
}

// applyBackups keeps them private, as a crontab is.
func (p *Plan) applyBackups() error {
	for _, backup := range p.backups.Files {
		if err := files.Write(p.hub.Path(backup.Path), backup.Content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
