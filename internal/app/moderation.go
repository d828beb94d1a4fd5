package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/correct"
)

func (s *Stores) moderationStages(*slog.Logger) []pipeline.Stage {
	return []pipeline.Stage{correct.Stage(correct.Options{Redis: s.Redis, History: s.History, Store: s.Boards, Streams: s.Config.Streams, Bell: s.Bell})}
}

func (s *Stores) adminOptions() api.AdminOptions { return api.AdminOptions{} }
