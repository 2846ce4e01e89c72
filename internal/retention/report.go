package retention

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/bounded"
	"hubsync/internal/git"
	"hubsync/internal/hub"
)

const (
	gitPatience    = time.Second
	maxReportBytes = 16 << 20
)

// reportedSuccess returns when the primary last archived this machine, by the newest
// report that is checked out or fetched. It returns zero if no report can be read.
func reportedSuccess(h *hub.Hub) time.Time {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	repo := git.Repo{Dir: h.Root}
	tip := h.Config.FetchedRef()
	listed, err := repo.Run(ctx, "ls-tree", "--name-only", tip, hub.ReportsDir+"/")
	if err != nil {
		// Only git has fetched here so far.
		tip = h.Config.TrackingRef()
		listed, _ = repo.Run(ctx, "ls-tree", "--name-only", tip, hub.ReportsDir+"/")
	}
	checkedOut, _ := fs.Glob(h.WorkingTree(), hub.ReportsDir+"/*.json")

	// Names start with the primary's date, which is at most a day ahead of ours.
	future := h.Now().Add(2 * day).Format(time.DateOnly)
	names := slices.DeleteFunc(append(strings.Fields(listed), checkedOut...), func(name string) bool {
		return path.Ext(name) != ".json" || path.Base(name) > future
	})
	if len(names) == 0 {
		return time.Time{}
	}
	newest := slices.Max(names)
	report, err := bounded.ReadFile(h.WorkingTree(), newest, maxReportBytes)
	if err != nil {
		report, _, _ = repo.FileAt(ctx, tip, newest)
	}
	return gjson.GetBytes(report, "machines.#(name=="+strconv.Quote(h.Machine.Name)+").archive.last_success").Time()
}
