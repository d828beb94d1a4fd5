package app

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/internal/intake"
)

const readyTimeout = time.Second

// routes is the API over these stores.
func (s *Stores) routes(o *Options) http.Handler {
	return api.New(api.Options{
		Boards: s.Reader(), Intake: intake.New(s.Watcher, s.Config.Zone), Ready: s.ready, Admin: s.adminOptions(), Rewards: s.rewardOptions(),
		AppToken: o.AppToken, AdminToken: o.AdminToken, Version: o.Version, Log: o.Log,
	})
}

// ready returns nil if either store can answer reads.
func (s *Stores) ready(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	catalog, redisErr := s.Boards.Catalog(asking)
	if redisErr == nil && len(catalog.Live) > 0 {
		return nil
	}
	asking, cancel = context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if _, historyErr := s.History.Snapshot(asking); historyErr != nil {
		return errors.Join(redisErr, historyErr)
	}
	if redisErr == nil && !s.installation.prepared.Load() {
		return errors.New("the stores are still being prepared")
	}
	return nil
}
