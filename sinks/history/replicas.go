package history

import (
	"context"
	"errors"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/cenkalti/backoff/v5"
)

// readAfterWrite makes every replica that answers hold each insert that succeeded. Other tables ignore it.
var readAfterWrite = clickhouse.Settings{"insert_quorum": "auto", "insert_quorum_parallel": 0, "select_sequential_consistency": 1}

// engines is the one place that spells table engines. A migration writes {{.Plain}} or {{.Replacing}}(version),
// and after the keys {{.Durable}}, to which it may add settings.
type engines struct{ Plain, Replacing, Durable string }

// A Replicated database copies its schema by itself, but only the rows of tables that say so.
func enginesFor(databaseEngine string) engines {
	prefix := "ENGINE = "
	if databaseEngine == "Replicated" {
		prefix += "Replicated"
	}
	return engines{
		Plain: prefix + "MergeTree", Replacing: prefix + "ReplacingMergeTree",
		Durable: "SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1",
	}
}

func (s *Store) engines(ctx context.Context) (engines, error) {
	var engine string
	err := s.each(ctx, "read the database's engine", nil, "SELECT engine FROM system.databases WHERE name = currentDatabase()", []any{&engine}, nil)
	return enginesFor(engine), err
}

// inTurn repeats an insert while a replicated table is busy with another. The table drops any block that it gets twice.
func inTurn(ctx context.Context, insert func() error) error {
	const unsatisfiedQuorumForPreviousWrite = 286
	pauses := &backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, MaxInterval: 250 * time.Millisecond, Multiplier: 1.5, RandomizationFactor: 0.5}
	var last error
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		last = insert()
		if refusal, refused := errors.AsType[*clickhouse.Exception](last); refused && refusal.Code == unsatisfiedQuorumForPreviousWrite {
			return struct{}{}, last
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(30*time.Second))
	return last
}
