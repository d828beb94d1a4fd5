package boards

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Close deletes the cursors of generations, which stops their writers and sends their readers back to the catalog.
func (s *Store) Close(ctx context.Context, generations []Generation) error {
	_, err := s.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, g := range generations {
			for group := range Groups {
				pipe.Unlink(ctx, keysOf(g.Board, g.ID, group).cursor())
			}
		}
		return nil
	})
	return err
}

// Sweep deletes the keys of the retired generations, and of any other that the catalog does not name.
func (s *Store) Sweep(ctx context.Context, retired []Generation) error {
	if err := s.Close(ctx, retired); err != nil {
		return fmt.Errorf("closing retired boards: %w", err)
	}
	var verdicts sync.Map // by generation, whether it is litter
	err := s.client.EachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		for cursor := uint64(0); ; {
			keys, next, err := node.Scan(ctx, cursor, anyBoardKey, 2000).Result()
			if err == nil {
				err = s.unlinkLitter(ctx, keys, &verdicts)
			}
			if cursor = next; err != nil || cursor == 0 {
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("deleting retired boards: %w", err)
	}
	return s.EditCatalog(ctx, func(c *Catalog) error {
		c.Retired = slices.DeleteFunc(c.Retired, func(g Generation) bool { return slices.Contains(retired, g) })
		return nil
	})
}

func (s *Store) unlinkLitter(ctx context.Context, keys []string, verdicts *sync.Map) error {
	pipe := s.client.Pipeline()
	for _, key := range keys {
		match := generationInKey.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		litter, known := verdicts.Load(match[1])
		if !known {
			// The catalog is read after the key was seen, so a generation that it lacks is not a new one.
			c, err := s.Catalog(ctx)
			if err == nil {
				err = s.Close(ctx, c.Retired)
			}
			if err != nil {
				return err
			}
			litter = !c.uses(match[1])
			verdicts.Store(match[1], litter)
		}
		if litter == true {
			pipe.Unlink(ctx, key)
		}
	}
	_, err := pipe.Exec(ctx)
	return err
}
