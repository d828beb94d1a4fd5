package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/live"
	"github.com/liverank/liverank/internal/redisx"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/dispatch"
	channels "github.com/liverank/liverank/sinks/live"
)

func (s *Stores) liveStages(*slog.Logger) []pipeline.Stage {
	if len(s.Config.Live) == 0 {
		return nil
	}
	return []pipeline.Stage{dispatch.Stage(dispatch.Options{Redis: s.Redis, Streams: s.Config.Streams, Shown: s.Config.Live})}
}

// openHub makes the one hub that serves viewers under every configuration.
func (s *service) openHub() (stop func()) {
	rooms := channels.Listen(func() *redisx.Client { return s.stores.Load().Redis }, s.Log)
	s.hub = live.NewHub(rooms, s.Viewers)
	return func() {
		s.hub.Close()
		rooms.Close()
	}
}
