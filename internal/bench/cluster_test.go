package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/internal/testapp"
	"github.com/liverank/liverank/internal/teststores"
)

// BenchmarkCluster shows how evenly a backlog in eight streams, producers included, loads three nodes.
func BenchmarkCluster(b *testing.B) {
	var streams []string
	for n := range 8 {
		streams = append(streams, fmt.Sprint("liverank:events:", n))
	}
	nodes := teststores.Cluster(b, 3)
	a := testapp.On(b, platform+"streams: ["+strings.Join(streams, ", ")+"]", nodes[0], teststores.ClickHouseURL(b))
	producer := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr}})
	defer func() { _ = producer.Close() }()
	people, pipe := newAudience(), producer.Pipeline()
	for left := size(b); left > 0; left-- {
		h := people.next()
		pipe.XAdd(context.Background(), &redis.XAddArgs{Stream: streams[xxhash.Sum64String(h.user)%8], Values: h.fields()})
		if pipe.Len() == 4096 || left == 1 {
			_, err := pipe.Exec(context.Background())
			must(b, err)
		}
	}
	a.Start()
	_, err := a.Stores().Settle(context.Background())
	must(b, err)

	var work []float64
	var total float64
	for _, node := range nodes {
		work = append(work, node.CPU().Seconds())
		total += node.CPU().Seconds()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*slices.Max(work)/total, "busiest-node-%")
}
