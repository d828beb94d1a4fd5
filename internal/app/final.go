package app

import (
	"log/slog"

	"github.com/liverank/liverank/internal/ranking"
	"github.com/liverank/liverank/pipeline"
)

// Reader reads the boards.
func (s *Stores) Reader() *ranking.Reader { return ranking.New(s.Config, s.Boards, s.History) }

func (s *Stores) finalStages(*slog.Logger) []pipeline.Stage { return nil }
