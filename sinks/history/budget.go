package history

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Budget caps what ClickHouse spends on each query. Its time is capped by the context's deadline,
// which the driver passes on, so a query ends even if its client has died.
type Budget struct {
	Threads int
	// Memory is in bytes. Sums and sorts go to disk at a quarter of it, and a query that still passes it fails.
	Memory int64
}

// On returns a context whose queries keep to the budget.
func (b Budget) On(ctx context.Context) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"max_threads":                        b.Threads,
		"max_memory_usage":                   b.Memory,
		"max_bytes_before_external_group_by": b.Memory / 4,
		"max_bytes_before_external_sort":     b.Memory / 4,
		// Otherwise a sort stays in memory until it has a share of the whole server's.
		"max_bytes_ratio_before_external_sort": 0,
	}))
}
