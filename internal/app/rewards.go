package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/internal/profiles"
	"github.com/liverank/liverank/internal/rewards"
	"github.com/liverank/liverank/pipeline"
)

// Profiles reads and writes members' profiles.
func (c *Connections) Profiles() *profiles.Store { return profiles.New(c.Redis, c.History) }

func (s *Stores) rewardStages(*slog.Logger) []pipeline.Stage {
	return []pipeline.Stage{s.Profiles().Stage(s.Bell, s.installation.Prepare)}
}

// Office pays rewards.
func (s *Stores) Office() *rewards.Office { return rewards.New(s.Config, s.Watcher, s.Reader()) }

func (s *Stores) rewardOptions() api.RewardOptions {
	return api.RewardOptions{Claims: s.Office(), Profiles: s.Profiles()}
}
