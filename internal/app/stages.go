package app

import (
	"log/slog"
	"slices"

	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/archive"
	"github.com/liverank/liverank/pipeline/judge"
	"github.com/liverank/liverank/pipeline/score"
	"github.com/liverank/liverank/pipeline/upkeep"
)

// stages is the whole pipeline.
func (s *Stores) stages(retention upkeep.Retention, log *slog.Logger) []pipeline.Stage {
	cfg := s.Config
	return slices.Concat([]pipeline.Stage{
		judge.Stage(judge.Options{Redis: s.Redis, History: s.installation, Streams: cfg.Streams, Zone: cfg.Zone, Rules: cfg.Rules, Log: log}),
		score.Stage(score.Options{Store: s.Boards, Boards: cfg.Boards, Ledgers: s.Auditor.Ledgers, Bell: s.Bell}),
		archive.Stage(archive.Options{Redis: s.Redis, History: s.History, Prepare: s.installation.Prepare, Streams: cfg.Streams, Bell: s.Bell}),
		upkeep.Stage(upkeep.Options{
			Redis: s.Redis, History: s.installation, Store: s.Boards, Boards: cfg.Boards, Streams: cfg.Streams, Retention: retention, Log: log,
		}),
		s.Auditor.Stage(log),
	}, s.finalStages(log), s.moderationStages(log), s.rewardStages(log), s.liveStages(log))
}
