package redact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

// The fake secrets are put together here, so that no scanner takes this file for a leak.
var (
	filler     = strings.Repeat("a1B2", 9)
	githubKey  = "ghp" + "_" + filler
	lockedKey  = "-----BEGIN RSA " + "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A"
	privateKey = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + filler + "\n" + filler +
		"==\n-----END OPENSSH PRIVATE KEY-----"
)

func redactor(t testing.TB, patterns ...string) *Redactor {
	r, err := New(patterns)
	require.NoError(t, err)
	return r
}

func TestSecretsGoAndTheTextAroundStays(t *testing.T) {
	r := redactor(t, `(?i)example corp`)
	for before, after := range map[string]string{
		"Pwd=abc; db_pass=def API_KEY_2=g openai_key=h": "Pwd=REDACTED; db_pass=REDACTED API_KEY_2=REDACTED " +
			"openai_key=REDACTED",
		"PASSWORD=your-dog-barks TOKEN=your_key_7x":       "PASSWORD=REDACTED TOKEN=REDACTED",
		`PASSWORD=<hunter> TOKEN="$(echo abc)" pwd=axxxx`: `PASSWORD=REDACTED TOKEN="REDACTED" pwd=REDACTED`,
		"BASIC_AUTH=a:b password1=c":                      "BASIC_AUTH=REDACTED password1=REDACTED",
		`token := "a"; 'password' => 'b'`:                 `token := "REDACTED"; 'password' => 'REDACTED'`,
		`echo "PASSWORD=abc(" > x; run "TOKEN=d(" "e"`:    `echo "PASSWORD=REDACTED" > x; run "TOKEN=REDACTED" "e"`,
		`password: str = "a"`:                             `password: str = "REDACTED"`,
		"- token: abc\nmy password: def":                  "- token: REDACTED\nmy password: REDACTED",
		"mysql --password abc -h db":                      "mysql --password REDACTED -h db",
		"mysql -u root -pabc db":                          "mysql -u root -pREDACTED db",
		"curl -H 'Cookie: sid=abc; theme=dark' x":         "curl -H 'Cookie: REDACTED' x",
		"<user>bob</user><password>abc</password>":        "<user>bob</user><password>REDACTED</password>",
		"curl -s -u bob:abc http://x":                     "curl -s -u bob:REDACTED http://x",
		"https://" + filler + "@git.example/x":            "https://REDACTED@git.example/x",
		lockedKey + "\n\n" + filler:                       "REDACTED",
		privateKey[:36] + "  " + filler + "\n  " + filler: "REDACTED",
		"use " + githubKey + " here":                      "use REDACTED here",
		"key sk-" + "ant-api03-" + filler:                 "key REDACTED",
		"AKIA" + "ABCDEFGHIJKLMNOP,":                      "REDACTED,",
		"xox" + "b-1234567890-abcdef":                     "REDACTED",
		"eyJhbGciOiJIUzI1.eyJzdWIiOiIx.c2ln end":          "REDACTED end",
		"key: " + privateKey + ", done":                   "key: REDACTED, done",
		"cut: " + privateKey[:60]:                         "cut: REDACTED",
		"postgres://app:s3cr@t@db.example/x":              "postgres://app:REDACTED@db.example/x",
		"https://app:ab/cd@db.example/x":                  "https://app:REDACTED@db.example/x",
		"export DB_PASSWORD=hunter2 && run":               "export DB_PASSWORD=REDACTED && run",
		`API_KEY = "two words" # note`:                    `API_KEY = "REDACTED" # note`,
		`PGPASSWORD='cut off`:                             `PGPASSWORD='REDACTED`,
		"SECRET_KEY_BASE=abc STRIPE_KEY=def":              "SECRET_KEY_BASE=REDACTED STRIPE_KEY=REDACTED",
		"password: swordfish\nuser: me":                   "password: REDACTED\nuser: me",
		`{"clientSecret": "a\"b"}`:                        `{"clientSecret": "REDACTED"}`,
		"curl -H 'Authorization: Bearer abc.def'":         "curl -H 'Authorization: Bearer REDACTED'",
		"the EXAMPLE Corp contract":                       "the REDACTED contract",
		"run --api-token=abc123 --verbose":                "run --api-token=REDACTED --verbose",
		`os.environ["GITHUB_TOKEN"] = "abcdefghi"`:        `os.environ["GITHUB_TOKEN"] = "REDACTED"`,
	} {
		require.Equal(t, after, r.Text(before))
		require.Equal(t, after, r.Text(after), "a second pass changes nothing")
	}
}

