package workqueue

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
)

const keepOriginalsFor = 90 * 24 * time.Hour

// followRedaction gives the working tree each item as it was published, and keeps the original elsewhere.
// Left in place, the original would block every pull until someone committed it, secret and all.
func (b *batch) followRedaction(remote Remote) error {
	redactor, err := redact.New(b.hub.Config.Redact.Patterns)
	if err != nil {
		return err
	}
	for i, item := range b.published {
		local := &b.local.Files[indexOfWrite(b.local, item.Path)]
		sent := b.remote.Files[indexOfWrite(b.remote, item.Path)].Content
		if !bytes.Equal(local.Content, sent) || bytes.Equal(redactor.File(item.Path, sent), sent) {
			continue
		}
		tip, err := remote.Newest()
		if err != nil {
			return err
		}
		published, err := fs.ReadFile(tip, item.Path)
		if err != nil || sameText(published, sent) {
			continue // the remote had those lines before
		}
		kept, err := keepOriginal(b.hub, *local)
		if err != nil {
			return err
		}
		local.Content = published
		note := item.Note + "; private text in it was redacted, and the original is in " + kept
		b.published[i].Note = strings.TrimPrefix(note, "; ")
	}
	return nil
}

func keepOriginal(h *hub.Hub, item state.Change) (string, error) {
	folder := h.Private("redacted-items")
	// A folder that cannot be listed or tidied fails the write below, or costs only space.
	earlier, _ := os.ReadDir(folder)
	for _, entry := range earlier {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepOriginalsFor {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	kept := filepath.Join(folder, records.NewID()+"-"+path.Base(item.Path))
	return kept, files.Write(kept, item.Content, 0o600)
}
