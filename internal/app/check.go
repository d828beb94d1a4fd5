package app

import (
	"context"
	"time"

	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/pipeline/crew"
)

// InForce returns the configuration that the workers on a Redis run, and whether that one has replaced a given file.
// Such a file comes back only once it is saved again and every worker has been restarted with it.
func InForce(ctx context.Context, redisURL, clickhouseURL string, file *config.Config) (running *config.Config, replaced bool, err error) {
	c, err := Connect(redisURL, clickhouseURL)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = c.Close() }()
	if c, err = c.discover(ctx); err != nil {
		return nil, false, err
	}
	force, err := crew.InForce(ctx, c.Redis)
	if err == nil {
		replaced, err = crew.NewConfiguration(file.Text, time.Time{}).Precedes(ctx, c.Redis, force)
	}
	if err != nil {
		return nil, false, err
	}
	running, err = parseInForce(force)
	return running, replaced, err
}
