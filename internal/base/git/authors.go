package git

import (
	"context"
	"strings"
)

// MachineEmails returns the e-mail with which each machine last published in the history of revision.
// Names are spelled as in the commits.
func (r Repo) MachineEmails(ctx context.Context, revision string) (map[string]string, error) {
	output, err := r.Do(ctx, Request{Args: []string{
		"log", "-z", "--no-show-signature", "--no-notes", "--grep=^chore: ",
		"--format=%ae%x00%s%x00%(trailers:key=Hubsync-Machine,valueonly)", revision, "--",
	}})
	emails := map[string]string{}
	for fields := Fields(output); len(fields) >= 3; fields = fields[3:] {
		email, subject, name := fields[0], fields[1], strings.TrimSpace(fields[2])
		if rest, ok := strings.CutPrefix(subject, LearningsSubject); ok {
			name, _, _ = strings.Cut(rest, " ")
		}
		if name != "" && emails[name] == "" {
			emails[name] = email
		}
	}
	return emails, err
}
