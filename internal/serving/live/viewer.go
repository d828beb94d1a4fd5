package live

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/liverank/liverank/infra/telemetry"
)

const (
	// A viewer is cut off when a frame has waited this long for it, or this many bytes do.
	maxWait   = 15 * time.Second
	maxQueued = 32 << 20
	// Left alone, the kernel would hold megabytes for each stalled viewer.
	socketBuffer = 128 << 10
	noSocket     = -1
)

// Viewer is one connection. It costs a socket, and while it keeps up it has no goroutine or buffer of its own.
type Viewer struct {
	hub     *Hub
	from    netip.Addr
	trusted bool
	ended   func() bool // as in Request
	topics  []*topic

	mu         sync.Mutex
	conn       net.Conn
	descriptor int32 // of conn's socket, or noSocket; it is good until closed is set
	closed     bool
	lastSent   time.Time
	queueing   bool // before Attach, and while drain runs
	queue      net.Buffers
	queued     int       // bytes
	oldest     time.Time // in the queue
}

// Attach gives the viewer its connection, which it closes in the end, and starts the stream after head.
func (v *Viewer) Attach(conn net.Conn, head []byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		_ = conn.Close()
		return
	}
	v.conn, v.lastSent = conn, time.Now()
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(socketBuffer)
		socket, _ := tcp.SyscallConn()
		_ = socket.Control(func(fd uintptr) { v.descriptor = int32(fd) })
	}
	// Viewers who lose a server together do not come back together.
	head = slices.Concat(slices.Insert(v.queue, 0, fmt.Appendf(head, "retry: %d\n\n", 1000+rand.N(4000)))...)
	v.queue, v.queued, v.queueing = nil, 0, false
	v.write(head, v.lastSent)
}

// send never waits. It reports false if the viewer is too far behind to take any more.
func (v *Viewer) send(data []byte, now time.Time) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.closed || v.write(data, now)
}

func (v *Viewer) write(data []byte, now time.Time) bool {
	v.lastSent = now
	if !v.queueing {
		if data = data[v.writeAtOnce(data):]; len(data) == 0 {
			return true
		}
		v.queueing = true
		go v.drain()
	}
	if v.queued > maxQueued {
		return false
	}
	if len(v.queue) == 0 {
		v.oldest = now
	}
	v.queue, v.queued = append(v.queue, data), v.queued+len(data)
	return true
}

// writeAtOnce returns how much the socket took. Any failure is left for drain to meet.
func (v *Viewer) writeAtOnce(data []byte) int {
	if v.descriptor == noSocket {
		return 0
	}
	return max(writeSocket(v.descriptor, data), 0)
}

// drain writes the queue out, at the viewer's own pace.
func (v *Viewer) drain() {
	for {
		v.mu.Lock()
		queue, deadline := v.queue, v.oldest.Add(maxWait)
		v.queue, v.queued = nil, 0
		if len(queue) == 0 {
			_ = v.conn.SetWriteDeadline(time.Time{})
			v.queueing = false
			v.mu.Unlock()
			return
		}
		v.mu.Unlock()

		_ = v.conn.SetWriteDeadline(deadline)
		if _, err := queue.WriteTo(v.conn); errors.Is(err, os.ErrDeadlineExceeded) {
			v.cutOff()
			return
		} else if err != nil {
			v.Close()
			return
		}
	}
}

// Close ends the stream and makes room for another viewer. It may be called again.
func (v *Viewer) Close() { v.end(false) }

func (v *Viewer) cutOff() { v.end(true) }

func (v *Viewer) end(slow bool) {
	v.mu.Lock()
	conn, closed := v.conn, v.closed
	v.closed, v.queue = true, nil
	v.mu.Unlock()
	if closed {
		return
	}
	v.hub.remove(v)
	if slow {
		telemetry.SlowViewers.Inc()
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0) // or the kernel would go on trying
		}
	}
	if conn != nil {
		_ = conn.Close()
	}
}
