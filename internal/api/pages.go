package api

func (s *server) pageRoutes() {}