func TestATellingNameIsFoundInAnyUsualSyntax(t *testing.T) {
	r := redactor(t)
	for _, form := range []string{
		`mysql -u root -p'%s' db`, `mysqldump -p"%s" db`, `curl --user=a:%s x`, `curl -ua:%s x`, `curl -u "a:%s" x`,
		`app --db-password %s -v`, `app --auth-token '%s'`, `login -Password %s`, `password = b"%s"`, `token = r'%s'`,
		"const apiKey = `%s`", `secret = """%s"""`, `ENV API_KEY %s`, `set -gx GH_TOKEN %s`, `#define API_KEY "%s"`,
		`API_KEY ?= %s`, `sshpass -p %s ssh x`, `sshpass -p'%s' ssh x`, `docker login -u me -p %s`, `redis-cli -a %s ping`,
		`os.Setenv("API_KEY", "%s")`, `define('DB_PASSWORD', '%s');`, `run(["app", "--password", "%s"])`,
		`aws configure set aws_secret_access_key %s`, `echo %s | docker login --password-stdin`,
		`CREATE USER me IDENTIFIED BY '%s';`, `machine example.com login me password %s`, `<dbPassword>%s</dbPassword>`,
		`<add key="ApiKey" value="%s"/>`, "- name: DB_PASSWORD\n  value: %s", `{"name":"DB_PASSWORD","value":"%s"}`,
		`ParameterKey=DBPassword,ParameterValue=%s`, `ConvertTo-SecureString "%s" -AsPlainText`,
		`headers["Authorization"] = "Basic %s"`, `https://example.com/x?access_token=%s`,
		`npm config set //r/:_authToken %s`, `git config --global user.password %s`, `keytool -list -storepass %s`,
		`ldapsearch -x -w %s`, `gh secret set A --body "%s"`, `htpasswd -bc file me %s`, `smbclient -U me%%%s`,
		`- **Password:** %s`, `**API token**: %s`, "**Password:** `%s`",
		`get(url, auth=("me", "%s"))`, `db.setPassword("%s")`,
		`password = new String("%s");`, `let token = Some(String::from("%s"));`, `secret := []byte("%s")`,
		`apiKey: Buffer.from('%s', 'hex'),`, `password=SecretStr(value=b"%s")`, `password = ("%s")`,
		`token = new Token(\"%s\")`, `password = new String("%s`, `password = os.getenv("DB_PASSWORD", "%s")`,
	} {
		before, after := fmt.Sprintf(form, "hunter2"), fmt.Sprintf(form, Placeholder)
		assert.Equal(t, after, r.Text(before))
		assert.Equal(t, after, r.Text(after), "a second pass changes nothing")
		assert.Equal(t, `{"in":`+quote(after)+`}`, string(r.Record([]byte(`{"in":`+quote(before)+`}`))))
	}
}

func TestATellingKeyIsFoundInAnyUsualJSON(t *testing.T) {
	r := redactor(t)
	for form, secret := range map[string]string{
		`{"Authorization":"%s"}`:                            "Basic YTpi",
		`{"headers":{"set-cookie":["%s"]}}`:                 "sid=abc",
		`{"name":"DB_PASSWORD","value":"%s"}`:               "hunter2",
		`[{"Value":"%s","a":{"name":"x"},"Key":"apiKey"}]`:  "hunter2",
		"{\n \"name\": \"TOKEN\",\n \"value\": \"%s\"\n}":   "hunter2",
		`{"argv":["app","--db-password","%s","-v"]}`:        "hunter2",
		`{"argv":["mysql","-uroot","-p%s","db"]}`:           "hunter2",
		`{"argv":["sshpass", "-p", "%s", "ssh"]}`:           "hunter2",
		`{"headers":[["a","b"],["Authorization","%s"]]}`:    "Basic YTpi",
		`{"password":{"value":"%s"},"port":{"value":"80"}}`: "hunter2",
		`{"auth":"%s"}`: random,
	} {
		assert.Equal(t, fmt.Sprintf(form, Placeholder), string(r.File("a.jsonl", fmt.Appendf(nil, form, secret))))
	}
	const ordinary = `{"name":"PORT","value":"80","authorization":"required","key":"3f786850e387550fdab836ed7e6dc881"}`
	assert.Equal(t, ordinary, string(r.Record([]byte(ordinary))))
}

const random = "Zx9Qm2LpT7vKd4RbN8wYc3Hj"

func TestEveryKindOfTokenIsFoundByItsPrefix(t *testing.T) {
	r := redactor(t)
	for _, kind := range tokenKinds {
		for prefix := range strings.FieldsSeq(kind.prefixes) {
			token := prefix + strings.Repeat("A1B2", 16)[:kind.minLength]
			assert.Equal(t, `{"a":"use REDACTED now"}`, string(r.Record([]byte(`{"a":"use `+token+` now"}`))), prefix)
		}
	}
}

