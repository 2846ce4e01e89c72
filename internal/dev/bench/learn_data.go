package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

const aDay = 24 * time.Hour

func writeOldHub(m *fleettest.Machine, scale int) {
	random := rand.New(rand.NewPCG(1, 1))
	source := func() string {
		return fmt.Sprintf("/srv/hub/packages/area%d/module_%d.%s", random.IntN(9), random.IntN(40*scale),
			[]string{"md", "md", "py", "yaml", "sh"}[random.IntN(5)])
	}
	write := func(name string, count int, record func(i int) string) {
		var content strings.Builder
		for i := range count {
			content.WriteString(record(i) + "\n")
		}
		m.Write(name, content.String())
	}
	for day := range 60 {
		start := m.Now.Add(-time.Duration(day+1) * aDay)
		write(hub.CorrectionsDir+start.Format("/session_20060102.jsonl"), 139*scale, func(i int) string {
			file, chain := source(), make([]string, 1+random.IntN(44))
			for i := range chain {
				chain[i] = `"` + source() + `"`
			}
			return fmt.Sprintf(
				`{"timestamp":%q,"file":%q,"basename":%q,"tool":"Edit","correction_gap_seconds":%d,`+
					`"diff_stat":"","type":"correction","file_extension":%q,`+
					`"edit_context":{"old_string_preview":"%[6]s","new_string_preview":"%[6]s"},`+
					`"chain_id":"c%d","chain_position":%d,"chain_files":[%s],"edit_sequence_id":%d}`,
				start.Add(time.Duration(i)*time.Second).Format(time.RFC3339),
				file,
				file[strings.LastIndex(file, "/")+1:],
				random.IntN(120),
				file[strings.LastIndex(file, ".")+1:],
				strings.Repeat("some text ", 7),
				i/8,
				len(chain)/4,
				strings.Join(chain, ","),
				i,
			)
		})
		for i := 0; day >= 31 && i < 12; i++ {
			at := start.Add(time.Duration(i) * time.Minute)
			write(hub.SignalsDir+at.Format("/2006-01-02-150405.jsonl"), scale, func(int) string {
				return fmt.Sprintf(
					`{"ts":%q,"event":"session_end","signals":{"tool_calls":[],"wrk_items_touched":["WRK-1","WRK-2","WRK-3"]}}`,
					at.Format(time.RFC3339))
			})
		}
		if day < 31 {
			write(hub.SignalsDir+start.Format("/2006-01-02.jsonl"), 314*scale, func(i int) string {
				if i%2 == 0 {
					return fmt.Sprintf(
						`{"session_id":"s%d-%d","transcript_path":"/home/dev/t","cwd":"/srv/hub","permission_mode":"default",`+
							`"hook_event_name":"Stop","stop_hook_active":false,"last_assistant_message":"[removed]"}`,
						day,
						i/5,
					)
				}
				return fmt.Sprintf(
					`{"ts":%q,"event":"session_tool_summary","session_id":"s%d-%d","wrk":"none","tool_calls":%d,"edits":4,"reads":9}`,
					start.Format(time.RFC3339), day, i/5, 10*i)
			})
		}
	}
	for id := 1; id <= 1200*scale; id++ {
		folder := []string{"pending", "done", "archive"}[id%3]
		m.Write(fmt.Sprintf("%s/%s/WRK-%03d.md", hub.QueueDir, folder, id), fmt.Sprintf(
			"---\nid: WRK-%03d\ntitle: \"fix: item %[1]d\"\nstatus: %s\npriority: medium\ncreated_at: %s\n"+
				"computer: [alpha, beta]\nroute: A\nplan_ensemble: false\n---\n%s",
			id,
			folder,
			m.Now.Add(-time.Duration(id%60)*aDay).Format(time.RFC3339),
			strings.Repeat("A line that describes the work.\n", 30),
		))
	}
}

