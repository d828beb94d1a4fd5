package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/internal/profiles"
	"github.com/liverank/liverank/pipeline"
)

// Profiles reads and writes members' profiles.
func (c *Connections) Profiles() *profiles.Store { return profiles.New(c.Redis, c.History) }

func (s *Stores) rewardStages(*slog.Logger) []pipeline.Stage {
	return []pipeline.Stage{s.Profiles().Stage(s.Bell, s.installation.Prepare)}
}

func (s *Stores) rewardOptions() api.RewardOptions { return api.RewardOptions{Profiles: s.Profiles()} }
