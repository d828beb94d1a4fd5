package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/moderation"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/correct"
)

func (s *Stores) moderationStages(*slog.Logger) []pipeline.Stage {
	return []pipeline.Stage{correct.Stage(correct.Options{Redis: s.Redis, History: s.History, Store: s.Boards, Streams: s.Config.Streams, Bell: s.Bell})}
}

// Desk serves moderators.
func (s *Stores) Desk() *moderation.Desk { return moderation.New(s.Config, s.Watcher, s.Reader()) }
