package retention

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

const maxReportBytes = 16 << 20

// reportedSuccess returns when the primary last archived this machine, by the newest
// report. It returns zero if no report can be read.
func reportedSuccess(h *hub.Hub) time.Time {
	tree := state.Fetched(h)
	names, _ := fs.Glob(tree, hub.ReportsDir+"/*.json")
	names = slices.DeleteFunc(names, func(name string) bool { return state.IsFromFuture(path.Base(name), h.Now()) })
	if len(names) == 0 {
		return time.Time{}
	}
	report, _ := files.ReadFile(tree, slices.Max(names), maxReportBytes)
	return gjson.GetBytes(report, "machines.#(name=="+strconv.Quote(h.Machine.Name)+").archive.last_success").Time()
}
