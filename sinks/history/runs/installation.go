package runs

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows/sqltext"
)

const installationLedger = "installation"

// Install returns the installation id, and first makes one if there is none. Workers that race get the same.
func Install(ctx context.Context, store *history.Store) (string, error) {
	for patience := 50 * time.Millisecond; ; patience = min(2*patience, 2*time.Second) {
		if id, err := store.Installation(ctx); err != nil || id != "" {
			return id, err
		}
		if err := decideInstallation(ctx, store); errors.Is(err, ErrSuperseded) {
			time.Sleep(rand.N(patience)) // jitter, so that a rival can finish
		} else if err != nil {
			return "", err
		}
	}
}

// decideInstallation writes the id that the ledger's only entry has for its tag.
func decideInstallation(ctx context.Context, store *history.Store) error {
	w, err := OpenDecision(ctx, store, installationLedger)
	if err != nil {
		return err
	}
	decided := w.Positions()[installationLedger]
	if decided.Seq == 0 {
		decided = event.Position{Seq: 1, Tag: rand.Uint64()}
		if err := w.Commit(ctx, event.Positions{installationLedger: decided}); err != nil {
			return err
		}
	}
	p := sqltext.Params{}
	return store.Exec(ctx, "write the installation id", p, "INSERT INTO installation (id) SELECT "+p.Text(fmt.Sprintf("%016X", decided.Tag)))
}
