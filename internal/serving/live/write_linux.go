package live

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// writeSocket never blocks, so it need not tell Go's scheduler, whose watch over system calls took a tenth of a delivery's time.
func writeSocket(socket int32, data []byte) int {
	n, _, _ := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(socket), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0)
	return int(n)
}
