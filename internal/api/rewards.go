package api

// RewardOptions is what claims and profiles are served from.
type RewardOptions struct {
	Profiles Profiles
}

func (s *server) rewardRoutes() {
	s.profileRoutes()
}
