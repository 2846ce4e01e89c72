package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// corpus writes Claude Code transcripts whose files, output and prose are cut from the Go source tree. As in real
// ones, about a quarter of the bytes are searchable text, most of that tool output, and a reply repeats its usage.
type corpus struct {
	*setup
	random  *rand.Rand
	sources []sourceFile
	prose   []string

	sessions, replies int
}

type sourceFile struct{ name, code string }

func newCorpus(s *setup) *corpus {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	s.Must(err)
	tree := os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	c := &corpus{setup: s, random: rand.New(rand.NewPCG(3, 3))}
	s.Must(fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") {
			return err
		}
		// A folder can have such a name too, and is left out with the very short files.
		code, _ := fs.ReadFile(tree, name)
		if len(code) < 2000 || bytes.Contains(code[:2000], []byte("DO NOT EDIT")) {
			return nil
		}
		file := sourceFile{name, string(code)}
		c.sources = append(c.sources, file)
		for line := range strings.Lines(file.code) {
			if sentence, ok := strings.CutPrefix(strings.TrimSpace(line), "// "); ok && len(sentence) > 40 {
				c.prose = append(c.prose, sentence)
			}
		}
		return nil
	}))
	return c
}

// fill writes about size bytes of sessions into a projects folder, over the 200 days before now. It returns the files.
// Their sizes vary widely around 1 MB.
func (c *corpus) fill(projects string, size int, now time.Time) (files []string) {
	for written := 0; written < size; {
		c.sessions++
		id := fmt.Sprintf("%08x-5e55-4ccc-8ddd-%012x", c.random.Uint32(), c.sessions)
		project := fmt.Sprintf("project%d", c.random.IntN(20))
		at := now.Add(-time.Duration((1.01 - float64(written)/float64(size)) * float64(200*24*time.Hour)))
		rows := c.rows(id, "/srv/"+project, at, min(c.around(600<<10), size-written))
		file := filepath.Join(projects, "-srv-"+project, id+".jsonl")
		c.Must(os.MkdirAll(filepath.Dir(file), 0o755))
		c.Must(os.WriteFile(file, rows, 0o644))
		c.Must(os.Chtimes(file, time.Time{}, time.Now().Add(-24*time.Hour)))
		files = append(files, file)
		written += len(rows)
	}
	return files
}

// rows returns at least size bytes of a session's rows.
func (c *corpus) rows(session, dir string, at time.Time, size int) []byte {
	var rows bytes.Buffer
	row := func(kind, message string) {
		at = at.Add(2 * time.Second)
		fmt.Fprintf(&rows, `{"parentUuid":%q,"isSidechain":false,"userType":"external","cwd":%q,"sessionId":%q,`+
			`"version":"2.1.100","gitBranch":"main","type":%q,"message":%s,"uuid":%q,"timestamp":%q}`+"\n",
			c.uuid(), dir, session, kind, message, c.uuid(), at.UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	for turn := 0; rows.Len() < size; turn++ {
		if turn%15 == 0 {
			row("user", `{"role":"user","content":`+jsonString(c.sentences(2))+`}`)
		}
		call := fmt.Sprintf("toolu_%016x", c.random.Uint64())
		tool, input, output, detail := c.call(dir)
		reply := c.reply()
		row("assistant", fmt.Sprintf(reply, `{"type":"text","text":`+jsonString(c.sentences(3))+`}`))
		use := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, call, tool, input)
		row("assistant", fmt.Sprintf(reply, use))
		row("user", fmt.Sprintf(`{"role":"user","content":[{"tool_use_id":%q,"type":"tool_result","content":%s}]},`+
			`"toolUseResult":%s`, call, output, detail))
	}
	return rows.Bytes()
}

// reply returns the message of a new reply, with a %s for its content.
func (c *corpus) reply() string {
	output := 20 + c.random.IntN(900)
	c.replies++
	return fmt.Sprintf(`{"model":"claude-opus-5","id":"msg_%024x","type":"message","role":"assistant","content":[%%s],`+
		`"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,`+
		`"cache_read_input_tokens":%d,"cache_creation":{"ephemeral_5m_input_tokens":%[3]d,"ephemeral_1h_input_tokens":0},`+
		`"output_tokens":%[5]d,"service_tier":"standard"}},"requestId":"req_%024[1]x"`,
		c.replies, c.random.IntN(20), c.random.IntN(5000), c.random.IntN(150_000), output)
}

// call returns a tool's name, and as JSON its input, its output and the client's own record of the result.
func (c *corpus) call(dir string) (tool, input, output, detail string) {
	source := c.sources[c.random.IntN(len(c.sources))]
	path := jsonString(dir + "/" + source.name)
	switch choice := c.random.IntN(10); {
	case choice < 3:
		code := c.cut(source, 3000)
		return "Read", `{"file_path":` + path + `}`, code,
			`{"type":"text","file":{"filePath":` + path + `,"content":` + code + `}}`
	case choice < 6:
		before, after := c.cut(source, 200), c.cut(source, 250)
		return "Edit", `{"file_path":` + path + `,"old_string":` + before + `,"new_string":` + after + `}`,
			`"The file has been updated."`,
			`{"filePath":` + path + `,"oldString":` + before + `,"originalFile":` + c.cut(source, 9000) + `}`
	}
	program := []string{"gofmt -d", "git diff", "grep -n -A20 func", "go vet"}[c.random.IntN(4)]
	code := c.cut(source, 600)
	return "Bash", `{"command":` + jsonString(program+" "+source.name) + `}`, code, `{"stdout":` + code + `,"stderr":""}`
}

// cut returns a part of a source file as a JSON string.
func (c *corpus) cut(source sourceFile, median int) string {
	size := min(c.around(median), len(source.code))
	start := c.random.IntN(len(source.code) - size + 1)
	return jsonString(strings.ToValidUTF8(source.code[start:start+size], ""))
}

func (c *corpus) sentences(count int) string {
	start := c.random.IntN(len(c.prose) - count)
	return strings.Join(c.prose[start:start+count], " ")
}

// around returns a size near median, and now and then a far larger one.
func (c *corpus) around(median int) int {
	return 1 + int(float64(median)*math.Exp(c.random.NormFloat64()))
}

func (c *corpus) uuid() string {
	hex := fmt.Sprintf("%016x%016x", c.random.Uint64(), c.random.Uint64())
	return hex[:8] + "-" + hex[8:12] + "-" + hex[12:16] + "-" + hex[16:20] + "-" + hex[20:]
}

func jsonString(s string) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	// Neither a string nor a Builder can fail.
	_ = encoder.Encode(s)
	return strings.TrimSuffix(encoded.String(), "\n")
}
