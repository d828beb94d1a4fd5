// Package scripts carries the set-up script inside the program, for those who installed it with no source folder.
package scripts

import _ "embed"

// Setup is the text of scripts/setup.
//
//go:embed setup
var Setup string
