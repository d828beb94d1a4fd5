package correct

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/history/verdicts"
)

// memory is what the corrections ledger keeps beside its entries.
type memory struct {
	Held verdicts.Backlog `json:"held"`
}

// Held measures the events that wait for a review, as the corrector last counted them. It costs one read of Redis.
func Held(ctx context.Context, client *redisx.Client) (verdicts.Backlog, error) {
	var m memory
	text, err := client.Get(ctx, ledger.New(client, event.CorrectionsLedger).MemoryKey()).Bytes()
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil && !errors.Is(err, redis.Nil) {
		return m.Held, fmt.Errorf("reading the count of held events: %w", err)
	}
	return m.Held, nil
}

func (s *Stage) saveHeld(ctx context.Context, held verdicts.Backlog) error {
	s.held = held
	text, _ := json.Marshal(memory{held}) // cannot fail: numbers only
	return s.writer.WriteMemory(ctx, new(redisx.Program).Command("SET", s.writer.MemoryKey()).Bytes(text))
}
