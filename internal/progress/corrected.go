package progress

import "context"

func (w *Watcher) corrected(context.Context) error { return nil }
