package place

import (
	"strings"
	"time"
)

// A Writer describes a program that saves a file some time after the change.
type Writer struct {
	// Process is the start of the name of the program's processes.
	Process string
	// Delay is the longest that the program waits, on an idle machine.
	Delay time.Duration
	// Database is set if the program also writes the file as it starts, without the
	// changes that are pending.
	Database bool
}

// chromeProcess fits both Chrome and Chromium.
const chromeProcess = "chrom"

// writers are keyed by the file's name. Bookmarks are due after 2.5 s, but a Chrome
// that has been busy holds them back. Thunderbird indexes mail when it is idle, so
// its index gets as long as OSWorld gives it.
var writers = map[string]Writer{
	"Bookmarks":          {Process: chromeProcess, Delay: 10 * time.Second},
	"Preferences":        {Process: chromeProcess, Delay: 10 * time.Second},
	"Secure Preferences": {Process: chromeProcess, Delay: 10 * time.Second},
	"Local State":        {Process: chromeProcess, Delay: 10 * time.Second},
	"History":            {Process: chromeProcess, Delay: 10 * time.Second, Database: true},
	"Cookies":            {Process: chromeProcess, Delay: 30 * time.Second, Database: true},

	"global-messages-db.sqlite": {Process: "thunderbird", Delay: 20 * time.Second, Database: true},
}

// WriterOf returns the writer of the file at a machine's path. It is zero for a file
// that is not known to be written late.
func WriterOf(path string) Writer { return writers[path[strings.LastIndexAny(path, `/\`)+1:]] }
