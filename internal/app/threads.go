package app

import (
	"os"
	"runtime"
)

const fewestThreads = 4

// spareThreads keeps gifts quick on a small machine. Go lets a large flush or insert hold a thread for 10 ms,
// and a gift would wait that long at each of its steps. The kernel lets a thread that was asleep in at once.
func spareThreads() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < fewestThreads {
		runtime.GOMAXPROCS(fewestThreads)
	}
}
