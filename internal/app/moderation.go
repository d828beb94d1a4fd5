package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/pipeline"
)

func (s *Stores) moderationStages(*slog.Logger) []pipeline.Stage { return nil }

func (s *Stores) adminOptions() api.AdminOptions { return api.AdminOptions{} }
