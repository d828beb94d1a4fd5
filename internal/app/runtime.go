package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const leastGarbage = 64 << 20

// paceUnlessSet leaves the collector alone if the operator has set GOGC.
var paceUnlessSet = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		paceCollections(struct{}{})
	}
})

// paceCollections allows as much garbage as a collection has memory to scan, and runs again after each. By default Go
// collects a small heap many times a second, and doubles a large one, which here is ids that it never scans.
func paceCollections(struct{}) {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(sizes)
	live, scanned := max(sizes[0].Value.Uint64(), leastGarbage/8), sizes[1].Value.Uint64()
	debug.SetGCPercent(int(100 * max(leastGarbage, min(scanned, live), live/8) / live))
	runtime.AddCleanup(new(*int), paceCollections, struct{}{})
}
