package archive_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pkg/sftp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// imitation serves files that the test's own file system could not hold.
type imitation struct {
	files      fstest.MapFS
	extraNames []string // listed in every folder
	locked     string
	mostAtOnce int // cuts each read short
}

func (m imitation) pair(t *testing.T, beta string) *pair {
	p := newPair(t, func(machine *fleettest.Machine) *fleettest.Server {
		return machine.ServeSFTP(sftp.Handlers{FileGet: m, FileList: m})
	})
	p.configure(beta)
	return p
}

func (m imitation) isLocked(path string) bool {
	return m.locked != "" && strings.HasSuffix(path, m.locked)
}

func (m imitation) Fileread(r *sftp.Request) (io.ReaderAt, error) {
	if m.isLocked(r.Filepath) {
		return nil, sftp.ErrSSHFxFailure
	}
	content, err := m.files.ReadFile(r.Filepath[1:])
	if err != nil && strings.Contains(r.Filepath, "hubsync") {
		return nil, os.ErrNotExist
	} else if err != nil {
		content = []byte("made up")
	}
	return shortReader{bytes.NewReader(content), m.mostAtOnce}, nil
}

type shortReader struct {
	*bytes.Reader
	most int
}

func (r shortReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if r.most > 0 {
		buffer = buffer[:min(len(buffer), r.most)]
	}
	return r.Reader.ReadAt(buffer, offset)
}

func (m imitation) Filelist(r *sftp.Request) (sftp.ListerAt, error) {
	if m.isLocked(r.Filepath) {
		return nil, sftp.ErrSSHFxPermissionDenied
	}
	entries, err := m.files.ReadDir(r.Filepath[1:])
	if err != nil {
		return nil, os.ErrNotExist
	}
	var infos listing
	for _, entry := range entries {
		info, _ := entry.Info()
		infos = append(infos, info)
	}
	for _, name := range m.extraNames {
		infos = append(infos, renamed{infos[0], name})
	}
	return infos, nil
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

type listing []fs.FileInfo

func (l listing) ListAt(into []fs.FileInfo, offset int64) (int, error) {
	return copy(into, l[min(int(offset), len(l)):]), io.EOF
}

func fileSet(namesAndContents ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		tree[pair[0]] = &fstest.MapFile{Data: []byte(pair[1]), ModTime: time.Now().Add(-time.Hour)}
	}
	return tree
}

func TestAWindowsServersPaths(t *testing.T) {
	server := imitation{
		files: fileSet("C:/Users/me/hub/.claude/state/sessions/s.jsonl", "s\r\n", "D:/logs/C--hub/t.jsonl", "t\r\n"),
	}
	p := server.pair(t, `{ssh: beta, root: 'C:\Users\me\hub\'}`)
	p.pull()
	assert.Equal(t, "s\r\n", p.alpha.Read(hub.ArchiveDir+"/beta/hub/s.jsonl"))
	for _, spelling := range []string{`/D:/logs`, `D:/logs/`, `D:\logs`} {
		p.configure("{ssh: beta, sessions: {transcripts: '" + spelling + "'}}")
		result, _ := p.pull()
		assert.Equal(t, 1, result.Files, spelling)
	}
	p.holds(map[string]string{"C--hub/t.jsonl": "t\r\n"})
}

func TestRemoteNamesStayInTheMachinesFolder(t *testing.T) {
	server := imitation{
		files:      fileSet("logs/a", "made up"),
		extraNames: []string{"../../../up", "/rooted", "x/..", "/", "", "nul\x00", `..\..\back`},
	}
	p := server.pair(t, "{ssh: beta, sessions: {transcripts: /logs}}")
	result, _ := p.pull()
	kept := map[string]string{"a": "made up", "up": "made up", "rooted": "made up"}
	if runtime.GOOS != "windows" {
		kept[`..\..\back`] = "made up"
	}
	assert.Len(t, result.SkippedFiles, 1+len(server.extraNames)-len(kept))
	p.holds(kept)
	for name, content := range readTree(t, filepath.Dir(p.alpha.Dir)) {
		assert.True(t, content != "made up" || strings.HasPrefix(name, "alpha/"+hub.ArchiveDir+"/beta/transcripts/"), name)
	}
}

func TestOneUnreadableFileOrFolderDoesNotFailItsHost(t *testing.T) {
	server := imitation{
		files:  fileSet("logs/fine", "fine", "logs/file-locked", "x", "logs/folder-locked/x", "x"),
		locked: "locked",
	}
	p := server.pair(t, "{ssh: beta, sessions: {transcripts: /logs}}")
	result, _ := p.pull()
	require.Len(t, result.FailedFiles, 2)
	assert.Equal(t, "transcripts/file-locked", result.FailedFiles[0].Path)
	assert.Equal(t, archive.FileProblem{Path: "transcripts/folder-locked", Reason: "permission denied"},
		result.FailedFiles[1])
	assert.Equal(t, "2 files on beta could not be copied", result.Warnings[0].Message)
	p.holds(map[string]string{"fine": "fine"})

	p.configure("{ssh: beta, sessions: {transcripts: /logs/folder-locked}}")
	assert.Equal(t, "read /logs/folder-locked: permission denied", p.tryPull().Error)
}

