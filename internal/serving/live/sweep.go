package live

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	sweepEvery = 2 * time.Second
	// A quiet stream gets a heartbeat within this long.
	heartbeatAfter = 15 * time.Second
)

var heartbeat = []byte(":\n\n")

// sweep sends heartbeats, and ends the streams whose viewers have left or whose tokens have ended, until the hub is closed.
// One look at all the sockets costs far less than a goroutine that waits on each.
func (h *Hub) sweep() {
	for open := true; open; {
		time.Sleep(sweepEvery)
		h.mu.Lock()
		viewers := make([]*Viewer, 0, len(h.viewers))
		for v := range h.viewers {
			viewers = append(viewers, v)
		}
		open = h.viewers != nil
		h.mu.Unlock()

		now, sockets := time.Now(), make([]unix.PollFd, len(viewers))
		for i, v := range viewers {
			sockets[i] = unix.PollFd{Fd: v.beat(now), Events: unix.POLLIN}
		}
		_, _ = unix.Poll(sockets, 0) // what an interrupted look misses, the next one finds
		for i, v := range viewers {
			// A viewer has nothing to say after its request. If its socket has just been closed, so has the viewer.
			if sockets[i].Revents != 0 || v.ended != nil && v.ended() {
				v.Close()
			}
		}
	}
}

// beat sends a heartbeat if the next sweep would be too late for it, and returns the viewer's socket if that is to be looked at.
// One that has just been written to need not be, as writes fail soon after a viewer has left.
func (v *Viewer) beat(now time.Time) (socket int32) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch quiet := now.Sub(v.lastSent); {
	case v.conn == nil || v.closed || quiet < sweepEvery:
		return noSocket
	case quiet > heartbeatAfter-sweepEvery:
		v.write(heartbeat, now)
	}
	return v.descriptor
}
