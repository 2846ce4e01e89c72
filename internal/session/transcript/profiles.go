package transcript

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// OtherProfiles returns the folders of sessions in the agents' other homes, such as ~/.claude-work.
// Whoever moves an agent's Home with its variable has chosen one profile, and gets no other of that agent.
func OtherProfiles(env hub.Env, machine string) (roots []Root) {
	for _, agent := range Agents() {
		if env.Home == "" || agent.Home.Path(env) != filepath.Join(env.Home, agent.Home.Default) {
			continue
		}
		for _, pattern := range agent.otherHomes {
			names, _ := fs.Glob(os.DirFS(env.Home), pattern) // the patterns are valid
			for _, name := range names {
				roots = append(roots, agent.rootsIn(filepath.Join(env.Home, filepath.FromSlash(name)), machine)...)
			}
		}
	}
	return roots
}

func (agent *Agent) rootsIn(profile, machine string) (roots []Root) {
	for _, folder := range agent.Folders {
		if dir := filepath.Join(profile, path.Base(folder.Default)); files.IsDir(dir) {
			roots = append(roots, Root{Machine: machine, Folder: folder.Name, Dir: dir, Profile: profile})
		}
	}
	return roots
}

// Titles returns, by session id, the titles that agents keep beside the transcripts of some live roots.
func Titles(ctx context.Context, roots []Root) map[string]string {
	titles := map[string]string{}
	for _, root := range roots {
		agent := AgentIn(root.Folder)
		if agent == nil || agent.titles == "" || root.Folder != agent.Folders[0].Name {
			continue
		}
		file := File{Path: filepath.Join(filepath.Dir(root.Dir), agent.titles)}
		info, err := os.Stat(file.Path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		file.Size = info.Size()
		// A session whose row cannot be read keeps its first prompt as its title.
		_ = file.Records(ctx, &Cursor{}, func(_ Position, row []byte) bool {
			titles[gjson.GetBytes(row, "id").Str] = titleOf(gjson.GetBytes(row, "thread_name").Str)
			return gjson.ValidBytes(row)
		})
	}
	return titles
}
