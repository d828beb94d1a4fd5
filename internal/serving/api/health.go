package api

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const readyDeadline = 3 * time.Second

// ErrUnprepared is what Options.Ready returns while a first start makes the tables and boards, which is no failure.
var ErrUnprepared = errors.New("the stores are still being prepared")

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *server) healthRoutes() {
	g, ok := group{s, "Health"}, health{"ok"}
	var unprepared sync.Once
	handleJSON(g, operation("GET /healthz", "health", "Check that the process is alive"),
		func(context.Context, *struct{}) (health, error) { return ok, nil })
	handleJSON(g, operation("GET /readyz", "readiness", "Check that reads can be answered"),
		func(ctx context.Context, _ *struct{}) (health, error) {
			bounded, cancel := context.WithTimeout(ctx, readyDeadline)
			defer cancel()
			switch err := s.Ready(bounded); {
			case errors.Is(err, ErrUnprepared):
				unprepared.Do(func() { s.Log.Info("not ready yet", "cause", err) })
				return health{}, huma.Error503ServiceUnavailable("not ready: " + ErrUnprepared.Error())
			case err != nil:
				return health{}, s.unavailable(ctx, err, "not ready: the stores cannot answer reads")
			}
			return ok, nil
		})
}
