package main

import "github.com/liverank/liverank/internal/app"

type opsFlags struct{}

func (opsFlags) options() app.OpsOptions { return app.OpsOptions{} }

type opsCommands struct{}
