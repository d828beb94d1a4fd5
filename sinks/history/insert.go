package history

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// column is one column of the rows that wait for an insert.
type column struct {
	name string
	buffer
}

type buffer interface {
	rows() int
	// drain hands the values to the driver and forgets them.
	drain(to driver.BatchColumn) error
}

// scalars buffers a column whose slice type the driver takes whole. A DateTime64 takes Unix milliseconds.
type scalars[T any] []T

func (s *scalars[T]) add(value T) { *s = append(*s, value) }
func (s *scalars[T]) rows() int   { return len(*s) }

func (s *scalars[T]) drain(to driver.BatchColumn) error {
	err := to.Append([]T(*s))
	s.reset()
	return err
}

func (s *scalars[T]) reset() {
	clear(*s)
	*s = (*s)[:0]
}

// arrays buffers an Array column. Add a row's items, then end the row.
type arrays[T any] struct {
	items scalars[T]
	ends  []int
}

func (a *arrays[T]) endRow()   { a.ends = append(a.ends, len(a.items)) }
func (a *arrays[T]) rows() int { return len(a.ends) }

func (a *arrays[T]) drain(to driver.BatchColumn) error {
	var empty any = []T{}
	start := 0
	for _, end := range a.ends {
		row := empty
		if end > start {
			row = []T(a.items[start:end])
		}
		if err := to.AppendRow(row); err != nil {
			return err
		}
		start = end
	}
	a.items.reset()
	a.ends = a.ends[:0]
	return nil
}

// insert sends buffered columns as one block, if they have any rows, and empties them.
func (s *Store) insert(ctx context.Context, table string, columns []column) error {
	if columns[0].rows() == 0 {
		return nil
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return s.send(ctx, table, strings.Join(names, ", "), func(batch driver.Batch) error {
		for i, c := range columns {
			if err := c.drain(batch.Column(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) insertRuns(ctx context.Context, runs []run) error {
	if len(runs) == 0 {
		return nil
	}
	return s.send(ctx, "runs", runColumns, func(batch driver.Batch) error {
		for i := range runs {
			if err := batch.Append(runs[i].columns()...); err != nil {
				return err
			}
		}
		return nil
	})
}

// send inserts whatever fill appends.
func (s *Store) send(ctx context.Context, table, columns string, fill func(driver.Batch) error) error {
	purpose := "insert into " + table
	batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO "+table+" ("+columns+")")
	if err != nil {
		return failure(ctx, purpose, err)
	}
	if err := fill(batch); err != nil {
		_ = batch.Abort()
		return failure(ctx, purpose, err)
	}
	return failure(ctx, purpose, batch.Send())
}
