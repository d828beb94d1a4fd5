package app

import (
	"log/slog"

	"github.com/liverank/liverank/pipeline"
)

func (s *Stores) liveStages(*slog.Logger) []pipeline.Stage { return nil }