// transcripts writes sessions in the rows, and with the fields, that Claude Code uses.
type transcripts struct {
	primary
	random *rand.Rand
	code   string // source text, escaped, to cut files and outputs from

	files        []string
	newest       []transcriptFile
	calls, loops int
}

type transcriptFile struct{ path, session, agent string }

const dayBytes = 10 << 20

var usualCommands = []string{
	"git status --short", "pytest -q tests", "ls -la lib | head -40", "cd lib && ruff check .",
	"git commit -am 'Round the heights'",
}

func writeTranscripts(p primary) *transcripts {
	t := &transcripts{primary: p, random: rand.New(rand.NewPCG(2, 2))}
	var code strings.Builder
	for i := range 4000 {
		fmt.Fprintf(
			&code,
			`def level_%d(table, hour):\n    \"\"\"Return the height of the water at an hour.\"\"\"\n`+
				`    row = table.rows[hour %% 24]\n    if row.height is None:\n        raise ValueError(\"no reading\")\n`+
				`    return round(row.height * SCALE + %[1]d, 2)\n\n`,
			i,
		)
	}
	t.code = code.String()
	for day := 100; day > 0; day-- {
		t.newest = nil
		t.addSessions(p.machine.Now.Add(-time.Duration(day)*aDay), dayBytes*p.scale)
	}
	var screenshot bytes.Buffer
	t.row(&screenshot, t.newest[0], p.machine.Now.Add(-2*time.Hour), "user",
		`{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"`+strings.Repeat("iVBO", 25<<18)+`"}}]}`)
	t.appendTo(t.newest[0], screenshot.Bytes())
	return t
}

func (t *transcripts) addSessions(at time.Time, size int) {
	for size > 0 {
		n := len(t.files)
		file := transcriptFile{session: fmt.Sprintf("5e55aaaa-bbbb-4ccc-8ddd-%012x", n)}
		name := file.session
		if n%5 == 4 {
			file.session, file.agent = fmt.Sprintf("5e55aaaa-bbbb-4ccc-8ddd-%012x", n-1), fmt.Sprintf("a%016x", n)
			name = file.session + "/subagents/agent-" + file.agent
		}
		file.path = fmt.Sprintf("%s/%s/transcripts/-srv-hub/%s.jsonl", hub.ArchiveDir,
			[]string{"alpha", "beta", "gamma"}[n/5%3], name)
		t.files, t.newest = append(t.files, file.path), append(t.newest, file)
		t.machine.Write(file.path, "")
		if n%50 == 0 {
			t.loop(file, at)
		}
		size -= t.work(file, at.Add(time.Minute), min(size, 100_000+t.random.IntN(900_000)))
	}
}

func (t *transcripts) appendTo(file transcriptFile, rows []byte) {
	out, err := os.OpenFile(t.machine.Path(file.path), os.O_WRONLY|os.O_APPEND, 0)
	t.Must(err)
	_, err = out.Write(rows)
	t.Must(errors.Join(err, out.Close()))
}

func (t *transcripts) loop(file transcriptFile, at time.Time) {
	var rows bytes.Buffer
	for range 6 {
		t.call(&rows, file, at, "Read", `{"file_path":"/srv/hub/stuck.md"}`, `"content":"text"`, `{}`)
	}
	t.loops++
	t.appendTo(file, rows.Bytes())
}

// text returns whole functions, about as many bytes of them as median, and now and then far more.
func (t *transcripts) text(median float64) string {
	size := min(int(median*math.Exp(t.random.NormFloat64())), len(t.code)/2)
	start := t.random.IntN(len(t.code) / 4)
	start += strings.Index(t.code[start:], "def ")
	return t.code[start : start+size+strings.Index(t.code[start+size:], `\n\n`)]
}

