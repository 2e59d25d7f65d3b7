package remote

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"bench/harness/provider"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/remote/internal/login"
)

// The scripts that run on the remote host. They pass through its user's shell, which
// may be any, so they have no quote ('), backslash or exclamation mark.
const (
	// locate sets f to the path of the binary whose digest is $0, in the folder d.
	locate = `d="${BENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bench}/remote"; f="$d/bench-$0"; `

	probeScript = `echo; echo platform $(uname -s) $(uname -m)`
	// A binary's time is that of its last use.
	findScript = locate + `test -x "$f" && test $(wc -c <"$f") -eq $1 && touch "$f"`
	// The binary gets its name only once it is whole, so two uploads may race. Those
	// that no run has used for a month are removed.
	storeScript = locate + `set -e; mkdir -p "$d"; t=$(mktemp "$d/bench-part.XXXXXX"); tidy() { rm -f "$t"; }; trap tidy EXIT; trap "exit 1" HUP PIPE TERM;
		gzip -dc >"$t"; test $(wc -c <"$t") -eq $1; chmod 755 "$t"; mv -f "$t" "$f";
		find "$d" -type f -name "bench-*" -mtime +30 -exec rm -f {} + || true`
	startScript = locate + `exec "$f" ` + serverArg
)

// command returns the line that runs a script. The args need no quoting.
func command(script string, args ...any) string {
	return strings.Join(strings.Fields(fmt.Sprintf("sh -c '%s' %s", script, fmt.Sprintln(args...))), " ")
}

// run returns the output of a command that must succeed. A command that outlasts limit
// ends the connection.
func run(client *login.Client, limit time.Duration, line string, input io.Reader) ([]byte, error) {
	defer time.AfterFunc(limit, client.Close).Stop()
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var out bytes.Buffer
	var log boot.Log
	session.Stdin, session.Stdout, session.Stderr = input, &out, &log
	if err := session.Run(line); err != nil {
		return nil, fmt.Errorf("%w; its output:\n%s", err, &log)
	}
	return out.Bytes(), nil
}

// platformLine is found among whatever the user's shell prints as it starts.
var platformLine = regexp.MustCompile(`(?m)^platform ([\w.-]+) (\w+)$`)

// processor returns the host's architecture, as uname names it.
func processor(client *login.Client) (string, error) {
	out, err := run(client, callLimit, command(probeScript), nil)
	if err != nil {
		return "", fmt.Errorf("bench needs a user who may run sh there: %w", err)
	}
	found := platformLine.FindSubmatch(out)
	if found == nil || string(found[1]) != "Linux" {
		return "", fmt.Errorf("the host has to run Linux, and uname there says %.200q", bytes.TrimSpace(out))
	}
	return string(found[2]), nil
}

// install ensures that the host has bench for its processor, and returns its digest.
func install(client *login.Client, name string, c provider.Config) (string, error) {
	arch, err := processor(client)
	if err != nil {
		return "", err
	}
	path, err := host.GuestBinary(c, arch)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", err
	}
	digest := fmt.Sprintf("%.16x", hash.Sum(nil))
	if _, err := run(client, callLimit, command(findScript, digest, size), nil); err == nil {
		return digest, nil
	}

	fmt.Fprintf(c.Progress, "Copying bench (%d MB) to %s, which keeps it for later runs\n", size/1e6, name)
	compressed, pipe := io.Pipe()
	defer compressed.Close()
	go func() {
		// gzip writes 240 bytes at a time, and each write would be a packet.
		buffer := bufio.NewWriterSize(pipe, 1<<20)
		compressor, _ := gzip.NewWriterLevel(buffer, gzip.BestSpeed) // the level is valid
		_, err := io.Copy(compressor, io.NewSectionReader(file, 0, size))
		pipe.CloseWithError(errors.Join(err, compressor.Close(), buffer.Flush()))
	}()
	if _, err := run(client, installLimit, command(storeScript, digest, size), compressed); err != nil {
		return "", fmt.Errorf("copying bench into the cache there (set BENCH_CACHE on that host for another folder): %w", err)
	}
	return digest, nil
}
