//go:build !linux

package live

import "golang.org/x/sys/unix"

func writeSocket(socket int32, data []byte) int {
	n, _ := unix.Write(int(socket), data)
	return n
}
