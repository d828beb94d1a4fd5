package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/pipeline"
)

func (s *Stores) rewardStages(*slog.Logger) []pipeline.Stage { return nil }

func (s *Stores) rewardOptions() api.RewardOptions { return api.RewardOptions{} }
