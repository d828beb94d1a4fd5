package api

// RewardOptions is what claims and profiles are served from.
type RewardOptions struct{}

func (s *server) rewardRoutes() {}
