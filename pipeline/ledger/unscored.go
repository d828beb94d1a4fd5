package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/windows"
)

func (l *Ledger) unscoredKey() string { return l.key + ":unscored" }

// Unscored reads the judge's counts of the stream's events that are on no board.
func (l *Ledger) Unscored(ctx context.Context) ([]windows.Unscored, error) {
	counts := []windows.Unscored{}
	text, err := l.client.Get(ctx, l.unscoredKey()).Bytes()
	if err == nil {
		err = json.Unmarshal(text, &counts)
	}
	if err != nil && !errors.Is(err, redis.Nil) {
		return nil, fmt.Errorf("reading %s: %w", l.unscoredKey(), err)
	}
	return counts, nil
}

// saveUnscored replaces those counts as part of a commit, so that no event is counted twice.
func (l *Ledger) saveUnscored(p *redisx.Program, counts []windows.Unscored) {
	text, _ := json.Marshal(counts) // cannot fail: text and whole numbers only
	p.Command("SET", l.unscoredKey()).Bytes(text)
}
