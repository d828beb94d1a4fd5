package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liverank/liverank/internal/config"
)

func TestInitReplacesOnlyByForce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "liverank.yaml")
	expect := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Fatalf("the file holds %d bytes (%v), want %d", len(got), err, len(want))
		}
	}
	if err := (&initCommand{Path: path}).Run(); err != nil {
		t.Fatal(err)
	}
	expect(string(config.Builtin()))

	edited := string(config.Builtin()) + "# mine\n"
	if err := os.WriteFile(path, []byte(edited), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := (&initCommand{Path: path}).Run(); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("a second run gave %v", err)
	}
	expect(edited)

	if err := (&initCommand{Path: path, Force: true}).Run(); err != nil {
		t.Fatal(err)
	}
	expect(string(config.Builtin()))
}
