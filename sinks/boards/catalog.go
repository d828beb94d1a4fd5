package boards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/windows"
)

const catalogKey = "boards"

// Store is the boards of one configuration in Redis.
type Store struct {
	Registry *Registry

	client  *redisx.Client
	streams []string
	home    []string // those that are no region's
	regions event.Regions
	// fingerprints says, by board, what a generation must have been built from to serve this configuration.
	fingerprints map[string]string
	seen         atomic.Pointer[Catalog] // the catalog as last read, for readers
}

// New makes the store for a configuration's boards, its streams, and the regions that have some of them. It does no I/O.
func New(client *redisx.Client, boards []*windows.Board, streams []string, regions ...event.Region) *Store {
	s := &Store{client: client, streams: streams, home: event.Regions(regions).Home(streams), regions: regions, fingerprints: map[string]string{}}
	// Another set of streams has another as_of, which must never go back within a generation.
	inputs := xxhash.Sum64String(strings.Join(slices.Sorted(slices.Values(streams)), "\x00"))
	for _, b := range boards {
		s.fingerprints[b.Name] = fmt.Sprintf("%s/%x", b.Fingerprint(), inputs)
	}
	s.Registry = newRegistry(client, boards, inputs)
	s.seen.Store(&Catalog{})
	return s
}

// Generation is one set of keys for a board.
type Generation struct {
	Board       string `json:"board"`
	ID          string `json:"id"`
	Fingerprint string `json:"fingerprint"`
	Backfill    uint64 `json:"settled"`         // Store.Backfill of the history that it was built from
	Until       int64  `json:"until,omitempty"` // while it is being built: when its builder counts as dead
}

// NewGeneration names fresh keys for a board.
func (s *Store) NewGeneration(board *windows.Board) Generation {
	return Generation{Board: board.Name, ID: fmt.Sprintf("v1-%016x", rand.Uint64()), Fingerprint: s.fingerprints[board.Name]}
}

// Streams names the streams that the boards follow.
func (s *Store) Streams() []string { return s.streams }

// Backfill sums up the part of history that no scorer follows: imports, and streams that are no longer configured.
// It only grows, and when it does the boards must be built again.
func (s *Store) Backfill(history event.Positions) uint64 { return history.Unfollowed(s.streams) }

// Catalog says which keys are in use. A generation is entered here before any key of it is written.
type Catalog struct {
	Live     map[string]Generation `json:"live"`
	Building map[string]Generation `json:"building"`
	Retired  []Generation          `json:"retired"` // their keys are still to be deleted
	// Masters is how Redis stood when the keys in use were last known to be whole.
	Masters redisx.Masters `json:"masters,omitempty"`
}

// Current returns the board's live generation, if it was built from this store's definition of the board.
func (s *Store) Current(c *Catalog, board *windows.Board) (Generation, bool) {
	g, live := c.Live[board.Name]
	return g, live && g.Fingerprint == s.fingerprints[board.Name]
}

// Retire moves a board's generation, if it has one, from Live or Building to Retired.
func (c *Catalog) Retire(from map[string]Generation, board string) {
	if g, found := from[board]; found {
		c.Retired = append(c.Retired, g)
		delete(from, board)
	}
}

// SameLive reports whether both catalogs point to the same keys.
func (c *Catalog) SameLive(other *Catalog) bool {
	return maps.EqualFunc(c.Live, other.Live, func(a, b Generation) bool { return a.ID == b.ID })
}

func (c *Catalog) uses(id string) bool {
	has := func(g Generation) bool { return g.ID == id }
	return slices.ContainsFunc(slices.Collect(maps.Values(c.Live)), has) || slices.ContainsFunc(slices.Collect(maps.Values(c.Building)), has)
}

// Catalog reads the catalog. The result is shared, and must not be changed.
func (s *Store) Catalog(ctx context.Context) (*Catalog, error) {
	c, _, err := readCatalog(ctx, s.client)
	if err == nil {
		s.seen.Store(c)
	}
	return c, err
}

// Seen is the catalog as this process last read it.
func (s *Store) Seen() *Catalog { return s.seen.Load() }

// Intact reports whether Redis has dropped no keys, but for those from whose loss recovery has begun.
func Intact(ctx context.Context, client *redisx.Client) (bool, error) {
	c, _, err := readCatalog(ctx, client)
	if err != nil {
		return false, err
	}
	masters, err := client.Masters(ctx)
	return masters.DroppedSince(c.Masters) == "", err
}

func readCatalog(ctx context.Context, client *redisx.Client) (*Catalog, *redisx.Guard, error) {
	key := client.Control(catalogKey)
	fields, err := client.HGetAll(ctx, key).Result()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the catalog of boards: %w", err)
	}
	c := &Catalog{Live: map[string]Generation{}, Building: map[string]Generation{}}
	if text, found := fields["catalog"]; found {
		if err := json.Unmarshal([]byte(text), c); err != nil {
			return nil, nil, fmt.Errorf("%s is damaged: %w", key, err)
		}
	}
	return c, redisx.GuardOf(key, fields), nil
}

// EditCatalog changes the catalog atomically. It may call edit several times, after a lost reply even on its own result.
func (s *Store) EditCatalog(ctx context.Context, edit func(*Catalog) error) error {
	for {
		c, guard, err := readCatalog(ctx, s.client)
		if err != nil {
			return err
		}
		if err := edit(c); err != nil {
			return err
		}
		text, err := json.Marshal(c)
		if err != nil {
			return err
		}
		err = s.client.Run(ctx, guard, new(redisx.Program).Command("HSET", s.client.Control(catalogKey)).Arg("catalog").Bytes(text))
		if !errors.Is(err, redisx.ErrOvertaken) {
			return err
		}
	}
}
