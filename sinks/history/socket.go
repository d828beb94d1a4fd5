package history

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// socket is a connection that gives up when ClickHouse, which reports a running query's progress, falls silent.
type socket struct {
	*net.TCPConn
	silence time.Duration

	closed    atomic.Bool
	transfers sync.RWMutex // shared by reads and writes under way
}

func (s *socket) Read(buffer []byte) (int, error)  { return s.watch(s.TCPConn.Read, buffer) }
func (s *socket) Write(buffer []byte) (int, error) { return s.watch(s.TCPConn.Write, buffer) }

func (s *socket) watch(transfer func([]byte) (int, error), buffer []byte) (int, error) {
	s.transfers.RLock()
	defer s.transfers.RUnlock()
	if s.closed.Load() {
		return 0, net.ErrClosed
	}
	timer := time.AfterFunc(s.silence, func() { _ = s.Close() })
	n, err := transfer(buffer)
	if !timer.Stop() {
		err = fmt.Errorf("ClickHouse was silent for %s", s.silence)
	}
	return n, err
}

// Close ends any read or write at once, and then hears the server out in the background. Closing with a reply
// unread, as a cancelled query does, would reset the connection, and that aborts ClickHouse's embedded library.
func (s *socket) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	_ = s.TCPConn.SetDeadline(time.Now())
	giveUp := time.AfterFunc(s.silence, func() { _ = s.TCPConn.Close() })
	go func() {
		defer giveUp.Stop()
		s.transfers.Lock()
		_ = s.TCPConn.SetDeadline(time.Time{})
		s.transfers.Unlock()
		_ = s.CloseWrite()
		_, _ = io.Copy(io.Discard, s.TCPConn)
		_ = s.TCPConn.Close()
	}()
	return nil
}

// The driver moves its deadlines as it leaves a query, which must not disturb Close.

func (s *socket) SetDeadline(t time.Time) error { return s.whileOpen(s.TCPConn.SetDeadline, t) }

func (s *socket) SetReadDeadline(t time.Time) error { return s.whileOpen(s.TCPConn.SetReadDeadline, t) }

func (s *socket) SetWriteDeadline(t time.Time) error {
	return s.whileOpen(s.TCPConn.SetWriteDeadline, t)
}

func (s *socket) whileOpen(set func(time.Time) error, t time.Time) error {
	s.transfers.RLock()
	defer s.transfers.RUnlock()
	if s.closed.Load() {
		return net.ErrClosed
	}
	return set(t)
}
