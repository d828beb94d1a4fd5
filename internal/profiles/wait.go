package profiles

import (
	"context"
	"slices"

	"github.com/liverank/liverank/internal/progress"
	"github.com/liverank/liverank/pipeline/crew"
)

// Saved waits until every profile that was put before the call is in history, and an emptied Redis has them all again.
func (s *Store) Saved(ctx context.Context, bell *crew.Bell) error {
	began, err := s.redis.Time(ctx).Result()
	if err != nil {
		return err
	}
	return progress.Until(ctx, func() (bool, error) {
		states, err := s.states(ctx, 1)
		waiting := slices.ContainsFunc(states, func(s *state) bool {
			return !s.known || len(s.unsaved) > 0 && int64(s.unsaved[0].Score) <= began.UnixMicro()
		})
		if waiting {
			bell.Ring(ctx, crew.HurryHistory)
		}
		return !waiting, err
	})
}
