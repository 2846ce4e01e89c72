package machines

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// maxIncludeDepth is OpenSSH's own limit.
const maxIncludeDepth = 16

// sshConfig is what ssh's config files say about one host. The libraries for
// this look for included files in the account's home rather than the one we
// are given, and `ssh -G` does too, besides needing ssh and delaying every push.
type sshConfig struct {
	env    hub.Env
	alias  string
	values map[string][]string // by lower-case keyword; the first line to set one wins

	named     bool   // a Host line spells out the alias
	undecided string // a Match criterion that only ssh can evaluate
	wantFinal bool   // a Match line asks for a second reading
	final     bool   // this is that reading
}

// readSSHConfig resolves an alias. The given values come first, like ssh's command line.
func readSSHConfig(env hub.Env, alias string, given map[string][]string) (*sshConfig, error) {
	c := &sshConfig{env: env, alias: alias, values: given}
	err := c.readAll()
	if err == nil && c.wantFinal {
		c.final = true
		err = c.readAll()
	}
	return c, err
}

// HasAlias reports whether a Host line in the user's ssh config spells out the name.
func HasAlias(env hub.Env, name string) bool {
	config, err := readSSHConfig(env, name, map[string][]string{})
	return err == nil && config.named
}

func (c *sshConfig) readAll() error {
	userDir := filepath.Join(c.env.Home, ".ssh")
	if c.env.SSHConfig != "" {
		return hint.With(c.read(c.env.SSHConfig, userDir, 0), "correct that file, or unset HUBSYNC_SSH_CONFIG")
	}
	for _, file := range []string{filepath.Join(userDir, "config"), filepath.Join(systemSSHDir(), "ssh_config")} {
		if !filepath.IsAbs(file) {
			continue // there is no home folder
		}
		if err := c.read(file, filepath.Dir(file), 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return hint.With(err, "correct the ssh config; `ssh -G %s` checks it", c.alias)
		}
	}
	return nil
}

func systemSSHDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("ProgramData"), "ssh")
	}
	return "/etc/ssh"
}

func (c *sshConfig) read(file, includeDir string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself, or lies more than %d Includes deep", file, maxIncludeDepth)
	}
	raw, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("read the ssh config: %w", err)
	}
	applies := true
	for line := range strings.Lines(string(text.Clean(raw))) {
		keyword, args := splitDirective(line)
		switch {
		case len(args) == 0:
		case keyword == "host":
			c.named = c.named || slices.Contains(args, c.alias)
			applies = matchesPatterns(c.alias, args) || c.final && matchesPatterns(c.hostname(), args)
		case keyword == "match":
			applies = c.matches(args)
		case !applies:
		case keyword == "include":
			if err := c.include(args, includeDir, depth); err != nil {
				return err
			}
		case keyword == "identityfile" || keyword == "certificatefile":
			if !slices.Contains(c.values[keyword], args[0]) {
				c.values[keyword] = append(c.values[keyword], args[0])
			}
		case keyword == "sendenv":
			c.values[keyword] = append(c.values[keyword], args...)
		case keyword == "proxyjump" && c.values["proxycommand"] != nil,
			keyword == "proxycommand" && c.values["proxyjump"] != nil:
			// The two compete for one setting.
		case c.values[keyword] == nil:
			c.values[keyword] = args
		}
	}
	return nil
}

func (c *sshConfig) include(patterns []string, dir string, depth int) error {
	for _, pattern := range patterns {
		pattern = c.expandPath(pattern)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		// Like ssh, take a malformed pattern for one that matches nothing.
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			hidden := strings.HasPrefix(filepath.Base(file), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
			if info, err := os.Stat(file); hidden || err != nil || info.IsDir() {
				continue
			}
			if err := c.read(file, dir, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// matches evaluates the criteria of a Match line.
func (c *sshConfig) matches(criteria []string) bool {
	for len(criteria) > 0 {
		name, negated := strings.CutPrefix(strings.ToLower(criteria[0]), "!")
		criteria = criteria[1:]
		subject, takesPatterns := map[string]string{
			"host": c.hostname(), "originalhost": c.alias, "user": c.user(), "localuser": localUser(),
		}[name]
		holds := true
		switch {
		case name == "all":
		case name == "final" || name == "canonical":
			c.wantFinal = c.wantFinal || name == "final"
			holds = c.final
		case takesPatterns && len(criteria) > 0:
			holds = matchesPatterns(strings.ToLower(subject), strings.Split(strings.ToLower(criteria[0]), ","))
			criteria = criteria[1:]
		default:
			c.undecided = "Match " + name
			return false
		}
		if holds == negated {
			return false
		}
	}
	return true
}

// matchesPatterns reports whether name matches one of ssh's patterns and none of the negated ones.
func matchesPatterns(name string, patterns []string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// Only * and ? are special to ssh.
		if ok, _ := path.Match(strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace(pattern), name); ok {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// splitDirective splits `Keyword value...` or `Keyword=value...`. A backslash
// escapes only quotes, spaces and itself, so Windows paths survive.
func splitDirective(line string) (keyword string, args []string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 || line[0] == '#' {
		return "", nil
	}
	rest := strings.TrimPrefix(strings.TrimSpace(line[end:]), "=")
	var word []byte
	var quote byte
	for i := 0; i < len(rest); i++ {
		switch b := rest[i]; {
		case b == '\\' && i+1 < len(rest) && strings.IndexByte(`"'\ `, rest[i+1]) >= 0:
			i++
			word = append(word, rest[i])
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0:
			word = append(word, b)
		case b == '"' || b == '\'':
			quote = b
		case b == '#' && word == nil:
			i = len(rest)
		case b != ' ' && b != '\t':
			word = append(word, b)
		case word != nil:
			args = append(args, string(word))
			word = nil
		}
	}
	if word != nil {
		args = append(args, string(word))
	}
	return strings.ToLower(line[:end]), args
}
