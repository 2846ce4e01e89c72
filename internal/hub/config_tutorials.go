package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hubsync/internal/base/files"
)

// The sections of the flags file. A flag lives in FlagSection unless its name starts with WarningSection and a dot.
const (
	FlagSection    = "first_encounters"
	WarningSection = "anti_patterns_warned"
)

// DefaultFlagsFile is where flags live in a hub that has tutorials and names no file.
const DefaultFlagsFile = "01-memory/user-config.yaml"

// Tutorials configures offers and tips.
type Tutorials struct {
	FlagsFile string     `yaml:"flags_file"` // relative to the hub; "" in a hub without tutorials
	Offers    []Offer    `yaml:"offers"`
	Tips      []Tip      `yaml:"tips"`
	DeepDives []Tutorial `yaml:"deep_dives"` // never offered; `lesson take` opens them
}

// Tutorial is a SKILL.md that teaches the user something.
type Tutorial struct {
	Flag     string `yaml:"flag"`
	Title    string `yaml:"title"`
	Skill    string `yaml:"skill"`
	Duration string `yaml:"duration"`
	Topics   string `yaml:"topics"`
}

// Offer is a tutorial that is proposed when its trigger fires.
type Offer struct {
	Tutorial `yaml:",inline"`
	Trigger  `yaml:",inline"`
}

// Tip is a few sentences that are shown once.
type Tip struct {
	Flag    string `yaml:"flag"`
	Text    string `yaml:"text"`
	Trigger `yaml:",inline"`
}

// Trigger describes tool calls. A call must meet every condition that is given.
type Trigger struct {
	Tools       []string `yaml:"tool"`
	Paths       []string `yaml:"path"`         // globs, of which one must match
	PathMatches string   `yaml:"path_matches"` // a regular expression, as are the next two
	Replaces    string   `yaml:"replaces"`     // found in the text that an edit replaced
	Adds        string   `yaml:"adds"`         // found more often after the edit than before
}

// completed fills in what depends on the rest of the section.
func (l Tutorials) completed() Tutorials {
	if l.FlagsFile != "" || len(l.Offers)+len(l.Tips)+len(l.DeepDives) > 0 {
		l.FlagsFile = files.CleanPath(cmp.Or(l.FlagsFile, DefaultFlagsFile))
	}
	return l
}

func (l Tutorials) validate() error {
	if l.FlagsFile != "" {
		if err := checkInsideHub("lessons.flags_file", l.FlagsFile); err != nil {
			return err
		}
	}
	var problems []error
	check := func(list, flag string, errs ...error) {
		if err := cmp.Or(checkFlag(flag), cmp.Or(errs...)); err != nil {
			problems = append(problems, fmt.Errorf("lessons.%s: %w", list, err))
		}
	}
	for _, offer := range l.Offers {
		check("offers", offer.Flag, checkInsideHub("the skill of "+offer.Flag, offer.Skill), offer.check(offer.Flag))
	}
	for _, tip := range l.Tips {
		check("tips", tip.Flag, tip.checkText(), tip.check(tip.Flag))
	}
	for _, tutorial := range l.DeepDives {
		check("deep_dives", tutorial.Flag, checkInsideHub("the skill of "+tutorial.Flag, tutorial.Skill))
	}
	return cmp.Or(problems...)
}

func checkFlag(flag string) error {
	if flag == "" {
		return errors.New("an entry has no `flag`")
	}
	if !isPlainName(flag) || strings.Contains(strings.TrimPrefix(flag, WarningSection+"."), ".") {
		return fmt.Errorf("flag %q may hold only letters, digits, dashes and underscores", flag)
	}
	return nil
}

func (t Tip) checkText() error {
	if strings.TrimSpace(t.Text) == "" {
		return fmt.Errorf("%s has no `text`", t.Flag)
	}
	return nil
}

func (t Trigger) check(flag string) error {
	for _, glob := range t.Paths {
		if !doublestar.ValidatePattern(files.CleanPath(glob)) {
			return fmt.Errorf("%s: path %q is not a valid pattern", flag, glob)
		}
	}
	for _, pattern := range []string{t.PathMatches, t.Replaces, t.Adds} {
		if pattern == "" {
			continue
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}

// checkInsideHub keeps a shared config from making machines read or write outside their checkouts.
func checkInsideHub(key, name string) error {
	if name == "" {
		return fmt.Errorf("%s is missing", key)
	}
	clean := files.CleanPath(name)
	if !fs.ValidPath(clean) || clean == "." || strings.Contains(clean, ":") || Within(strings.ToLower(clean), ".git") {
		return fmt.Errorf("%s is %q, which is not a path inside the hub", key, name)
	}
	return nil
}
