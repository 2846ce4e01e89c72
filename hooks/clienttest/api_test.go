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
type toolUse struct {
	name  string
	input object
}

// api stands in for the model. A marker word in the first user message picks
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
	if err != nil || r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	messages := gjson.GetBytes(body, "messages")
	a.mu.Lock()
	defer a.mu.Unlock()
	a.replies++
	var next *toolUse
	for marker, script := range a.scripts {
		if strings.Contains(messages.Get(`#(role=="user")`).Raw, marker) {
			a.requests[marker] = append(a.requests[marker], messages)
			if step := len(messages.Get(`#(role=="assistant")#`).Array()); step < len(script) {
				next = &script[step]
			}
		}
	}
	stream(w, a.replies, next)
}

func stream(w http.ResponseWriter, id int, use *toolUse) {
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	if use != nil {
		input, _ := json.Marshal(use.input)
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", id), "name": use.name, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	usage := object{"input_tokens": 100, "output_tokens": 10}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprint("msg_", id), "type": "message", "role": "assistant", "model": "scripted",
			"content": []object{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		{"type": "message_stop"},
	} {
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
