package fleettest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/process"
)

const sshd = "/usr/sbin/sshd"

// OpenSSHMissing returns why ServeOpenSSH cannot work here, or nil.
func OpenSSHMissing() error {
	for _, program := range []string{sshd, "ssh"} {
		if _, err := exec.LookPath(program); err != nil {
			return errors.New("OpenSSH's server and client are not both installed")
		}
	}
	if os.Geteuid() == 0 {
		// Run by root, sshd insists on this empty folder, which its service would have made.
		return os.MkdirAll("/run/sshd", 0o755)
	}
	return nil
}

// NeedOpenSSH skips a test where ServeOpenSSH cannot work.
func NeedOpenSSH(t interface{ Skip(...any) }) {
	if err := OpenSSHMissing(); err != nil {
		t.Skip("skipped the test against real OpenSSH: ", err)
	}
}

// ServeOpenSSH starts the real sshd, with scratch keys. Settings are sshd_config lines that override the fleet's.
func (m *Machine) ServeOpenSSH(settings ...string) *Server {
	t := m.fleet.t
	t.Helper()
	must(t, OpenSSHMissing())
	s, _ := m.newServer()
	config := filepath.Join(s.dir, "sshd_config")
	m.Write(config, strings.Join(settings, "\n")+fmt.Sprintf(`
HostKey "%[1]s/host_key"
AuthorizedKeysFile "%[1]s/authorized_keys"
SetEnv "HOME=%[2]s" "PATH=%[3]s" GIT_CONFIG_NOSYSTEM=1 HUBSYNC_NOW=%[4]s
Subsystem sftp internal-sftp -d %[2]s
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
`, s.dir, m.Home, os.Getenv("PATH"), m.Now.Format(time.RFC3339)))
	m.Must(m.Command(sshd, "-t", "-f", config))

	// One sshd for each connection, as under inetd: no port to race for, and no daemon to outlive a test.
	s.listen(func(ctx context.Context, conn *net.TCPConn) {
		_ = conn.SetNoDelay(false) // as on a socket that sshd accepted itself
		socket, err := conn.File()
		if err != nil {
			return
		}
		defer socket.Close()
		cmd := process.Command(ctx, sshd, "-i", "-f", config, "-E", filepath.Join(s.dir, "log"))
		cmd.Stdin, cmd.Stdout, cmd.Env = socket, socket, []string{}
		_ = cmd.Run() // a client that hangs up makes sshd fail
	})
	return s
}
