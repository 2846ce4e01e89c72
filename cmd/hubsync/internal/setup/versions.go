package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/session/transcript"
)

// leastGit is the oldest git that hubsync works with.
const leastGit = "2.29"

// CheckGit fails if git is missing or too old.
func CheckGit(ctx context.Context) error {
	said, err := git.Repo{}.Run(ctx, "--version")
	if found := versionIn(said); err == nil && isOlder(found, leastGit) {
		return hint.With(fmt.Errorf("git is version %s, and hubsync needs git %s or later", found, leastGit),
			"upgrade git, or put a newer one first on the PATH")
	}
	return err
}

// CheckClient fails for an agent that is too old. One that is not on the PATH or does not tell its version passes,
// since an editor or a desktop app may bring its own.
func CheckClient(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	for _, agent := range transcript.Agents() {
		least := agent.Setup.OldestVersion
		if least == "" {
			continue
		}
		said, _ := process.Command(ctx, agent.Name, "--version").Output()
		if found := versionIn(string(said)); isOlder(found, least) {
			return hint.With(fmt.Errorf("this is %s %s, and before %s it ignores all of a %s that has hubsync's hooks, "+
				"deny rules too", agent.Title, found, least, agent.Setup.HooksFile),
				"upgrade it with `%s update` before your next session", agent.Name)
		}
	}
	return nil
}

// versionIn returns the first word that starts like 2.29, or "".
func versionIn(said string) string {
	for word := range strings.FieldsSeq(said) {
		if len(numbersOf(word)) >= 2 {
			return word
		}
	}
	return ""
}

func isOlder(version, least string) bool {
	return version != "" && slices.Compare(numbersOf(version), numbersOf(least)) < 0
}

// numbersOf reads as far as the numbers go, as in 2.45.1.windows.1.
func numbersOf(version string) []int {
	var major, minor, patch int
	read, _ := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch)
	return []int{major, minor, patch}[:read]
}
