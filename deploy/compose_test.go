package deploy

import (
	"context"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/liverank/liverank/internal/tests/teststores"
)

func TestMain(m *testing.M) { teststores.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// run returns what a command printed, and requires that it succeeds.
func run(t *testing.T, folder string, words ...string) string {
	t.Helper()
	// A command that waits forever must fail its own test, and so show the service's log.
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir = folder
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words, err, said)
	}
	return string(said)
}

type service struct {
	Image                   string
	Command, Ports, Volumes []string
	Environment             map[string]string
	Healthcheck             struct{ Test []string }
}

// composed reads docker-compose.yml with newly generated passwords.
func composed(t *testing.T) map[string]service {
	t.Helper()
	env := filepath.Join(t.TempDir(), ".env")
	run(t, "..", "scripts/passwords", env)
	secrets := read(t, env)
	text := os.Expand(read(t, "../docker-compose.yml"), func(variable string) string {
		name, rule, _ := strings.Cut(variable, ":")
		if fallback, optional := strings.CutPrefix(rule, "-"); optional && !regexp.MustCompile("PASSWORD|TOKEN|KEY").MatchString(name) {
			return fallback
		}
		secret := regexp.MustCompile("(?m)^" + name + "=(.{48})$").FindStringSubmatch(secrets)
		if secret == nil || !strings.HasPrefix(rule, "?") {
			t.Fatalf("${%s} must be required, and generated", variable)
		}
		return secret[1]
	})
	var file struct{ Services map[string]service }
	must(t, yaml.Unmarshal([]byte(text), &file))
	return file.Services
}

func TestServicesArePinnedCheckedAndOnLoopback(t *testing.T) {
	for name, s := range composed(t) {
		if s.Image != "" && !regexp.MustCompile(`:v?\d+\.\d+\.\d+`).MatchString(s.Image) || s.Healthcheck.Test == nil {
			t.Errorf("%s has the image %q and the health check %q", name, s.Image, s.Healthcheck.Test)
		}
		for _, port := range s.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
		// Docker would make an empty folder of a file that is missing.
		for _, volume := range s.Volumes {
			if source, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(source, "./") {
				_, err := os.Stat(filepath.Join("..", source))
				must(t, err)
			}
		}
	}
}

func TestPasswordsArePrivateAndNeverReplaced(t *testing.T) {
	env := filepath.Join(t.TempDir(), ".env")
	must(t, os.WriteFile(env, []byte("REDIS_PASSWORD=mine"), 0o644))
	run(t, "..", "scripts/passwords", env)
	first := read(t, env)
	run(t, "..", "scripts/passwords", env)
	info, err := os.Stat(env)
	must(t, err)
	if !strings.HasPrefix(first, "REDIS_PASSWORD=mine\n") || strings.Count(first, "REDIS_PASSWORD") != 1 || read(t, env) != first || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has mode %s, and holds:\n%s", info.Mode(), read(t, env))
	}
}

func TestNoServiceReportsToItsMakers(t *testing.T) {
	services := composed(t)
	if command := services["pyroscope"].Command; !slices.Contains(command, "-usage-stats.enabled=false") {
		t.Errorf("Pyroscope is given %q", command)
	}
	for _, name := range []string{"REPORTING_ENABLED", "CHECK_FOR_UPDATES", "CHECK_FOR_PLUGIN_UPDATES"} {
		if value := services["grafana"].Environment["GF_ANALYTICS_"+name]; value != "false" {
			t.Errorf("GF_ANALYTICS_%s is %q", name, value)
		}
	}
	var server struct {
		CrashReports string `xml:"send_crash_reports>enabled"`
	}
	must(t, xml.Unmarshal([]byte(read(t, "clickhouse/server.xml")), &server))
	if server.CrashReports != "false" {
		t.Errorf("ClickHouse's send_crash_reports is %q", server.CrashReports)
	}
}

func TestRedisSyncsAWriteBeforeItAcknowledgesIt(t *testing.T) {
	settings, err := composedRedis(t, composed(t)["redis"]).Client().ConfigGet(t.Context(), "*append*").Result()
	must(t, err)
	if settings["appendonly"] != "yes" || settings["appendfsync"] != "always" || settings["no-appendfsync-on-rewrite"] != "no" {
		t.Errorf("Redis runs with %v", settings)
	}
}
