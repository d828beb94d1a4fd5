//go:build !linux

package devstack

func canConfineReads() bool { return false }

// confineReads does nothing here: it needs Linux's Landlock.
func confineReads(string) error { return nil }
