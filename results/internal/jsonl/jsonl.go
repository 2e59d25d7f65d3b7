// Package jsonl reads and writes files that hold one JSON object a line.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Scan parses every line of the file that is not blank, and hands the values to
// each in order. Lines are parsed in parallel, since that is nearly all the time
// that a large table takes. The first error of parse comes back with the file and
// line in front.
//
// A last line that a killed writer left unfinished is not parsed: truncated is its
// number, or else 0.
func Scan[T any](path string, parse func(line []byte) (T, error), each func(T)) (truncated int, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	in := reader(f)
	batch := make([]entry[T], 0, batchSize)
	for n, last := 1, false; !last; n++ {
		line, err := in.ReadBytes('\n')
		last = errors.Is(err, io.EOF)
		if err != nil && !last {
			return 0, err
		}
		line = bytes.TrimSpace(line)
		switch {
		case len(line) == 0:
		case last && isTruncated(line):
			truncated = n
		default:
			batch = append(batch, entry[T]{n: n, line: line})
		}
		if len(batch) < batchSize && !last {
			continue
		}
		parseAll(batch, parse)
		for _, e := range batch {
			if e.err != nil {
				return 0, fmt.Errorf("%s:%d: %w", path, e.n, e.err)
			}
			each(e.value)
		}
		batch = batch[:0]
	}
	return truncated, nil
}

const batchSize = 1024

type entry[T any] struct {
	n     int
	line  []byte
	value T
	err   error
}

func parseAll[T any](batch []entry[T], parse func([]byte) (T, error)) {
	var group sync.WaitGroup
	for part := range slices.Chunk(batch, 64) {
		group.Go(func() {
			for i := range part {
				part[i].value, part[i].err = parse(part[i].line)
			}
		})
	}
	group.Wait()
}

// reader drops a byte order mark, and decodes the UTF-16 that one may announce.
func reader(r io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 1<<16)
}

// First decodes the first JSON value of the file into v, and reads no further.
func First(path string, v any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := Decode(f, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Decode is [First] for a reader.
func Decode(r io.Reader, v any) error { return json.NewDecoder(reader(r)).Decode(v) }

// Values decodes the lines of a file one at a time. As in [Scan], an error has the file
// and line in front, and an unfinished last line is left out.
func Values[T any](f *os.File) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		in := reader(f)
		for n, last := 1, false; !last; n++ {
			var value T
			line, err := in.ReadBytes('\n')
			last = errors.Is(err, io.EOF)
			if err == nil || last {
				line = bytes.TrimSpace(line)
				if len(line) == 0 || last && isTruncated(line) {
					continue
				}
				value, err = Parse[T](line)
			}
			if err != nil {
				yield(value, fmt.Errorf("%s:%d: %w", f.Name(), n, err))
				return
			}
			if !yield(value, nil) {
				return
			}
		}
	}
}

// Parse decodes a line with no further checks.
func Parse[T any](line []byte) (T, error) {
	var v T
	err := json.Unmarshal(line, &v)
	return v, err
}

// isTruncated reports whether line is the start of a JSON object. After a power cut
// a file system may pad what it had not yet written with zeros.
func isTruncated(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	if len(line) == 0 {
		return true
	}
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	return line[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

// Marshal returns the values, one a line.
func Marshal[T any](values []T) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	for _, v := range values {
		if err := enc.Encode(v); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}
