package profile

import (
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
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

// News returns a sentence for the user if a change waits, or the profile has stopped, and no session has said so yet.
// Otherwise it returns "".
func News(h *hub.Hub) (string, error) {
	news, err := files.Load[[]string](waitingFile(h), storedVersion)
	if err != nil {
		return "", err
	}
	notice := waitingNotice(len(news))
	if why := whyStopped(h); why != nil {
		notice = stoppedNotice(hint.NoticeOf(why))
		news = []string{notice.Message}
	}
	told, err := files.Load[[]string](toldFile(h), storedVersion)
	if err != nil || !slices.ContainsFunc(news, func(item string) bool { return !slices.Contains(told, item) }) {
		return "", err
	}
	return notice.Message + "; " + notice.Next + ".", files.Save(toldFile(h), storedVersion, news)
}
