package app

import (
	"net/http"
	"net/http/pprof"
	"time"
)

// OpsOptions is how a service is observed.
type OpsOptions struct{}

func (s *service) startOps() (stop func(), err error) {
	if s.OpsListener == nil {
		return func() {}, nil
	}
	ops := opsServer()
	go func() { _ = ops.Serve(s.OpsListener) }()
	return func() { _ = ops.Close() }, nil
}

// opsServer serves what only operators may see.
func opsServer() *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
}
