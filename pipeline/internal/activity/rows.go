package activity

import (
	"bytes"
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/records"
)

// row holds the fields that matter of one line of a trace or a transcript.
// What a file is called does not say which of the two it is.
type row struct {
	session, stamp, agent value

	// A transcript's fields.
	kind, cwd, mode, attachment, prompt, originalFile value
	generated                                         bool // not typed by a person
	blocks                                            []block

	// A trace's fields.
	version, tool, hook, file, command, skillName value
}

// block is a part of a message in a transcript.
type block struct {
	kind, id, name, input, content value
	failed                         bool
}

// parse reports whether data is one whole JSON value.
func (r *row) parse(data []byte) bool {
	*r = row{blocks: r.blocks[:0]}
	c := &cursor{data: data}
	for key := range c.members() {
		switch string(key) {
		case "sessionId", "session_id":
			r.session = c.raw()
		case "timestamp", "ts":
			r.stamp = c.raw()
		case "agentId":
			r.agent = c.raw()
		case "type":
			r.kind = c.raw()
		case "cwd":
			r.cwd = c.raw()
		case "permissionMode":
			r.mode = c.raw()
		case "isMeta", "isCompactSummary", "isSidechain":
			r.generated = c.raw().isTrue() || r.generated
		case "attachment":
			r.attachment = c.member("type")
		case "toolUseResult":
			r.originalFile = c.member("originalFile")
		case "message":
			r.parseMessage(c)
		case "v":
			r.version = c.raw()
		case "tool":
			r.tool = c.raw()
		case "hook":
			r.hook = c.raw()
		case "file":
			r.file = c.raw()
		case "cmd":
			r.command = c.raw()
		case "skill_name":
			r.skillName = c.raw()
		}
	}
	return c.whole()
}

func (r *row) parseMessage(c *cursor) {
	for key := range c.members() {
		switch {
		case string(key) != "content":
		case c.peek() == '"':
			r.prompt = c.raw()
		default:
			for range c.elements() {
				if b := parseBlock(c); b.kind.is("tool_use") || b.kind.is("tool_result") || b.kind.is("text") {
					r.blocks = append(r.blocks, b)
				}
			}
		}
	}
}

func parseBlock(c *cursor) (b block) {
	for key := range c.members() {
		switch string(key) {
		case "type":
			b.kind = c.raw()
		case "id", "tool_use_id":
			b.id = c.raw()
		case "name":
			b.name = c.raw()
		case "input":
			b.input = c.raw()
		case "content", "text":
			b.content = c.raw()
		case "is_error":
			b.failed = c.raw().isTrue()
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
	stamp := r.row.stamp.bare()
	var at time.Time
	if at.UnmarshalText(stamp) == nil {
		return at.UnixMilli(), nil
	}
	if at, err = records.ParseTime(string(stamp)); err == nil {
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
