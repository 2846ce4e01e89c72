package fetched

import (
	"hubsync/internal/bounded"
	"hubsync/internal/hub"
)

// UseConfig gives h the shared config of FS. After an error, also for a missing file, h keeps the config it had.
func UseConfig(h *hub.Hub) error {
	content, err := bounded.ReadFile(FS(h), hub.ConfigFile, MaxFileBytes)
	if err != nil {
		return err
	}
	return h.UseConfig(content)
}
