package httpserver

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

const (
	acceptPause = time.Second / 4
	// While a request is in hand, its connection is looked at this often to see whether the caller has left.
	lookEvery = time.Second / 4
	lingerFor = time.Second / 2
	// fasthttp sets three deadlines for each request. The socket's own is moved only when it is this far out.
	deadlineSlack = time.Second / 4
)

type listener struct {
	net.Listener
	serving context.Context
}

// Accept rides out a lack of files, at which fasthttp would stop serving.
func (l *listener) Accept() (net.Conn, error) {
	for warned := false; ; warned = true {
		accepted, err := l.Listener.Accept()
		if err == nil {
			socket := accepted.(*net.TCPConn)
			return &conn{Conn: socket, release: context.AfterFunc(l.serving, func() { _ = socket.Close() })}, nil
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if !warned {
			slog.Warn("cannot accept connections for now", "error", err)
		}
		time.Sleep(acceptPause)
	}
}

// conn is a connection as fasthttp sees it. Once it is hijacked, fasthttp can neither write to it nor close it.
type conn struct {
	net.Conn             // a *net.TCPConn, whose ReadFrom and WriteTo must not be promoted
	release  func() bool // from the end of serving
	remote   string

	reading, writing deadline

	hijacked bool
	midway   bool // the caller may still be sending a request

	mu       sync.Mutex
	cancel   context.CancelFunc // of the request in hand
	watching *time.Timer        // nil unless a look is due
}

// deadline is the one that is asked for, and the one that the socket has.
type deadline struct{ wanted, set time.Time }

func (d *deadline) apply(set func(time.Time) error) error {
	if d.wanted.Sub(d.set).Abs() < deadlineSlack {
		return nil
	}
	d.set = d.wanted
	return set(d.set)
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.reading.wanted = t
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.writing.wanted = t
	return nil
}

func (c *conn) Read(into []byte) (int, error) {
	if err := c.reading.apply(c.Conn.SetReadDeadline); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(into)
	c.midway = c.midway || n > 0
	return n, err
}

func (c *conn) Write(data []byte) (int, error) {
	if c.hijacked {
		return 0, http.ErrHijacked
	}
	if err := c.writing.apply(c.Conn.SetWriteDeadline); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

func (c *conn) socket() *net.TCPConn { return c.Conn.(*net.TCPConn) }

// Close lingers after a request that was refused midway, as closing with input unread could destroy the refusal on its way.
func (c *conn) Close() error {
	if c.hijacked {
		return nil
	}
	defer c.forget()
	if c.midway && c.socket().CloseWrite() == nil && c.Conn.SetReadDeadline(time.Now().Add(lingerFor)) == nil {
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Conn.Close()
}

// forget stops all that would still close the connection or look at it. It reports false if the end of serving came first.
func (c *conn) forget() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancel = nil; c.watching != nil {
		c.watching.Stop()
	}
	return c.release()
}

// watch has cancel called if the caller leaves before the next call. Nil is for no request.
// One timer serves many requests, as most take microseconds.
func (c *conn) watch(cancel context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancel = cancel; cancel != nil && c.watching == nil {
		c.watching = time.AfterFunc(lookEvery, c.look)
	}
}

func (c *conn) look() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.cancel == nil:
	case c.left():
		c.cancel()
	default:
		c.watching.Reset(lookEvery)
		return
	}
	c.watching = nil
}

// left peeks at the socket, which never blocks, and so takes nothing from a reader.
func (c *conn) left() bool {
	left := true
	if raw, err := c.socket().SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
			left = n <= 0 && !errors.Is(err, syscall.EAGAIN)
		})
	}
	return left
}
