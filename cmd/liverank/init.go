package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/liverank/liverank/internal/config"
)

type initCommand struct {
	Path  string `arg:"" optional:"" default:"liverank.yaml" help:"The file to write, or - for standard output."`
	Force bool   `help:"Replace the file if there is one."`
}

func (*initCommand) Help() string {
	return `The file holds the boards and limits that apply when there is none, with comments.

Examples:

	liverank init                  # writes liverank.yaml, which the other commands then read
	liverank init staging.yaml     # for --config staging.yaml
	liverank init - | less`
}

func (c *initCommand) Run() error {
	if c.Path == "-" {
		_, err := os.Stdout.Write(config.Builtin())
		return err
	}
	if info, err := os.Stat(c.Path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file in it, such as %s", c.Path, config.DefaultPath)
	}
	existing := os.O_EXCL
	if c.Force {
		existing = os.O_TRUNC
	}
	file, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_CREATE|existing, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; name another file, or pass --force to replace it", c.Path)
	}
	if err == nil {
		_, err = file.Write(config.Builtin())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the configuration: %w", err)
	}
	_, err = fmt.Printf("Wrote %s. Edit its boards and limits, then start liverank with --config %s.\n", c.Path, c.Path)
	return err
}
