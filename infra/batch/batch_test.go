package batch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// echo answers with its questions after a second, and notes them in reads.
func echo(reads *[][]int, inline bool) *Group[string, int, []int] {
	var mu sync.Mutex
	return &Group[string, int, []int]{Timeout: time.Minute, MaxSize: 3, Inline: inline, Read: func(ctx context.Context, _ string, questions []int) ([]int, error) {
		mu.Lock()
		*reads = append(*reads, questions)
		mu.Unlock()
		time.Sleep(time.Second)
		return questions, ctx.Err()
	}}
}

func TestThoseWhoAskDuringAReadShareTheNext(t *testing.T) {
	for _, inline := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var reads [][]int
			var callers sync.WaitGroup
			g := echo(&reads, inline)
			for q := range 6 {
				callers.Go(func() {
					if answer, i, err := g.Do(t.Context(), "key", q); err != nil || answer[i] != q {
						t.Errorf("question %d got index %d of %v, and %v", q, i, answer, err)
					}
				})
				synctest.Wait()
			}
			callers.Wait()
			synctest.Wait()
			if got := fmt.Sprint(reads); got != "[[0] [1 2 3] [4 5]]" || len(g.queues) != 0 {
				t.Errorf("inline %t: read %s, and %d keys are still busy", inline, got, len(g.queues))
			}
		})
	}
}

func TestCallersWhoLeaveFailNobodyAndCostNoRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads [][]int
		g := echo(&reads, false)
		for q := range 5 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			if _, _, err := g.Do(ctx, "key", q); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a caller who left got %v", err)
			}
			cancel()
		}
		if _, _, err := g.Do(t.Context(), "key", 5); err != nil || fmt.Sprint(reads) != "[[0] [4 5]]" {
			t.Errorf("read %v, and got %v", reads, err)
		}
	})
}

func TestABatchOverlapsOnceItIsLargeEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads [][]int
		var callers sync.WaitGroup
		g := echo(&reads, true)
		g.MaxSize, g.Overlap = 5, 2
		for q := range 14 {
			callers.Go(func() {
				if answer, i, err := g.Do(context.Background(), "key", q); err != nil || answer[i] != q {
					t.Errorf("question %d got index %d of %v, and %v", q, i, answer, err)
				}
			})
			synctest.Wait()
		}
		began := time.Now()
		callers.Wait()
		// The first three start at once, and the others in turn.
		if got := fmt.Sprint(reads, time.Since(began)); got != "[[0] [1 2] [3 4 5 6] [7 8 9 10 11] [12 13]] 3s" {
			t.Errorf("read %s", got)
		}
	})
}

func TestALoneBatchThatIsLargeEnoughToOverlapFreesItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads [][]int
		var callers sync.WaitGroup
		g := echo(&reads, false)
		g.Overlap = 1
		for q := range 3 { // the last must wait for its turn
			callers.Go(func() { _, _, _ = g.Do(context.Background(), "key", q) })
			synctest.Wait()
		}
		if callers.Wait(); fmt.Sprint(reads) != "[[0] [1] [2]]" {
			t.Errorf("read %v", reads)
		}
	})
}
