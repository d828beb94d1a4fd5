package ranking

import (
	"time"

	"github.com/liverank/liverank/windows"
)

// Locate finds the table that s names now, with the refusals that a read of it would get.
func (r *Reader) Locate(s Selector) (windows.Query, error) {
	return r.locate(s, time.Now().UnixMilli())
}

// LocateWindow is Locate for all scopes.
func (r *Reader) LocateWindow(s Selector) (windows.Query, error) {
	return r.locateWindow(s, time.Now().UnixMilli())
}
