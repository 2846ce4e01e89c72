package source

import (
	"bytes"
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/records"
	"hubsync/internal/skim"
)

// row holds the fields that matter of one line of a trace or a transcript.
// What a file is called does not say which of the two it is.
type row struct {
	session, stamp, agent skim.Value

	// A transcript's fields.
	kind, cwd, mode, attachment, prompt, originalFile skim.Value
	generated                                         bool // not typed by a person
	blocks                                            []block

	// A trace's fields.
	version, tool, hook, file, command, skillName skim.Value
}

// block is a part of a message in a transcript.
type block struct {
	kind, id, name, input, content skim.Value
	failed                         bool
}

// parse reports whether data is one whole JSON value.
func (r *row) parse(data []byte) bool {
	*r = row{blocks: r.blocks[:0]}
	c := skim.Over(data)
	for key := range c.Members() {
		switch string(key) {
		case "sessionId", "session_id":
			r.session = c.Raw()
		case "timestamp", "ts":
			r.stamp = c.Raw()
		case "agentId":
			r.agent = c.Raw()
		case "type":
			r.kind = c.Raw()
		case "cwd":
			r.cwd = c.Raw()
		case "permissionMode":
			r.mode = c.Raw()
		case "isMeta", "isCompactSummary", "isSidechain":
			r.generated = c.Raw().IsTrue() || r.generated
		case "attachment":
			r.attachment = c.Member("type")
		case "toolUseResult":
			r.originalFile = c.Member("originalFile")
		case "message":
			r.parseMessage(c)
		case "v":
			r.version = c.Raw()
		case "tool":
			r.tool = c.Raw()
		case "hook":
			r.hook = c.Raw()
		case "file":
			r.file = c.Raw()
		case "cmd":
			r.command = c.Raw()
		case "skill_name":
			r.skillName = c.Raw()
		}
	}
	return c.Whole()
}

func (r *row) parseMessage(c *skim.Cursor) {
	for key := range c.Members() {
		switch {
		case string(key) != "content":
		case c.Peek() == '"':
			r.prompt = c.Raw()
		default:
			for range c.Elements() {
				if b := parseBlock(c); b.kind.Is("tool_use") || b.kind.Is("tool_result") || b.kind.Is("text") {
					r.blocks = append(r.blocks, b)
				}
			}
		}
	}
}

func parseBlock(c *skim.Cursor) (b block) {
	for key := range c.Members() {
		switch string(key) {
		case "type":
			b.kind = c.Raw()
		case "id", "tool_use_id":
			b.id = c.Raw()
		case "name":
			b.name = c.Raw()
		case "input":
			b.input = c.Raw()
		case "content", "text":
			b.content = c.Raw()
		case "is_error":
			b.failed = c.Raw().IsTrue()
		}
	}
	return b
}

// rowReader turns the rows of one file into the events of its digest.
type rowReader struct {
	file    rawFile
	digest  *digest
	tags    keywords
	writers map[string]*streamWriter // by session

	row     row
	line    int
	waiting []*openCall
	roots   []string // of the hub, as seen from rootsOf
	rootsOf string
}

func newRowReader(file rawFile, d *digest, tags keywords) *rowReader {
	r := &rowReader{file: file, digest: d, tags: tags, writers: map[string]*streamWriter{}}
	for _, s := range d.streams {
		r.writers[s.session] = &streamWriter{stream: s, numbers: map[string]int{}}
	}
	return r
}

func (r *rowReader) record(line int, data []byte) bool {
	if !r.row.parse(data) && !r.parseUnescaped(data) {
		return false
	}
	r.line = line
	var err error
	switch {
	case r.row.tool != nil && r.row.version != nil:
		err = r.tracedCall(data)
	case r.row.tool != nil:
		err = r.oldCall()
	default:
		err = r.transcriptRow()
	}
	if err != nil {
		r.digest.noteDamage(line, err.Error())
	} else {
		r.digest.records++
	}
	return true
}

// time returns the row's own time, or else the date in the file's name.
func (r *rowReader) time() (milli int64, err error) {
	stamp := r.row.stamp.Bare()
	var at time.Time
	if at.UnmarshalText(stamp) == nil {
		return at.UnixMilli(), nil
	}
	at, err = records.ParseTime(string(stamp))
	if err == nil {
		return at.UnixMilli(), nil
	}
	// A transcript's name is a random id, which can look like a date.
	if day, named := records.DateInName(r.file.name); named && r.row.tool != nil {
		return day.UnixMilli(), nil
	}
	return 0, errNoDate
}

// writer returns the stream of a session. Rows that name none belong to the
// session that the file is named for.
func (r *rowReader) writer(session []byte) *streamWriter {
	if w := r.writers[string(session)]; w != nil {
		return w
	}
	id := string(session)
	if !isSessionID(id) {
		id = r.file.session()
	}
	if r.writers[id] == nil {
		r.writers[id] = &streamWriter{stream: &stream{session: id}, numbers: map[string]int{}}
		r.digest.streams = append(r.digest.streams, r.writers[id].stream)
	}
	return r.writers[id]
}

func (r *rowReader) add(w *streamWriter, f *fact, id uint64, milli int64, line int) {
	w.add(f, id, milli, line)
	r.digest.newest = max(r.digest.newest, milli)
}

const maxSessionIDBytes = 200

func isSessionID(id string) bool {
	return id != "" && id != "unknown" && len(id) <= maxSessionIDBytes
}

// pooledPrefix starts the id given to the calls of a trace that names no sessions.
const pooledPrefix = "trace:"

func (f rawFile) session() string {
	folder, name := path.Split(f.name)
	if parent, isSubagent := strings.CutSuffix(folder, "/subagents/"); isSubagent {
		return path.Base(parent)
	}
	name, _, _ = strings.Cut(name, ".")
	if strings.HasPrefix(name, "session_") {
		return pooledPrefix + f.machine + "/" + name
	}
	return cmp.Or(name, f.name)
}

// parseUnescaped reads a line from the early trace writer, which put a shell
// command last and left its quotes as they were.
func (r *rowReader) parseUnescaped(data []byte) bool {
	head, command, found := bytes.Cut(bytes.TrimSpace(data), []byte(`,"cmd":"`))
	command, closed := bytes.CutSuffix(command, []byte(`"}`))
	if !found || !closed || bytes.Contains(command, []byte(`{"ts":`)) || !r.row.parse(append(bytes.Clone(head), '}')) {
		return false
	}
	r.row.command = gjson.AppendJSONString(nil, string(command))
	return r.row.hook != nil && r.row.tool != nil
}
