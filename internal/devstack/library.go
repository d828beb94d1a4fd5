package devstack

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/ebitengine/purego"
)

// libraryArgument, a library's path and a configuration's path make this program serve as ClickHouse.
const libraryArgument = "--serve-libchdb"

// listenForever opens the ports and then never ends, since the library shuts down after its last query.
const listenForever = "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; " +
	"SELECT sleep(1) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null"

// ServeIfChild returns at once, unless this process was started to be ClickHouse: then it never returns.
// Call it first in main.
func ServeIfChild() {
	if len(os.Args) != 4 || os.Args[1] != libraryArgument {
		return
	}
	fmt.Fprintln(os.Stderr, serveLibrary(os.Args[2], os.Args[3]))
	os.Exit(1)
}

// serveLibrary runs ClickHouse in this process, and returns only if that fails.
func serveLibrary(path, config string) error {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("loading %s: %w", path, err)
	}
	var run func(argc int32, argv **byte) uintptr
	var errorOf func(result uintptr) string
	purego.RegisterLibFunc(&run, library, "chdb_query_cmdline")
	purego.RegisterLibFunc(&errorOf, library, "chdb_result_error")

	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := []string{"clickhouse", "--config-file=" + config, "--query=" + listenForever}
	argv := make([]*byte, len(words)+1)
	for i, word := range words {
		argv[i] = &[]byte(word + "\x00")[0]
		pinner.Pin(argv[i])
	}
	return errors.New(errorOf(run(int32(len(words)), &argv[0])))
}