func TestALongRandomValueGoesOnlyBesideAHint(t *testing.T) {
	r := redactor(t)
	for _, form := range []string{"the key for staging is %s, I think", "token %s", "%s is the new password"} {
		assert.Equal(t, fmt.Sprintf(form, Placeholder), r.Text(fmt.Sprintf(form, random)))
	}
	assert.Equal(t, "the API key is REDACTED", r.Text("the API key is "+strings.Repeat("3f78", 8)))
	assert.Equal(t, "build "+random+" passed", r.Text("build "+random+" passed"))
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	r := redactor(t)
	for _, ordinary := range []string{
		"commit 3f786850e387550fdab836ed7e6dc881de23001b",
		"session c92da8fc-d5be-44bc-a714-45f1ff00f9ca toolu_01A09q90qw90lq917835lq9",
		"docs/task-decomposition-and-risk-assessment-for-the-fleet.md",
		"max_tokens=4096 token_count=12 sort_key=name PWD=/srv/hub PASS=12 KEY_FILE=/etc/k",
		"- key: k  status: candidate",
		"fix token: handle expiry",
		"mysql -u root -p db; mkdir -pv x, then set the cookie: it is read later",
		"hubsync login <token> or <password>${env.PASSWORD}</password>",
		"Rotate the token: today",
		"first_pass=true second_pass=3 author=me docker run -u 1000:1000 --token $TOKEN --password --help",
		"TOKEN=$TOKEN PASSWORD=${PASSWORD} secret=false",
		"if token == other",
		`run -e KEY=value -e GOOGLE_APPLICATION_CREDENTIALS="C:\keys\sa.json"`,
		"- **GitHub token:** A personal one.\n**Password**: ask the team\nGOOGLE_APPLICATION_CREDENTIALS=~/keys/sa.json",
		`export GEMINI_API_KEY="YOUR_GEMINI_API_KEY" OPENAI_API_KEY=sk-your-key-here GH_TOKEN=<your token>`,
		"api_key: <api-key>\npassword: ********\nTOKEN=... ANTHROPIC_API_KEY=sk-ant-xxxxxxxxxxxx",
		"curl -H 'Authorization: Bearer YOUR_ACCESS_TOKEN' postgres://app:<password>@db/x",
		`apiKey: process.env.API_KEY, token = os.environ["TOKEN"]; GH_TOKEN="$(gh auth token)" API_KEY=%API_KEY%`,
		`password = os.getenv("DB_PASSWORD"); token := r.Header.Get("X-Token"); secret = String("")`,
		`password = getpass("Your password: "); apiKey = readFileSync("key.txt", "utf8")`,
		"setPassword(input), then git config user.name me",
		"fix the token refresh in 3f786850e387550fdab836ed7e6dc881de23001b, cache key 3f786850e387550fdab836ed7e6dc881",
		"token check failed in toolu_01A09q90qw90lq917835lq9 and TestRefreshTokenExpiresAfter30Days",
		"auth/session_20310304_161500_worker12.jsonl docs/xai-overview.md src/jina_embedding_client_settings_v2.py",
		"use --api-key to log in; psql --no-password mydb; gh auth login --with-token file; ssh -p 22 host",
		"set `TOKEN=` first, then run `make`",
		"ssh://git@host.example:22/hub.git http://localhost:8080/@scope/pkg",
	} {
		assert.Equal(t, ordinary, r.Text(ordinary))
	}
}

func TestRecordsStayValidAndInOrder(t *testing.T) {
	r := redactor(t, `red`, `corp.*`)
	for before, after := range map[string]string{
		`{"api_keys":["a", "b"],"tokens":["c"],"d":"e"}`: `{"api_keys":["REDACTED", "REDACTED"],"tokens":["c"],"d":"e"}`,

		`{"z":1, "last_assistant_message":"I \"think\" so","a":[2]}`: `{"z":1, "last_assistant_message":"REDACTED","a":[2]}`,
		`{"last_assistant_message":[{"text":"prose"}],"n":1.50}`:     `{"last_assistant_message":"REDACTED","n":1.50}`,
		`{"last_assistant_message":null}`:                            `{"last_assistant_message":null}`,
		`{"edit":{"new":"A=1\nTOKEN=\"abc\"\n<b>"}}`:                 `{"edit":{"new":"A=1\nTOKEN=\"REDACTED\"\n<b>"}}`,
		`{"hidden":"\u0067hp_` + filler + `"}`:                       `{"hidden":"REDACTED"}`,
		`{"api_key":"abc","input_tokens":12,"key":"k"}`:              `{"api_key":"REDACTED","input_tokens":12,"key":"k"}`,
		`{"a":"corp and more","b":"caf\u00e9"}`:                      `{"a":"REDACTED","b":"caf\u00e9"}`,
		`  "last_assistant_message": "pretty-printed",`:              `  "last_assistant_message": "REDACTED",`,
		`{"s":"1","last_assistant_message":"torn{"ts":"x"}`:          `{"s":"1","last_assistant_message":"REDACTED`,
		`{\"last_assistant_message\":\"escaped\"}`:                   `{\"last_assistant_message\":\"REDACTED`,
	} {
		require.Equal(t, after, string(r.Record([]byte(before))))
		require.Equal(t, after, string(r.Record([]byte(after))), "a second pass changes nothing")
	}
}

