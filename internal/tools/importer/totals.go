package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows"
)

// Total is the good rows of one type, whether or not history held them, to compare with the file's source.
type Total struct {
	Rows  int64         `json:"rows"`
	Value windows.Score `json:"value"`
	Blank int64         `json:"blank"` // rows with no value

	firstBlank Place
}

// Totals are by type.
type Totals map[string]*Total

func (all Totals) add(place Place, e *event.Event, blank bool) {
	t := all[e.Type]
	if t == nil {
		t = &Total{}
		all[strings.Clone(e.Type)] = t
	}
	t.Rows++
	switch {
	case blank:
		if t.Blank++; t.Blank == 1 {
			t.firstBlank = place
		}
	case e.Field(event.WholeRefund) == "" || e.Type != event.RefundType:
		t.Value = t.Value.Add(windows.ScoreOf(e.Value))
	}
}

// fillBlanks decides what a row with no value is worth, for each type that has such rows. Only the whole file tells:
// beside rows of its type that have amounts it is ambiguous, while a type that never has one, such as a like, is worth 1.
func (all Totals) fillBlanks(given *int64) (worth map[string]int64, err error) {
	worth = map[string]int64{}
	noAmounts := !slices.ContainsFunc(slices.Collect(maps.Values(all)), func(t *Total) bool { return t.Blank < t.Rows })
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		t := all[kind]
		switch mixed := t.Blank < t.Rows; {
		case t.Blank == 0:
			continue
		case given != nil && (mixed || noAmounts):
			worth[kind] = *given
		case mixed:
			return nil, fmt.Errorf("%s: value is empty, in %d of the %d rows of type %s, and the others have amounts. Nothing was loaded: "+
				"fill them in, or say what they are worth with --blank-value 0 or --blank-value 1", t.firstBlank, t.Blank, t.Rows, event.Excerpt(kind))
		default:
			worth[kind] = 1
		}
		t.Value = t.Value.Add(windows.Product(t.Blank, worth[kind]))
	}
	return worth, nil
}
