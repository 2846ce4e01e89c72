package retention

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/bounded"
	"hubsync/internal/fetched"
	"hubsync/internal/hub"
	"hubsync/internal/syncstatus"
)

const maxReportBytes = 16 << 20

// reportedSuccess returns when the primary last archived this machine, by the newest
// report. It returns zero if no report can be read.
func reportedSuccess(h *hub.Hub) time.Time {
	files := fetched.FS(h)
	names, _ := fs.Glob(files, hub.ReportsDir+"/*.json")
	names = slices.DeleteFunc(names, func(name string) bool { return syncstatus.IsFromFuture(path.Base(name), h.Now()) })
	if len(names) == 0 {
		return time.Time{}
	}
	report, _ := bounded.ReadFile(files, slices.Max(names), maxReportBytes)
	return gjson.GetBytes(report, "machines.#(name=="+strconv.Quote(h.Machine.Name)+").archive.last_success").Time()
}