// work appends a prompt and at least size bytes of calls, and returns how much it was.
func (t *transcripts) work(file transcriptFile, at time.Time, size int) int {
	var rows bytes.Buffer
	t.row(&rows, file, at, "user", fmt.Sprintf(`{"role":"user","content":"Carry on with WRK-%d"}`, 1+len(t.files)/3))
	for rows.Len() < size {
		at = at.Add(3 * time.Second)
		path := fmt.Sprintf("/srv/hub/lib/area%d/module_%d.py", t.random.IntN(20), t.random.IntN(50))
		switch choice := t.random.IntN(20); {
		case choice < 7:
			content := t.text(2500)
			t.call(&rows, file, at, "Read", `{"file_path":"`+path+`"}`, `"content":"`+content+`"`,
				`{"type":"text","file":{"filePath":"`+path+`","content":"`+content+`"}}`)
		case choice < 11:
			original := t.text(4000)
			edit := `"` + original[strings.LastIndex(original, "return"):] + `"`
			t.call(&rows, file, at, "Edit", `{"file_path":"`+path+`","old_string":`+edit+`,"new_string":`+edit+`}`,
				`"content":"The file has been updated."`,
				`{"filePath":"`+path+`","oldString":`+edit+`,"originalFile":"`+original+`"}`)
		case choice < 12:
			output := "Exit code 1\\n" + t.text(800)
			t.call(&rows, file, at, "Bash", `{"command":"pytest -x tests"}`, `"content":"`+output+`","is_error":true`,
				`"`+output+`"`)
		case choice < 18:
			command := usualCommands[t.random.IntN(len(usualCommands))]
			output := t.text(500)
			t.call(&rows, file, at, "Bash", `{"command":"`+command+`","description":"Check the work"}`, `"content":"`+output+`"`,
				`{"stdout":"`+output+`","stderr":""}`)
		default:
			t.call(&rows, file, at, "Grep", `{"pattern":"level_","path":"/srv/hub/lib"}`, `"content":"`+t.text(500)+`"`,
				`{"numFiles":3}`)
		}
	}
	t.appendTo(file, rows.Bytes())
	return rows.Len()
}

func (t *transcripts) call(rows *bytes.Buffer, file transcriptFile, at time.Time, tool, input, result, detail string) {
	t.calls++
	reply := func(block string) string {
		return fmt.Sprintf(
			`{"id":"msg_%024x","type":"message","role":"assistant","model":"example-model","content":[%s],`+
				`"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":100,"cache_creation_input_tokens":0,`+
				`"cache_read_input_tokens":0,"output_tokens":10,"service_tier":"standard"}}`,
			t.calls,
			block,
		)
	}
	t.row(rows, file, at, "assistant",
		reply(`{"type":"text","text":"Next I will look at how the table is rounded, and then check it."}`))
	t.row(rows, file, at, "assistant",
		reply(fmt.Sprintf(`{"type":"tool_use","id":"toolu_%024x","name":%q,"input":%s}`, t.calls, tool, input)))
	t.row(
		rows,
		file,
		at,
		"user",
		fmt.Sprintf(`{"role":"user","content":[{"tool_use_id":"toolu_%024x","type":"tool_result",%s}]},"toolUseResult":%s`,
			t.calls, result, detail),
	)
}

func (t *transcripts) row(rows *bytes.Buffer, file transcriptFile, at time.Time, kind, message string) {
	agent := ""
	if file.agent != "" {
		agent = `"agentId":"` + file.agent + `",`
	}
	fmt.Fprintf(
		rows,
		`{"parentUuid":"%036x","isSidechain":%t,%s"type":%q,"message":%s,"uuid":"%036x","timestamp":%q,`+
			`"userType":"external","entrypoint":"cli","cwd":"/srv/hub","sessionId":%q,`+
			`"version":"2.1.0","gitBranch":"main"}`+"\n",
		t.random.Uint64(),
		file.agent != "",
		agent,
		kind,
		message,
		t.random.Uint64(),
		at.UTC().Format("2006-01-02T15:04:05.000Z"),
		file.session,
	)
}