func TestFilesKeepTheirEncodingAndStillParse(t *testing.T) {
	r := redactor(t, `corp.*`)
	require.Equal(t, "\ufeffa: 1 # why\r\ntoken: REDACTED\r\n",
		string(r.File("s.yaml", []byte("\ufeffa: 1 # why\r\ntoken: abc\r\n"))))

	item := r.File("WRK-001.md", []byte("---\ntitle: \"fix: corp deal\"\nid: WRK-001\n---\nUse "+githubKey+".\n"))
	var front struct{ Title, ID string }
	require.NoError(t, yaml.Unmarshal(item, &front))
	require.Equal(t, "fix: REDACTED", front.Title)
	require.Equal(t, "WRK-001", front.ID)
	require.Contains(t, string(item), "\n---\nUse REDACTED.\n")
}

func TestASecretIsFoundInAFileThatReadersTurnDown(t *testing.T) {
	r, err := New(nil)
	require.NoError(t, err)
	const note = "# Setup\nDB_PASSWORD=hunter22\nDone\n"
	for _, saved := range []string{strings.Join(strings.Split(note, ""), "\x00"), strings.ReplaceAll(note, "\n", "\r")} {
		require.Equal(t, "# Setup\nDB_PASSWORD=REDACTED\nDone\n", string(r.File("note.md", []byte(saved))))
	}
}

func TestRotatedLogsAreLookedInto(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(`{"last_assistant_message":"prose"}` + "\n"))
	require.NoError(t, err)
	require.NoError(t, writer.Close())

	redacted, err := redactor(t).Gzip("old.jsonl.gz", packed.Bytes())
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(redacted))
	require.NoError(t, err)
	expanded, err := io.ReadAll(reader)
	require.NoError(t, err)
	require.Equal(t, `{"last_assistant_message":"REDACTED"}`+"\n", string(expanded))

	_, err = redactor(t).Gzip("cut.jsonl.gz", packed.Bytes()[:20])
	require.ErrorContains(t, err, "cut.jsonl.gz cannot be checked for secrets")
}

func TestALogThatExpandsPastTheLimitsIsRefused(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(bytes.Repeat([]byte(strings.Repeat("a", 1023)+"\n"), 1024))
	require.NoError(t, errors.Join(err, writer.Close()))

	_, err = redactor(t).Gzip("big.log.gz", bytes.Repeat(packed.Bytes(), 513))
	require.ErrorContains(t, err, "expanded, it is over the limit of 512 MB")
}

func FuzzRecordIsIdempotentAndKeepsJSONValid(f *testing.F) {
	f.Add(`{"last_assistant_message":"x","a":"TOKEN=\"b\" https://u:p@h"}`)
	f.Add(`{"a":"corp","n":[1e3,true]} password: 'x`)
	r := redactor(f, `co?rp`, `^x`, `\d{4}`)
	f.Fuzz(func(t *testing.T, line string) {
		once := r.Record([]byte(line))
		require.Equal(t, string(once), string(r.Record(once)))
		require.True(t, json.Valid(once) || !json.Valid([]byte(line)), "%s", once)
	})
}

func BenchmarkRecord(b *testing.B) {
	const rest = `"ts":"2031-03-04T10:00:00Z","session_id":"c92da8fc-d5be-44bc-a714-45f1ff00f9ca","event":"stop",` +
		`"steps":[{"tool":"Edit","file":"src/server/routes/orders.py"},{"tool":"Bash","run":"pytest","kind":"test"}]}`
	r := redactor(b)
	for name, record := range map[string]string{"clean": `{` + rest, "prose": `{"last_assistant_message":"Done.",` +
		rest} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(record)))
			for b.Loop() {
				r.Record([]byte(record))
			}
		})
	}
}
