package clienttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/dev/fleettest"
)

// geminiClient prepares one session of Gemini CLI, in a folder that its user trusts.
func geminiClient(m *fleettest.Machine, model *api, prompt string) *exec.Cmd {
	settings := filepath.Join(m.Home, ".gemini", "settings.json")
	content, _ := os.ReadFile(settings) // a machine that has not joined has none
	content, _ = sjson.SetBytes(content, "security.auth.selectedType", "gemini-api-key")
	content, _ = sjson.SetBytes(content, "privacy.usageStatisticsEnabled", false)
	m.Write(settings, string(content))
	session := m.Command("node", os.Getenv("HUBSYNC_TEST_GEMINI"), "--yolo", "--model", "gemini-2.5-pro", "-p", prompt)
	session.Env = append(session.Env, "GEMINI_API_KEY=made-up", "GOOGLE_GEMINI_BASE_URL="+model.url,
		"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
	return session
}

func (a *api) answerGemini(w http.ResponseWriter, body []byte) {
	contents := gjson.GetBytes(body, "contents")
	told := gjson.GetBytes(body, "[systemInstruction,contents]")
	_, use := a.next(told, contents.Get(`#(role=="user")#.parts.#.text`).Raw, count(contents, `#(role=="model")#`))
	part := object{"text": "Done."}
	if use != nil {
		name := use.name
		if name == "Bash" {
			name = "run_shell_command"
		}
		part = object{"functionCall": object{"name": name, "args": use.input}}
	}
	data, _ := json.Marshal(object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 9, "candidatesTokenCount": 1, "totalTokenCount": 10},
	})
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", data)
}
