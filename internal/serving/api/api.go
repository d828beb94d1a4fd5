// Package api is liverank's HTTP interface. It has no rules of its own: it checks tokens and the form
// of a request, and passes it on.
//
// Every reply carries a trace id, every error is an RFC 9457 problem, and no store's error reaches a caller.
// Start with ServeHTTP in middleware.go, then the table in roles.go, and operations.go. Each group of routes has a file.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/time/rate"

	"github.com/liverank/liverank/internal/serving/access"
	"github.com/liverank/liverank/internal/serving/erasure"
	"github.com/liverank/liverank/internal/serving/live"
	"github.com/liverank/liverank/internal/serving/moderation"
	"github.com/liverank/liverank/internal/serving/profiles"
	"github.com/liverank/liverank/internal/serving/reconfigure"
	"github.com/liverank/liverank/internal/serving/rewards"
	"github.com/liverank/liverank/internal/serving/tokens"
	"github.com/liverank/liverank/internal/serving/web"
)

// Options is what the routes are served from.
type Options struct {
	Verifier      *access.Verifier
	Boards        Boards
	Intake        Intake
	Moderation    *moderation.Service
	Rewards       *rewards.Service
	Profiles      *profiles.Store
	Tokens        *tokens.Service
	Erasure       *erasure.Service
	Configuration *reconfigure.Service
	Hub           *live.Hub
	// Ready returns nil if reads can be answered.
	Ready func(context.Context) error
	// OnReplica, if set, reports whether Redis takes no writes. Every request that would write is then refused.
	OnReplica func() bool
	// HasInbox says that events go to a region's inbox, so they are taken beside a replica too.
	HasInbox bool
	// ProbesOnly leaves out every route but /healthz and /readyz.
	ProbesOnly bool

	AvatarOrigins []web.Origin // where the pages may load avatars from
	Version       string
	Log           *slog.Logger
}

type server struct {
	Options
	router   *router
	api      huma.API
	warnings rate.Sometimes
}

// New makes the handler of all routes.
func New(o Options) http.Handler {
	o.Log = cmp.Or(o.Log, slog.Default())
	s := &server{Options: o, warnings: rate.Sometimes{Interval: time.Minute}}
	s.router = newRouter(s.guard)
	s.api = humago.New(s.router, humaConfig(o.Version))
	s.healthRoutes()
	if !o.ProbesOnly {
		s.boardRoutes()
		s.eventRoutes()
		s.rewardRoutes()
		s.profileRoutes()
		s.liveRoutes()
		s.moderationRoutes()
		s.tokenRoutes()
		s.configRoutes()
		s.erasureRoutes()
		s.openAPIRoutes()
		for pattern, handler := range web.Routes(s.AvatarOrigins) {
			s.router.HandleFunc(pattern, handler)
		}
	}
	return s
}
