//go:build !linux

package machines

import "net"

func promptAcks(conn net.Conn) net.Conn { return conn }
