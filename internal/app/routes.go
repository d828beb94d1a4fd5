package app

import (
	"net/http"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/internal/intake"
)

// routes is the API over these stores.
func (s *Stores) routes(o *service) http.Handler {
	reader := s.Reader()
	o.hub.ReadFrom(reader)
	return api.New(api.Options{
		Boards: reader, Intake: intake.New(s.Watcher, s.Config.Zone), Ready: s.ready, Desk: s.Desk(), Rewards: s.rewardOptions(),
		AppToken: o.AppToken, AdminToken: o.AdminToken, Version: o.Version, Log: o.Log,
		Pages: api.PageOptions{AvatarOrigins: o.AvatarOrigins}, Live: api.LiveOptions{Hub: o.hub}, OnReplica: o.onReplica.Load, ProbesOnly: o.Roles == PipelineOnly,
	})
}
