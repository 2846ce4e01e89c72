package habits

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
)

const (
	compactionInterval = 90 * rule.Day
	metaVersion        = 1
)

// compact totals every correction ever recorded by quarter and group, once a
// quarter. The records stay, and so do other programs' keys in the file.
func compact(_ context.Context, in *rule.Input) (note string, _ error) {
	if len(in.Corrections) == 0 {
		return "", nil
	}
	meta, style, err := readMeta(in.Edits)
	if err != nil {
		in.Warn(hint.Notice{
			Message: fmt.Sprintf("%s: %v; corrections were not compacted", hub.TrendMetaFile, err),
			Next:    "correct or delete the file",
		})
		return "", nil
	}
	// Setting a plain key in a valid object cannot fail.
	set := func(key string, value any) { meta, _ = sjson.SetBytes(meta, key, value) }
	stamp := in.Now.UTC().Format(time.RFC3339)
	set("last_run", stamp)
	last, err := records.ParseTime(gjson.GetBytes(meta, "last_compaction").String())
	if err != nil || in.Now.Sub(last) >= compactionInterval {
		set("version", metaVersion)
		set("last_compaction", stamp)
		set("quarters", byQuarter(in))
		note = "all dates compacted"
	}
	in.Edits.Write(hub.TrendMetaFile, style.Encode(append(bytes.TrimSpace(meta), '\n')))
	return note, nil
}

func readMeta(edits *rule.Edits) ([]byte, text.Style, error) {
	raw, err := edits.Read(hub.TrendMetaFile)
	meta, style := text.Decode(raw)
	if err != nil || len(bytes.TrimSpace(meta)) == 0 {
		return []byte("{}"), style, err
	}
	object, err := rule.ParseObject(meta)
	return meta, style, cmp.Or(err, files.CheckVersion("it", int(object.Get("version").Int()), metaVersion))
}

func byQuarter(in *rule.Input) map[string]map[string]int {
	quarters := map[string]map[string]int{}
	for _, c := range Corrections(in, rule.Window{End: in.Now}) {
		year, month, _ := c.Time.UTC().Date()
		quarter := fmt.Sprintf("%d-Q%d", year, (month+2)/3)
		if quarters[quarter] == nil {
			quarters[quarter] = map[string]int{}
		}
		quarters[quarter][Group(c)]++
	}
	return quarters
}
