package progress

import "context"

func (w *Watcher) finalized(context.Context) error { return nil }
