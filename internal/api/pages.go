package api

import "github.com/liverank/liverank/internal/web"

// PageOptions is what the board page, the overlay and the console are served with.
type PageOptions struct {
	AvatarOrigins []web.Origin // where avatars may be loaded from
}

func (s *server) pageRoutes() {
	for pattern, handler := range web.Routes(s.Pages.AvatarOrigins) {
		s.router.HandleFunc(pattern, handler)
	}
}