func TestAFileWithoutPermissionsIsReported(t *testing.T) {
	fleettest.NeedUnix(t, "modes")
	if os.Geteuid() == 0 {
		t.Skip("root can read anything")
	}
	bothServers(t, func(p *pair) {
		p.write("open", "open")
		p.write("shut", "shut")
		require.NoError(p, os.Chmod(p.source("shut"), 0))
		result, _ := p.pull()
		assert.Equal(p, []archive.FileProblem{{Path: "transcripts/shut", Reason: "permission denied"}}, result.FailedFiles)
		p.holds(map[string]string{"open": "open"})
	})
}

func TestAHostWhoseFilesAreAllUnreadableHasFailed(t *testing.T) {
	server := imitation{files: fileSet("logs/a-locked", "x", "logs/b-locked", "x"), locked: "locked"}
	result := server.pair(t, "{ssh: beta, sessions: {transcripts: /logs}}").tryPull()
	assert.Contains(t, result.Error, "no file could be read")
	assert.Nil(t, result.LastSuccess)
}

func TestShortReadsAreNotTheEndOfTheFile(t *testing.T) {
	server := imitation{files: fileSet("logs/a", noise(300_000)), mostAtOnce: 10_000}
	p := server.pair(t, "{ssh: beta, sessions: {transcripts: /logs}}")
	p.pull()
	p.holds(map[string]string{"a": noise(300_000)})
}

func TestAServerThatAllowsOneChannel(t *testing.T) {
	p := openSSHPair(t, "MaxSessions 1")
	log := noise(5 * megabyte)
	for _, content := range []string{log, log + "more"} {
		p.write("a.jsonl", content)
		p.write("b.jsonl", content)
		p.pull()
	}
	p.holds(map[string]string{"a.jsonl": log + "more", "b.jsonl": log + "more"})
}

func TestAServerWithoutWorkingSFTPNamesTheFix(t *testing.T) {
	p := openSSHPair(t, "ForceCommand echo Welcome to beta; cat >/dev/null")
	p.override("{idle_timeout: 6s}")
	result := p.tryPull()
	assert.Contains(t, result.Error, "start SFTP")
	assert.Contains(t, result.Next, "must print nothing")
}

func TestTheSystemsSSHExplainsWhyItCouldNotConnect(t *testing.T) {
	p := openSSHPair(t)
	p.alpha.Append(p.alpha.SSHConfig(), "  Compression yes\n")
	p.alpha.Write(p.alpha.SSHFile("known_hosts"), "")
	assert.Equal(t, "connect to beta: the host key is unknown", p.tryPull().Error)
}

func (p *pair) writeMany(count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		name := fmt.Sprintf("%d/%d.jsonl", i%50, i)
		files[name] = name
		p.write(name, name)
	}
	return files
}

func TestAHostThatMayOpenOnly32Files(t *testing.T) {
	const server = "/usr/lib/openssh/sftp-server"
	if !files.Exists(server) {
		t.Skip("there is no " + server)
	}
	p := openSSHPair(t, "ForceCommand ulimit -n 32; exec "+server+" -R -d $HOME")
	files := p.writeMany(450)
	p.pull()
	p.holds(files)
}

func TestHubsyncsThatMayOpenOnly32Files(t *testing.T) {
	p := pushingPair(t)
	program := p.alpha.Home + "/.local/bin/hubsync"
	p.alpha.Write(program, strings.Replace(p.alpha.Read(program), "exec ", "ulimit -n 32; exec ", 1))
	files := p.writeMany(450)
	p.beta.Must(p.beta.Command("sh", "-c", "ulimit -n 32; exec hubsync archive push"))
	p.holds(files)
}

func TestManyFailedFilesFailTheHost(t *testing.T) {
	server := imitation{files: fileSet("logs/fine", "fine"), locked: "locked"}
	for i := range 10 {
		server.files[fmt.Sprintf("logs/%d-locked", i)] = server.files["logs/fine"]
	}
	p := server.pair(t, "{ssh: beta, sessions: {transcripts: /logs}}")
	result := p.tryPull()
	assert.Equal(t, archive.Failed, result.Status)
	assert.Contains(t, result.Error, "10 files could not be read")
	p.holds(map[string]string{"fine": "fine"})
}
