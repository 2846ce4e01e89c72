package gitsync

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
)

// Every record in the outbox has an id of its own. It counts as published once any
// version of its file on the remote has had that id, even if a later commit removed it.

// sortOutbox returns the records that still wait, by their file, and those that tip or its history has.
func (s *Syncer) sortOutbox(
	ctx context.Context, tip objects.Hash,
) (waiting map[string][]records.Pending, published []records.Pending, err error) {
	all, unreadable, err := records.ReadOutbox(s.hub)
	s.notify(unreadable...)
	if err != nil || len(all) == 0 {
		return nil, nil, err
	}
	waiting = map[string][]records.Pending{}
	for _, record := range all {
		waiting[record.Path] = append(waiting[record.Path], record)
	}
	since, err := s.lastAdopted(tip)
	if err != nil {
		return nil, nil, err
	}
	if err := s.adoptPatterns(tip); err != nil {
		return nil, nil, err
	}
	steps, err := s.newHistory(since, tip, hub.ContributedPaths()...).load(ctx)
	if err != nil {
		return nil, nil, err
	}
	// One lookup for all files saves a process for each.
	if _, err := s.worktree.Conversions(ctx, slices.Collect(maps.Keys(waiting))); err != nil {
		return nil, nil, err
	}
	for path, rows := range waiting {
		had := s.searchFor(rows)
		if err := s.searchHistory(ctx, had, path, since, steps[path]); err != nil {
			return nil, nil, err
		}
		waiting[path] = nil
		for _, record := range rows {
			if had.found(record) {
				published = append(published, record)
			} else {
				waiting[path] = append(waiting[path], record)
			}
		}
	}
	maps.DeleteFunc(waiting, func(_ string, records []records.Pending) bool { return len(records) == 0 })
	return waiting, published, nil
}

// dropPublished removes from the outbox the records that tip or its history has.
func (s *Syncer) dropPublished(ctx context.Context, tip objects.Hash) error {
	_, published, err := s.sortOutbox(ctx, tip)
	for _, record := range published {
		err = errors.Join(err, record.Drop())
	}
	return err
}

// search looks for some records in versions of a file. It knows a record by its
// id, which outlasts a change of the patterns, or else by its line.
type search struct {
	redactor   *redact.Redactor
	lines, ids map[string]bool // what is sought, and whether it was found
}

func (s *Syncer) searchFor(records []records.Pending) search {
	sought := search{s.redactor, map[string]bool{}, map[string]bool{}}
	for _, record := range records {
		sought.lines[string(record.Line)] = false
		sought.lines[string(s.redactor.Record(record.Line))] = false
		sought.ids[idOf(record.Line)] = false
	}
	delete(sought.ids, "")
	return sought
}

func idOf(record []byte) string { return gjson.GetBytes(record, "id").Str }

func (s search) lookIn(content []byte) {
	for line := range bytes.Lines(content) {
		line = bytes.TrimSpace(line)
		if _, sought := s.lines[string(line)]; sought {
			s.lines[string(line)] = true
		}
		id := idOf(line)
		if _, sought := s.ids[id]; sought {
			s.ids[id] = true
		}
	}
}

func (s search) found(record records.Pending) bool {
	return s.ids[idOf(record.Line)] || s.lines[string(record.Line)] || s.lines[string(s.redactor.Record(record.Line))]
}

// searchHistory looks in a file as it was in the commit since, and after each of the steps.
func (s *Syncer) searchHistory(
	ctx context.Context, sought search, path string, since objects.Hash, steps []step,
) error {
	first, findErr := s.objects.Find(since, path)
	conversions, err := s.worktree.Conversions(ctx, []string{path})
	if err := errors.Join(findErr, err); err != nil {
		return err
	}
	blobs := []objects.Hash{first.Hash}
	for _, st := range steps {
		blobs = append(blobs, st.after)
	}
	var searched []byte
	for _, blob := range slices.DeleteFunc(blobs, objects.Hash.IsZero) {
		content, err := s.objects.Blob(blob)
		if errors.Is(err, objects.ErrTooLarge) {
			continue // the records wait for a version that can be read
		} else if err != nil {
			return err
		}
		if conversions[path].Filter != "" {
			// Only the user's git publishes such a file, perhaps encrypted. If it cannot be read, the records wait.
			content, _ = s.repo.Do(ctx, git.Request{Args: []string{"cat-file", "--filters", "--path=" + path, blob.String()}})
		}
		content = text.Clean(content)
		sought.lookIn(bytes.TrimPrefix(content, searched))
		searched = content[:bytes.LastIndexByte(content, '\n')+1]
	}
	return nil
}

