package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An event is a line of go test -json.
type event struct{ Action, Package, Test, Output string }

// A skip is a skipped test, with all that it printed.
type skip struct{ test, output string }

type summary struct {
	passed, failed int
	skips          []skip
}

// follow reads events, and writes each package's closing line. For a package that fails, it
// first writes the output of the tests that failed or never ended.
func follow(events io.Reader, w io.Writer) (summary, error) {
	var s summary
	held := map[string][]event{} // output, by package
	release := func(e event) (output string) {
		held[e.Package] = slices.DeleteFunc(held[e.Package], func(h event) bool {
			if h.Test == e.Test {
				output += h.Output
			}
			return h.Test == e.Test
		})
		return output
	}
	for decoder := json.NewDecoder(events); ; {
		var e event
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return s, nil
		}
		if err != nil {
			return s, fmt.Errorf("reading go test -json: %w", err)
		}
		switch {
		case e.Action == "build-output":
			fmt.Fprint(w, e.Output)
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			held[e.Package] = append(held[e.Package], e)
		case e.Test == "" && e.Action == "fail":
			for _, h := range held[e.Package] {
				fmt.Fprint(w, h.Output)
			}
		case e.Test == "" && e.Action == "pass":
			lines := slices.Collect(strings.Lines(release(e)))
			fmt.Fprint(w, lines[len(lines)-1])
		case e.Test == "":
		case e.Action == "pass":
			s.passed++
			release(e)
		case e.Action == "skip":
			s.skips = append(s.skips, skip{e.Package + " " + e.Test, release(e)})
		case e.Action == "fail":
			s.failed++
			// A later repeat of the test may pass, and must not release this output.
			held[e.Package] = append(held[e.Package], event{Output: release(e)})
		}
	}
}
