package api

// LiveOptions is what viewers are served from.
type LiveOptions struct{}

func (s *server) liveRoutes() {}
