package config_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/config"
)

func parseLiveTypes(types string) (*config.Config, error) {
	return config.Parse("f", []byte("boards: {b: {rank: room, points: {gift: 1}, windows: [day]}}\ntypes: "+types))
}

func TestLiveSaysHowEachTypeIsShown(t *testing.T) {
	cfg, err := parseLiveTypes("{Like: {live: Counts}, gift: {live: [User, room, value]}, follow: {live: []}, share: {dedup: 1m}}")
	if err != nil {
		t.Fatal(err)
	}
	want := event.Shown{"like": {Counts: true}, "gift": {Fields: []string{"user", "value"}}, "follow": {}}
	if !reflect.DeepEqual(cfg.Live, want) {
		t.Errorf("got %v, want %v", cfg.Live, want)
	}
}

func TestLiveRefusesWhatItWouldHaveToGuessAt(t *testing.T) {
	for live, want := range map[string]string{
		"true":         "neither counts nor a list",
		"count":        "neither counts nor a list",
		"[counts]":     "without brackets",
		"[user, user]": "listed twice",
		"{user: 1}":    "expected a single value",
		"":             "has no value",
	} {
		_, err := parseLiveTypes("{gift: {live: " + live + "}}")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "f:2:") {
			t.Errorf("live: %s gave %v, want %q on line 2", live, err, want)
		}
	}
}
