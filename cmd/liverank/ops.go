package main

import (
	"github.com/liverank/liverank/internal/app"
	"github.com/liverank/liverank/internal/telemetry"
)

type opsFlags struct {
	PyroscopeURL string `name:"pyroscope-url" env:"LIVERANK_PYROSCOPE_URL" placeholder:"URL" help:"Send profiles to this Pyroscope server, such as http://pyroscope:4040. Default: none."`
}

func (f opsFlags) options() app.OpsOptions {
	return app.OpsOptions{Profiling: telemetry.Profiling{URL: f.PyroscopeURL}}
}
