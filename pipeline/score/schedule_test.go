package score

import (
	"testing"
	"time"
)

func TestSumsWaitLongestOnlyIfNoStreamIsLiveAndNobodyWaits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		behind  map[string]bool
		waiting urgency
		want    time.Duration
	}{
		"nothing is behind":          {nil, nothingAwaited, 0},
		"one stream is live":         {map[string]bool{"gifts": true}, nothingAwaited, backlogWait},
		"a purge is not a stream":    {map[string]bool{"gifts": true, "corrections": true}, nothingAwaited, backlogWait},
		"every stream is behind":     {map[string]bool{"gifts": true, "likes": true}, nothingAwaited, wholeBacklogWait},
		"a caller waits for its sum": {map[string]bool{"gifts": true, "likes": true}, sumsAwaited, backlogWait},
	} {
		if got := backlogDelay(c.behind, []string{"gifts", "likes"}, c.waiting); got != c.want {
			t.Errorf("%s: sums wait %v, want %v", name, got, c.want)
		}
	}
}
