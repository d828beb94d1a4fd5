// Package deploy holds the files that an installation needs beside the program, and the tests of all that is shipped.
//
// The tests need no Docker: they start the stores from the files that docker-compose.yml mounts, and the program from an archive.
package deploy
