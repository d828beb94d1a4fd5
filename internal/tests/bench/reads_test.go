package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// BenchmarkReads asks for the top 20, alone and with a random member's rank, on a board with EVENTS members.
func BenchmarkReads(b *testing.B) {
	members, made, now := size(b), 0, time.Now().UnixMilli()
	r := newRig(b, "boards: {gifters: {rank: user, points: {gift: 1}, windows: [all], public: true}}")
	random, pipe := rand.New(rand.NewPCG(3, 3)), r.client.Pipeline()
	fill(b, r.client, members, now-60_000, now, func() happening {
		made++
		h := happening{kind: "gift", user: member(made), room: "room1", id: strconv.Itoa(made), value: 1 + random.Int64N(100_000)}
		if pipe.ZAdd(context.Background(), "bare", redis.Z{Member: h.user, Score: float64(h.value)}); pipe.Len() == 4096 || made == members {
			_, err := pipe.Exec(context.Background())
			must(b, err)
		}
		return h
	})
	server := r.spawnWorkers(1)[0].URL
	b.ReportMetric(r.keyBytes("liverank:{g*")/float64(members), "redis-B/member")
	b.ReportMetric(r.keyBytes("*:ledger:memory")/float64(members), "redis-B/id")

	bare := spawn(b, "pages", r.RedisURL).URL
	const page, turns = "/v1/boards/gifters", 3 // in turns, so that a machine's ups and downs meet both sides
	var top, bareTop, ours, theirs, first, deep float64
	for range turns {
		bareTop += rateOf(b, bare, 64, func() string { return getRequest(page) })
		top += rateOf(b, server, 64, func() string { return getRequest(page) })
		theirs += requestRate(b, bare, page+"?me=", members, 64)
		ours += requestRate(b, server, page+"?me=", members, 64)
		first += requestRate(b, server, page+"?me=", members, 1)
		deep += requestRate(b, server, fmt.Sprint(page, "?offset=", members*9/10, "&me="), members, 1)
	}
	b.ReportMetric(top/turns, "top/s")
	b.ReportMetric(top/bareTop, "top-x-bare-handler")
	b.ReportMetric(ours/turns, "with-me/s")
	b.ReportMetric(ours/theirs, "with-me-x-bare-handler")
	b.ReportMetric(first/deep, "deep/first-page-time")
}

func member(n int) string { return "viewer" + strconv.Itoa(n) }

// bareHandler is the baseline: ZREVRANGE and ZREVRANK in one round trip, as JSON.
func bareHandler(client *redis.Client) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		pipe := client.Pipeline()
		top, rank := pipe.ZRevRangeWithScores(r.Context(), "bare", 0, 19), new(redis.IntCmd)
		if me := r.FormValue("me"); me != "" {
			rank = pipe.ZRevRank(r.Context(), "bare", me)
		}
		if _, err := pipe.Exec(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(struct {
			Entries []redis.Z
			Rank    int64
		}{top.Val(), rank.Val()})
	}
}

// requestRate asks for a path that ends in a random member.
func requestRate(b *testing.B, server, path string, members, connections int) float64 {
	b.Helper()
	return rateOf(b, server, connections, func() string { return getRequest(path + member(1+rand.IntN(members))) })
}

func getRequest(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: bench\r\n\r\n" }

// rateOf writes requests by hand, so that the client takes little of the processors that it shares with the server.
func rateOf(b *testing.B, server string, connections int, request func() string) float64 {
	b.Helper()
	const span = 2 * time.Second
	var answered atomic.Int64
	var clients sync.WaitGroup
	end := time.Now().Add(span)
	for range connections {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", strings.TrimPrefix(server, "http://"))
		must(b, err)
		clients.Go(func() {
			defer func() { _ = conn.Close() }()
			for replies := bufio.NewReader(conn); time.Now().Before(end); answered.Add(1) {
				_, _ = io.WriteString(conn, request())
				reply, err := http.ReadResponse(replies, nil)
				if err != nil || reply.Body.Close() != nil || reply.StatusCode > http.StatusAccepted {
					b.Errorf("%.60q: %v %v", request(), reply, err)
					return
				}
			}
		})
	}
	clients.Wait()
	return float64(answered.Load()) / span.Seconds()
}
