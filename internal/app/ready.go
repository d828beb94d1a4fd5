package app

import (
	"context"
	"errors"
	"time"

	"github.com/liverank/liverank/internal/serving/api"
)

const (
	readyTimeout = time.Second
	// History is asked only once Redis has failed or has been silent this long, so probes cost it nothing in good times.
	redisHeadStart = 100 * time.Millisecond
)

// ready returns nil as soon as either store is seen to answer reads, even while the other hangs.
func (s *Stores) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	fromRedis, fromHistory := make(chan error, 1), make(chan error, 1)
	go func() {
		catalog, err := s.Boards.Catalog(ctx)
		if err == nil && len(catalog.Live) == 0 {
			err = api.ErrUnprepared
		}
		fromRedis <- err
	}()
	var redisErr, historyErr error
	select {
	case redisErr = <-fromRedis:
		if redisErr == nil {
			return nil
		}
	case <-time.After(redisHeadStart):
	}
	go func() {
		_, err := s.History.SnapshotNow(ctx)
		fromHistory <- err
	}()
	for redisErr == nil || historyErr == nil {
		select {
		case redisErr = <-fromRedis:
			if redisErr == nil {
				return nil
			}
		case historyErr = <-fromHistory:
			if historyErr == nil && errors.Is(redisErr, api.ErrUnprepared) && !s.installation.prepared.Load() {
				return api.ErrUnprepared
			}
			if historyErr == nil {
				return nil
			}
		case <-ctx.Done():
			return errors.Join(redisErr, historyErr, ctx.Err())
		}
	}
	return errors.Join(redisErr, historyErr)
}
