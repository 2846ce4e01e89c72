package profile

import (
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
)

// This file lets a session's start mention what waits without reading the profile: each sync leaves a list.

func noteWaiting(h *hub.Hub, waiting []followed.Change) error {
	noted, err := files.Load[[]string](waitingFile(h), storedVersion)
	if digests := digestsOf(waiting); err == nil && !slices.Equal(noted, digests) {
		return files.Save(waitingFile(h), storedVersion, digests)
	}
	return err
}

// News returns a sentence for the user if a change waits that no session has mentioned yet, and otherwise "".
func News(h *hub.Hub) (string, error) {
	waiting, err := files.Load[[]string](waitingFile(h), storedVersion)
	if err != nil {
		return "", err
	}
	told, err := files.Load[[]string](toldFile(h), storedVersion)
	if err != nil || !slices.ContainsFunc(waiting, func(digest string) bool { return !slices.Contains(told, digest) }) {
		return "", err
	}
	notice := waitingNotice(len(waiting))
	return notice.Message + "; " + notice.Next + ".", files.Save(toldFile(h), storedVersion, waiting)
}
