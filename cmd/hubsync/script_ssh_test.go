package main

import (
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"hubsync/internal/dev/fleettest"
)

func init() {
	storyCommands["sshd"] = cmdSSHD
	storyCommands["openssh"] = cmdOpenSSH
	storyCommands["link"] = cmdLink
	storyCommands["installed"] = cmdInstalled
}

// sshd NAME [CLIENT]... starts an in-process SSH server for a machine, or for
// origin, and makes NAME an ssh alias that works on each client.
func cmdSSHD(ts *testscript.TestScript, _ bool, args []string) {
	serve(ts, args, (*fleettest.Machine).ServeSSH)
}

// openssh NAME [CLIENT]... is sshd with the real OpenSSH. Start such a story with
// [!exec:/usr/sbin/sshd] skip 'OpenSSH is not installed'.
func cmdOpenSSH(ts *testscript.TestScript, _ bool, args []string) {
	serve(ts, args, func(m *fleettest.Machine) *fleettest.Server { return m.ServeOpenSSH() })
}

func serve(ts *testscript.TestScript, args []string, start func(*fleettest.Machine) *fleettest.Server) {
	s := storyOf(ts)
	host := s.fleet.Origin()
	if args[0] != host.Name {
		host = s.fleet.Machine(args[0])
	}
	server := start(host)
	for _, client := range args[1:] {
		server.Authorize(s.fleet.Machine(client))
	}
	s.servers[host.Name] = server
}

// installed puts hubsync where a command over SSH finds it on the current machine.
func cmdInstalled(ts *testscript.TestScript, _ bool, _ []string) {
	storyOf(ts).current.InstallHubsync()
}

// link NAME good|silent|stall BYTES|drop BYTES sets the network in front of a machine's SSH server.
func cmdLink(ts *testscript.TestScript, _ bool, args []string) {
	bytes, _ := strconv.ParseInt(args[len(args)-1], 10, 64)
	link, known := map[string]fleettest.Link{
		"good": {}, "silent": {Silent: true}, "stall": {StallAfter: bytes}, "drop": {DropAfter: bytes},
	}[args[1]]
	if !known {
		ts.Fatalf("no link is %q", args[1])
	}
	storyOf(ts).servers[args[0]].SetLink(link)
}
