package api

// AdminOptions is what the admin routes are served from.
type AdminOptions struct{}

func (s *server) adminRoutes() {}
