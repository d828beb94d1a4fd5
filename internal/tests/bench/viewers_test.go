package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/internal/tests/testapp"
	"github.com/liverank/liverank/internal/tests/teststores"
)

const (
	watching, watchedRooms = 15_000, 10
	giftsPerRoom           = 20
)

// BenchmarkViewers connects viewers to ten rooms and sends each room gifts, beside a plain fan-out that judges nothing.
func BenchmarkViewers(b *testing.B) {
	server := teststores.Redis(b, "appendonly no")
	plain := spawn(b, "fanout", server.URL)
	theirs, _ := serveViewers(b, plain, server.Client())

	r := newRig(b, "types: {gift: {live: [value], public: true}}\nboards: {income: {rank: room, points: {gift: 1}, windows: [day]}}")
	ours, bytes := serveViewers(b, r.spawnWorkers(1)[0], r.client)
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-as-cheap")
	b.ReportMetric(ours.Seconds(), "processor-s")
	b.ReportMetric(float64(bytes)/watching/1024, "KiB/viewer")
}

// serveViewers returns the server's processor time, and the memory that it gained, once every viewer has every gift.
func serveViewers(b *testing.B, server *process, client *redis.Client) (spent time.Duration, bytes int) {
	b.Helper()
	defer server.kill()
	before := server.stat()
	spent = -server.CPU()
	var served sync.WaitGroup
	for n := range watching {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", strings.TrimPrefix(server.URL, "http://"))
		must(b, err)
		defer func() { _ = conn.Close() }()
		must(b, conn.SetDeadline(time.Now().Add(2*testapp.Patience)))
		_, _ = fmt.Fprintf(conn, "GET /v1/live?room=room%d HTTP/1.1\r\nHost: bench\r\n\r\n", n%watchedRooms)
		reply, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), nil)
		must(b, err)
		served.Go(func() {
			if gifts := countGifts(reply.Body); gifts < giftsPerRoom {
				b.Errorf("a viewer saw %d gifts", gifts)
			}
		})
	}
	for n := range watchedRooms * giftsPerRoom {
		gift := []any{"type", "gift", "room", fmt.Sprint("room", n%watchedRooms), "value", 1}
		must(b, client.XAdd(context.Background(), &redis.XAddArgs{Stream: testapp.Stream, Values: gift}).Err())
		time.Sleep(50 * time.Millisecond)
	}
	served.Wait()
	return spent + server.CPU(), server.stat().ResidentMemory() - before.ResidentMemory()
}

func countGifts(frames io.Reader) (gifts int) {
	lines := bufio.NewScanner(frames)
	for lines.Buffer(make([]byte, 256), 4096); gifts < giftsPerRoom && lines.Scan(); {
		if lines.Text() == "event: event" {
			gifts++
		}
	}
	return gifts
}

// plainFanOut is the baseline: a handler and a channel for each viewer, fed from the stream.
func plainFanOut(listener net.Listener, client *redis.Client) error {
	var mu sync.Mutex
	byRoom := map[any][]chan string{}
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			own := make(chan string, giftsPerRoom)
			mu.Lock()
			byRoom[r.FormValue("room")] = append(byRoom[r.FormValue("room")], own)
			mu.Unlock()
			for reply := http.NewResponseController(w); reply.Flush() == nil; {
				_, _ = io.WriteString(w, <-own)
			}
		}))
	}()
	for last := "0"; ; {
		read, err := client.XRead(context.Background(), &redis.XReadArgs{Streams: []string{testapp.Stream, last}}).Result()
		if err != nil {
			return err
		}
		mu.Lock()
		for _, gift := range read[0].Messages {
			frame := fmt.Sprintf("event: event\ndata: {\"type\":\"gift\",\"room\":%q,\"value\":%s}\n\n", gift.Values["room"], gift.Values["value"])
			for _, viewer := range byRoom[gift.Values["room"]] {
				viewer <- frame
			}
			last = gift.ID
		}
		mu.Unlock()
	}
}