// withOutbox adds to the files for a commit on at.tip the records that the remote, at tip, still lacks.
func (s *Syncer) withOutbox(ctx context.Context, at position, tip objects.Hash, files []merged) ([]merged, error) {
	waiting, _, err := s.sortOutbox(ctx, tip)
	if err != nil {
		return nil, err
	}
	s.leaveUnconfirmed(waiting)
	for _, path := range slices.Sorted(maps.Keys(waiting)) {
		f, err := s.sidesOf(at, path)
		unchanged := f.keepingTip()
		if errors.Is(err, objects.ErrTooLarge) {
			unchanged = unread(path)
		} else if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(files, func(m merged) bool { return m.path == path })
		if i < 0 {
			i = len(files)
			files = append(files, unchanged)
		}
		if unchanged.unread || files[i].unread {
			files[i] = unread(path)
			continue
		}
		files[i], err = s.addRecords(ctx, at, f, files[i], waiting[path])
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// leaveUnconfirmed takes out the records that name a work item whose id may still change.
func (s *Syncer) leaveUnconfirmed(waiting map[string][]records.Pending) {
	unconfirmedIn := workqueue.UnconfirmedIn(s.hub)
	for path, rows := range waiting {
		waiting[path] = slices.DeleteFunc(rows, func(record records.Pending) bool {
			id := unconfirmedIn(record)
			if id != "" {
				s.notify(hint.Notice{
					Message: "the records that name " + id + " wait until that id is confirmed",
					Next:    "run `hubsync push`, or leave it to the hourly job",
				})
			}
			return id != ""
		})
	}
}

// addRecords adds to a merged file those of the records that it does not have from the working tree already.
// Earlier releases wrote each record to both places, and their files may still be waiting.
func (s *Syncer) addRecords(
	ctx context.Context, at position, f sides, m merged, records []records.Pending,
) (merged, error) {
	present := s.searchFor(records)
	present.lookIn(text.Clean(m.content))
	var missing []byte
	for _, record := range records {
		if !present.found(record) {
			missing = append(append(missing, record.Line...), '\n')
			present.lookIn(record.Line)
		}
	}
	if len(missing) == 0 {
		return m, nil
	}
	held, err := s.heldInOutbox(ctx, f, m)
	if err != nil || held != nil {
		m.held = held
		return m, err
	}
	outcome, err := merge.Publish(merge.Input{
		Format: merge.Lines, Redactor: s.redactor, Working: missing, Tip: m.content,
	}, merge.NoRemovals)
	if err != nil {
		return m, err
	}
	m.version = version{true, outcome.Content}
	m.added += outcome.Added
	return s.admit(at, f, m)
}

// heldInOutbox applies to the outbox what keeps a file in the working tree from being published.
func (s *Syncer) heldInOutbox(ctx context.Context, f sides, m merged) (*state.Held, error) {
	if !hub.Within(f.path, s.hub.PublishedPaths()...) || worktree.IsScratch(f.path) {
		return &state.Held{
			Path:   f.path,
			Reason: "records for it wait in the outbox, but this machine does not contribute that folder",
			Next:   "add the folder to `contributes` in " + hub.ConfigFile + ", or delete them from " + records.OutboxDir(s.hub),
		}, nil
	}
	if held, err := s.heldForFilter(ctx, f.path); err != nil || held != nil || m.exists {
		return held, err
	}
	rules, err := s.repo.IgnoreRules(ctx, []string{f.path})
	if rule, ignored := rules[f.path]; ignored {
		return new(worktree.Ignored(f.path, rule)), nil
	}
	return nil, err
}
