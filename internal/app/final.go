package app

import (
	"context"
	"log/slog"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/ranking"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/correct"
	"github.com/liverank/liverank/pipeline/finalize"
	"github.com/liverank/liverank/sinks/closed"
)

// Reader reads the boards.
func (s *Stores) Reader() *ranking.Reader {
	return ranking.New(s.Config, ranking.Sources{Live: s.Boards, History: s.History, Index: closed.New(s.Redis), Profiles: s.Profiles()})
}

func (s *Stores) finalStages(*slog.Logger) []pipeline.Stage {
	return []pipeline.Stage{finalize.Stage(finalize.Options{
		Redis: s.Redis, History: s.History, Boards: s.Config.Boards, Streams: s.Config.Streams, Bell: s.Bell,
		Corrected: func(ctx context.Context) (event.Positions, error) { return correct.Reached(ctx, s.Redis) },
	})}
}
