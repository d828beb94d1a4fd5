package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/liverank/liverank/scripts"
)

type setupCommand struct{}

func (*setupCommand) Help() string {
	return `Uses what is on PATH, and installs the rest with micromamba, Homebrew, apt-get or npm, saying so first. A second run changes nothing.

Example:

	liverank setup && liverank demo`
}

func (*setupCommand) Run(ctx context.Context) error {
	script := exec.CommandContext(ctx, "/bin/sh", "-c", scripts.Setup, "setup")
	script.Stdin, script.Stdout, script.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := script.Run(); err != nil {
		return fmt.Errorf("getting the stores: %w", err)
	}
	fmt.Println("Redis and ClickHouse are there. Try `liverank demo`.")
	return nil
}
