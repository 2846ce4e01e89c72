package transport

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

func TestARefusalOverAHostsRuleNamesTheStepThatMeetsIt(t *testing.T) {
	const rules = "push declined due to repository rule violations: GH013: Repository rule violations found. - "
	remote := Remote{Hub: &hub.Hub{Root: "/srv/hub", Config: hub.Config{Remote: "origin", Branch: "main"}}}
	for refusal, next := range map[string]string{
		"push declined due to email privacy restrictions: GH007: Your push would publish": "config user.email",
		"pre-receive hook declined: Author's email 'a@b' does not follow the pattern":     "config user.email",
		rules + "Commits must have verified signatures.":                                  "config commit.gpgsign true",
		"protected branch hook declined: GH006: Commits must have valid signatures":       "config commit.gpgsign true",
		rules + "Commit message must match a given regex pattern":                         "rule on commit messages",
		"pre-receive hook declined: Commit message does not follow the pattern":           "rule on commit messages",
		rules + "GITHUB PUSH PROTECTION - Push cannot contain secrets":                    "take the secret out",
		rules + "Changes must be made through a pull request.":                            "must be allowed to push",
		rules + "Cannot create ref due to creations being restricted.":                    "must be allowed to push",
	} {
		assert.Contains(t, hint.Next(remote.Refused(refusal)), next, refusal)
	}
}
