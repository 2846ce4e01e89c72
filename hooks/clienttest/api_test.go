package clienttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// toolUse is a scripted reply of the model. After a script's last one, the model ends its turn.
// Bash stands for each client's shell tool.
type toolUse struct {
	name  string
	input object
}

// api stands in for the model of every client. A marker word in the prompt picks
// the script, and the number of replies so far picks the step.
type api struct {
	url     string
	scripts map[string][]toolUse

	mu       sync.Mutex
	requests map[string][]gjson.Result // the messages of each request, by marker
	replies  int
}

func newAPI(t *testing.T, scripts map[string][]toolUse) *api {
	a := &api{scripts: scripts, requests: map[string][]gjson.Result{}}
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	switch {
	case err == nil && r.URL.Path == "/v1/messages":
		a.answerClaude(w, body)
	case err == nil && r.URL.Path == "/v1/responses":
		a.answerCodex(w, body)
	case err == nil && strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		a.answerGemini(w, body)
	default:
		http.NotFound(w, r)
	}
}

// next records a request, and returns its number and the script's next step, which is nil after the last.
func (a *api) next(messages gjson.Result, prompt string, step int) (id int, use *toolUse) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.replies++
	for marker, script := range a.scripts {
		if strings.Contains(prompt, marker) {
			a.requests[marker] = append(a.requests[marker], messages)
			if step < len(script) {
				use = &script[step]
			}
		}
	}
	return a.replies, use
}

func count(list gjson.Result, query string) int { return len(list.Get(query).Array()) }

func (a *api) answerClaude(w http.ResponseWriter, body []byte) {
	messages := gjson.GetBytes(body, "messages")
	id, use := a.next(messages, messages.Get(`#(role=="user")`).Raw, count(messages, `#(role=="assistant")#`))
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	if use != nil {
		input, _ := json.Marshal(use.input)
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", id), "name": use.name, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	usage := object{"input_tokens": 100, "output_tokens": 10}
	sendEvents(w, []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprint("msg_", id), "type": "message", "role": "assistant", "model": "scripted",
			"content": []object{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		{"type": "message_stop"},
	}...)
}

func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}

// seen returns, for each request of a script, all the text in its messages.
func (a *api) seen(marker string) (requests []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, messages := range a.requests[marker] {
		requests = append(requests, textOf(messages))
	}
	return requests
}

func textOf(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Str
	}
	var all strings.Builder
	for _, inner := range value.ForEach {
		all.WriteString(textOf(inner) + "\n")
	}
	return all.String()
}
