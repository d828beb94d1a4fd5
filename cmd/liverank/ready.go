package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

type readyCommand struct {
	Listen string `env:"LIVERANK_LISTEN" default:"127.0.0.1:8080" help:"Address that the service listens on."`
}

func (*readyCommand) Help() string {
	return `Asks /readyz, and exits with 1 unless the service can answer reads. It is the health check of an image that has no curl.

Example:

	liverank ready --listen 127.0.0.1:8081`
}

func (c *readyCommand) Run(ctx context.Context) error {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)+"/readyz", nil)
	if err != nil {
		return err
	}
	// A transport of its own passes by any HTTP_PROXY.
	reply, err := (&http.Client{Transport: &http.Transport{}, Timeout: 5 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the service is not ready: %s", reply.Status)
	}
	return nil
}
