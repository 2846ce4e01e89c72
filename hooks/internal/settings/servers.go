package settings

import (
	"errors"
	"path/filepath"

	"github.com/tailscale/hujson"

	"hubsync/internal/session/transcript"
)

const (
	serversKey = "mcpServers"
	serverName = "hubsync"
)

func (f File) isTOML() bool { return filepath.Ext(f.Name) == ".toml" }

// AddServer registers `hubsync mcp` as the agent's own command would. An entry of that name is left as it is.
func (f File) AddServer(raw []byte) ([]byte, error) {
	if f.isTOML() {
		return f.addServerTable(raw)
	}
	d, err := f.parse(raw)
	if err != nil {
		return nil, err
	}
	servers, isObject := d.ensure(d.root(), 0, serversKey, &hujson.Object{}).(*hujson.Object)
	if !isObject {
		return nil, f.broken(errors.New(serversKey + " must be an object"))
	}
	if member(servers, serverName) != nil {
		return raw, nil
	}
	server := &hujson.Object{}
	d.addMember(servers, 1, serverName, server)
	if f.Agent == transcript.Claude {
		d.addMember(server, 2, "type", hujson.String("stdio"))
	}
	d.addMember(server, 2, "command", hujson.String("hubsync"))
	d.addMember(server, 2, "args", &hujson.Array{Elements: []hujson.Value{{Value: hujson.String("mcp")}}})
	return d.bytes(), nil
}

// RemoveServer undoes AddServer.
func (f File) RemoveServer(raw []byte) ([]byte, error) {
	if f.isTOML() {
		return f.removeServerTable(raw)
	}
	d, err := f.parse(raw)
	if err != nil {
		return nil, err
	}
	listed := member(d.root(), serversKey)
	if listed == nil || member(listed.Value, serverName) == nil {
		return raw, nil
	}
	servers := listed.Value.(*hujson.Object)
	if dropMembers(servers, func(m hujson.ObjectMember) bool { return stringOf(&m.Name) == serverName }) {
		d.dropEmptied(servers)
	}
	return d.bytes(), nil
}
