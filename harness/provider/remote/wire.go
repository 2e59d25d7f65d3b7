package remote

import (
	"bufio"
	"compress/flate"
	"encoding/json"
	"errors"
	"io"
	"net"
	"time"

	"bench/harness/provider"
	"bench/harness/provider/internal/link"
)

// The server is started with serverArg, and prints greeting before the link begins.
// The greeting changes whenever the protocol does.
const (
	serverArg = "__remote"
	greeting  = "bench remote 2"
)

// The client sends a request at least every heartbeatInterval. The server exits after
// clientTimeout without one, since sshd may not notice for hours that a laptop is asleep.
const (
	heartbeatInterval = 15 * time.Second
	clientTimeout     = 2 * time.Minute
)

// An op is what a request asks for. Each request has a connection of the link to
// itself, and ending that connection cancels it.
type op string

const (
	opHello  op = "hello" // sets Env; also the heartbeat
	opOffer  op = "offer"
	opLacks  op = "lacks" // of Program, by the last offer of the Kind
	opDoctor op = "doctor"
	opClean  op = "clean"
	// What opOpen and opBoot make lasts until their connection ends, and then a second
	// answer says how closing it went.
	opOpen op = "open"
	opBoot op = "boot" // from the booter ID
	opDial op = "dial" // Port of the guest ID; after the answer, the bytes are the port's
)

type request struct {
	Op      op
	Kind    string            `json:",omitzero"`
	Config  provider.Config   `json:",omitzero"`
	Env     map[string]string `json:",omitzero"`
	Program string            `json:",omitzero"`
	ID      int64             `json:",omitzero"`
	Port    int               `json:",omitzero"`
}

// A reply is some Progress, or else the answer.
type reply struct {
	Progress []byte `json:",omitzero"`

	Err string `json:",omitzero"`
	// CheckFailed says that Err is a [provider.CheckError].
	CheckFailed bool                 `json:",omitzero"`
	ID          int64                `json:",omitzero"`
	Offer       offer                `json:",omitzero"`
	Lacks       string               `json:",omitzero"`
	Findings    []provider.Finding   `json:",omitzero"`
	Removed     []string             `json:",omitzero"`
	About       provider.Description `json:",omitzero"`
}

// offer is the encoded form of an Offer. Its Lacks shadows the function, and says
// whether there is one.
type offer struct {
	provider.Offer
	Lacks bool
}

// An exchange is one request's connection. Messages are lines of JSON.
type exchange struct {
	link.Conn
	reader *bufio.Reader
}

func newExchange(conn link.Conn) *exchange { return &exchange{conn, bufio.NewReader(conn)} }

func (x *exchange) send(message any) error { return json.NewEncoder(x.Conn).Encode(message) }

func (x *exchange) receive(message any) error {
	line, err := x.reader.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, message)
}

// Read first gives the bytes that were read along with a message.
func (x *exchange) Read(p []byte) (int, error) { return x.reader.Read(p) }

// join makes one stream of a process's two. Closing it interrupts its Read and its
// Write, as a link needs, even where in and out are stuck.
//
// The stream is compressed, since most of it is screenshots as raw pixels.
func join(in io.Reader, out io.WriteCloser) net.Conn {
	ours, theirs := net.Pipe()
	go func() {
		_, _ = io.Copy(theirs, flate.NewReader(in))
		theirs.Close()
	}()
	go func() {
		_, _ = io.Copy(newCompressor(out), theirs)
		theirs.Close()
		out.Close()
	}()
	return ours
}

// A compressor flushes after each write.
type compressor struct {
	flate *flate.Writer
	// buffer gathers flate's many small writes, each of which would be a packet.
	buffer *bufio.Writer
}

func newCompressor(out io.Writer) compressor {
	buffer := bufio.NewWriterSize(out, 64<<10)
	w, _ := flate.NewWriter(buffer, flate.BestSpeed) // the level is valid
	return compressor{w, buffer}
}

func (p compressor) Write(data []byte) (int, error) {
	n, err := p.flate.Write(data)
	return n, errors.Join(err, p.flate.Flush(), p.buffer.Flush())
}
