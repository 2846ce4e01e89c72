package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Record redacts one piece of a JSONL file, and changes no byte it need not.
// JSON stays valid, also as one line of a pretty-printed record. A damaged line is treated as text.
func (r *Redactor) Record(line []byte) []byte {
	s := string(line)
	if !r.mayHoldSecret(s) {
		return line
	}
	// Removing the damaged part of a line can leave JSON, which is then redacted as such.
	redacted := untilStable(s, func(s string) string {
		if redacted, isJSON := r.json(s); isJSON {
			return redacted
		}
		return r.Text(s)
	})
	if redacted == s {
		return line
	}
	return []byte(redacted)
}

// mayHoldSecret is the quick look that lets most records pass unparsed.
func (r *Redactor) mayHoldSecret(s string) bool {
	escaped := strings.Contains(s, `\u`) || strings.Contains(s, `\/`)
	return escaped || len(r.patterns) > 0 || mentionsSecret(s) || len(findTokens(s)) > 0 || shapeClues().anyIn(s)
}

// json redacts a run of JSON tokens one by one, and reports whether s was one.
// Working on tokens keeps the order and spacing that decoding would lose.
func (r *Redactor) json(s string) (redacted string, ok bool) {
	var out strings.Builder
	var objects []openObject
	var first, previous string // in a list, its first element and the one before
	key, inList := "", false   // whose value comes next, and whether that is a list of such values
	for s != "" {
		token := nextToken(s, key == proseKey)
		if token == "" {
			return "", false
		}
		if token == "{" {
			objects = append(objects, openObject{key, s})
		} else if token == "}" && len(objects) > 0 {
			objects = objects[:len(objects)-1]
		}
		s = s[len(token):]
		switch {
		case strings.ContainsAny(token[:1], " \t\r\n:"), token == "\ufeff":
			out.WriteString(token)
		case token[0] == '"' && strings.HasPrefix(strings.TrimLeft(s, " \t\r\n"), ":"):
			out.WriteString(r.value("", token))
			key = gjson.Parse(token).Str
			inList = false
			first, previous = "", ""
			if isValueKey(key) && len(objects) > 0 {
				key = objects[len(objects)-1].name()
			}
		default:
			if previous != "" && token[0] == '"' {
				out.WriteString(r.element(key, first, previous, token))
			} else {
				out.WriteString(r.value(key, token))
			}
			inList = token == "[" || inList && token != "]"
			switch {
			case !inList:
				key, first, previous = "", "", ""
			case token == "[":
				first, previous = "", ""
			case token != ",":
				previous = gjson.Parse(token).Str
				first = cmp.Or(first, previous)
			}
		}
	}
	return out.String(), true
}

// element redacts a later string of a list, which may be a command such as ["mysql", "-p…"], or a header and its value.
func (r *Redactor) element(key, first, previous, token string) string {
	content := gjson.Parse(token).Str
	afterFlag := previous[0] == '-' && !strings.ContainsAny(previous, " =") && !strings.HasPrefix(content, "-")
	if afterFlag || strings.EqualFold(previous, "authorization") {
		key = previous
	}
	if afterFlag || strings.HasPrefix(content, "-") {
		lead := first + " "
		if afterFlag {
			lead += previous + " "
		}
		var spans []span
		for _, found := range findShapes(lead + content) {
			if found.start >= len(lead) {
				spans = append(spans, span{found.start - len(lead), len(content)})
			}
		}
		if redacted := replace(content, spans); redacted != content {
			token = quote(redacted)
		}
	}
	return r.value(key, token)
}

// maxPairBytes is how far into an object its name is looked for.
const maxPairBytes = 8 << 10

// openObject is an object whose end has not been read yet.
type openObject struct {
	key  string // that it is the value of
	text string // from its start onwards
}

// name tells what the value is of in {"name": "DB_PASSWORD", "value": "…"} and in "password": {"value": "…"}.
func (o openObject) name() (name string) {
	gjson.Parse(o.text[:min(len(o.text), maxPairBytes)]).ForEach(func(key, value gjson.Result) bool {
		if isNameKey(key.Str) {
			name = value.Str
		}
		return name == ""
	})
	return cmp.Or(name, o.key)
}

// nextToken returns the token that starts s, or "" if none does. With whole, an object or array is one token.
func nextToken(s string, whole bool) string {
	var token string
	switch {
	case whole && (s[0] == '{' || s[0] == '['):
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(s)).Decode(&value) != nil {
			return s[:1]
		}
		return string(value)
	case strings.ContainsAny(s[:1], "{}[]:, \t\r\n"):
		return s[:1]
	case strings.HasPrefix(s, "\ufeff"):
		return "\ufeff"
	case s[0] == '"':
		token = gjson.Parse(s).Raw
	default:
		token = s[:len(s)-len(strings.TrimLeft(s, "0123456789+-.Eaeflnrstu"))]
	}
	if !gjson.Valid(token) {
		return ""
	}
	return token
}

func (r *Redactor) value(key, token string) string {
	parsed := gjson.Parse(token)
	content := parsed.String()
	switch {
	case parsed.Type == gjson.JSON && len(token) > 1, key == proseKey && parsed.Str != "":
		return quote(Placeholder)
	case parsed.Type == gjson.String && isSecretField(key, content):
		return quote(Placeholder)
	case parsed.Type == gjson.Number && IsSecretName(key) && strings.Contains(strings.ToLower(key), "passw"):
		return quote(Placeholder)
	case parsed.Type != gjson.String && parsed.Type != gjson.Number:
		return token
	}
	if redacted := r.Text(content); redacted != content {
		return quote(redacted)
	}
	return token
}

func quote(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Encoding a string into a buffer cannot fail.
	_ = encoder.Encode(s)
	return strings.TrimSuffix(out.String(), "\n")
}
