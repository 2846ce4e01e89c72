package gitsync

import (
	"slices"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
)

// adoptPatterns adds the redact.patterns of the tip's config to the checkout's,
// which may be on an old branch or far behind. None is ever dropped, since
// updating the checkout has to recognise what the same run has published.
func (s *Syncer) adoptPatterns(tip objects.Hash) error {
	config, err := s.versionAt(tip, hub.ConfigFile)
	if err != nil || !config.exists {
		return err
	}
	// A broken config must not stop the push that repairs it. It is reported once it is checked out.
	var patterns []string
	if remote := *s.hub; remote.UseConfig(config.content) == nil {
		patterns = remote.Config.Redact.Patterns
	}
	s.patterns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.patterns, patterns))))
	s.redactor, err = redact.New(s.patterns)
	return err
}
