package gitsync

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/fetched"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/records"
)

const (
	maxCopiedReports   = 50
	maxEarlierVersions = 400
)

// copyForSessions leaves what sessions read of tip where the hook finds it without git.
func (s *Syncer) copyForSessions(ctx context.Context, tip objects.Hash) error {
	if err := s.refreshCopy(ctx, tip); err != nil {
		return hint.With(fmt.Errorf("sessions may be given an older memory: %w", err),
			"remove the cause, then run `hubsync pull`")
	}
	return nil
}

func (s *Syncer) refreshCopy(ctx context.Context, tip objects.Hash) error {
	old, err := fetched.ReadIndex(s.hub)
	if err != nil || old.Commit == tip.String() {
		return err
	}
	blobs, err := s.filesForSessions(tip)
	if err != nil {
		return err
	}
	index := fetched.Index{Commit: tip.String(), Files: map[string]fetched.File{}}
	var changed []string
	for name, blob := range blobs {
		file := old.Files[name]
		if file.Blob != blob.String() {
			size, err := s.copiedSize(name, blob)
			if err != nil {
				return err
			}
			if size > fetched.MaxFileBytes {
				continue
			}
			changed = append(changed, name)
		}
		file.Blob = blob.String()
		index.Files[name] = file
	}
	if len(changed) == 0 && len(index.Files) == len(old.Files) {
		return nil
	}
	if err := s.noteArrivals(ctx, index, old.Commit, changed); err != nil {
		return err
	}
	return fetched.Replace(s.hub, index, func(blob string) ([]byte, error) {
		return s.objects.Blob(plumbing.NewHash(blob))
	})
}

func (s *Syncer) copiedSize(name string, blob objects.Hash) (int64, error) {
	if hub.Within(name, hub.ReportsDir) {
		return 0, nil
	}
	return s.objects.Size(blob)
}

// filesForSessions returns the blob of each file to copy. The newest reports have the zero Hash, which is empty.
func (s *Syncer) filesForSessions(tip objects.Hash) (map[string]objects.Hash, error) {
	files, err := s.objects.Diff(objects.Hash{}, tip, fetched.Roots(s.hub)...)
	blobs := map[string]objects.Hash{}
	dates := map[string]time.Time{}
	for _, file := range files {
		switch {
		case !file.To.IsFile() || !fetched.Wants(file.Path):
		case hub.Within(file.Path, hub.ReportsDir):
			dates[file.Path], _ = records.DateInName(file.Path)
		default:
			blobs[file.Path] = file.To.Hash
		}
	}
	reports := slices.Sorted(maps.Keys(dates))
	slices.SortStableFunc(reports, func(a, b string) int { return dates[a].Compare(dates[b]) })
	for _, name := range reports[max(0, len(reports)-maxCopiedReports):] {
		blobs[name] = objects.Hash{}
	}
	return blobs, err
}

// noteArrivals adds what the hook needs to tell whether a file in the working tree is older than its copy.
func (s *Syncer) noteArrivals(ctx context.Context, index fetched.Index, since string, changed []string) error {
	changed = slices.DeleteFunc(changed, func(name string) bool { return hub.Within(name, hub.ReportsDir) })
	if len(changed) == 0 {
		return nil
	}
	replaced, err := s.replacedVersions(ctx, since, index.Commit)
	if err != nil {
		return err
	}
	head, err := s.objects.Resolve("HEAD")
	if err != nil {
		return err
	}
	for _, name := range changed {
		committed, err := s.objects.Find(head, name)
		if err != nil {
			return err
		}
		file := index.Files[name]
		file.Earlier = append(replaced[name], file.Earlier...)
		file.Earlier = file.Earlier[:min(len(file.Earlier), maxEarlierVersions)]
		// If the checkout has this version already, any edit of it is newer.
		file.Arrived = time.Time{}
		if committed.Hash.String() != file.Blob {
			file.Arrived = time.Now() // it is compared with the times of files
		}
		index.Files[name] = file
	}
	return nil
}

// replacedVersions returns for each copied file the blobs that commits after since have replaced, newest first.
func (s *Syncer) replacedVersions(ctx context.Context, since, tip string) (map[string][]string, error) {
	args := []string{
		"--literal-pathspecs", "-c", "log.follow=false", "log", "-z", "--raw", "--format=", "--no-abbrev", "--no-renames",
		"--no-show-signature", "--no-color", "--no-relative", "--ignore-missing", "--max-count=1000", tip,
	}
	if since != "" {
		args = append(args, "^"+since)
	}
	listing, err := s.repo.Do(ctx, git.Request{Args: slices.Concat(args, []string{"--"}, fetched.Roots(s.hub))})
	replaced := map[string][]string{}
	// Each change is ":MODE MODE BEFORE AFTER STATUS" and a path.
	for pair := range slices.Chunk(git.Fields(listing), 2) {
		if columns := strings.Fields(pair[0]); len(pair) == 2 && len(columns) == 5 {
			replaced[pair[1]] = append(replaced[pair[1]], columns[2])
		}
	}
	return replaced, err
}
