package fleettest

import (
	"cmp"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Link is the network in front of a server. The zero value is a good one.
type Link struct {
	RoundTrip     time.Duration
	Silent        bool  // accept connections, and say nothing
	StallAfter    int64 // send this many bytes on a connection, then nothing more
	DropAfter     int64 // send this many bytes on a connection, then hang up
	Inbound       bool  // those two count what the server receives instead
	BitsPerSecond int64 // each way; 0 for no limit
}

// SetLink puts later connections through a relay, which also counts their bytes.
func (s *Server) SetLink(link Link) { s.link.Store(&link) }

// Sent counts the bytes that the server has sent through a link.
func (s *Server) Sent() int64 { return s.sent.Load() }

// Received counts the bytes that the server has received through a link.
func (s *Server) Received() int64 { return s.received.Load() }

func (s *Server) relay(ctx context.Context, client *net.TCPConn, link Link, serve func(context.Context, *net.TCPConn)) {
	if link.Silent {
		_, _ = io.Copy(io.Discard, client)
		return
	}
	near, far, err := connectedPair()
	if err != nil {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	defer near.Close()
	running.Go(func() {
		defer far.Close()
		serve(ctx, far)
	})
	var output, input io.Reader = near, client
	if limit := cmp.Or(link.StallAfter, link.DropAfter); limit > 0 && link.Inbound {
		input = io.LimitReader(client, limit)
	} else if limit > 0 {
		output = io.LimitReader(near, limit)
	}
	running.Go(func() {
		carry(client, output, link, &s.sent)
		if link.StallAfter == 0 || link.Inbound {
			_ = client.Close()
			_ = near.Close()
		}
	})
	carry(near, input, link, &s.received)
	if link.StallAfter > 0 && link.Inbound {
		_, _ = io.Copy(io.Discard, client)
	}
}

func connectedPair() (near net.Conn, far *net.TCPConn, err error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	near, err = net.Dial("tcp", listener.Addr().String())
	if err == nil {
		far, err = listener.AcceptTCP()
	}
	return near, far, err
}

// carry copies until from ends. Each piece takes its turn on the wire, and then travels without holding up the next.
func carry(to io.Writer, from io.Reader, link Link, count *atomic.Int64) {
	type piece struct {
		data []byte
		due  time.Time
	}
	const inFlight, blockSize, leastRoom = 4096, 1 << 20, 64 << 10
	pieces := make(chan piece, inFlight)
	go func() {
		defer close(pieces)
		var room []byte
		var free time.Time // when the wire has sent what it was given
		for {
			if len(room) < leastRoom {
				room = make([]byte, blockSize)
			}
			n, err := from.Read(room)
			if now := time.Now(); now.After(free) {
				free = now
			}
			if link.BitsPerSecond > 0 {
				free = free.Add(time.Duration(8*n) * time.Second / time.Duration(link.BitsPerSecond))
			}
			pieces <- piece{room[:n], free.Add(link.RoundTrip / 2)}
			room = room[n:]
			if err != nil {
				return
			}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		count.Add(int64(len(p.data)))
		// If this end has gone, the copy in the other direction notices.
		_, _ = to.Write(p.data)
	}
}
