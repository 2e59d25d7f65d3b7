package atspi

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// A pipe is a D-Bus connection that keeps thousands of small calls in flight. A
// tree is nothing but such calls, and godbus spends a goroutine, reflection and
// several system calls on each, which is more than the application spends to answer.
type pipe struct {
	conn net.Conn
	in   *bufio.Reader
	// peer is the application's name on the shared bus, if the pipe leads there.
	peer    string
	out     []byte
	serial  uint32
	waiting map[uint32]func(*reply)
}

const (
	maxMessage = 64 << 20
	// silenceLimit is how long an application may go without answering anything.
	silenceLimit = 8 * time.Second
)

// D-Bus's numbers for the kinds of message and the fields of a header.
const (
	methodCall, methodReturn, methodError = 1, 2, 3

	fieldPath, fieldInterface, fieldMember, fieldReplyTo, fieldDestination, fieldSignature = 1, 2, 3, 5, 6, 8
)

// dialPipe connects to an application's own bus or, given a peer, to the shared one.
func dialPipe(address, peer string) (*pipe, error) {
	var socket string
	for option := range strings.SplitSeq(strings.TrimPrefix(address, "unix:"), ",") {
		key, value, _ := strings.Cut(option, "=")
		value, _ = url.PathUnescape(value)
		switch key {
		case "path":
			socket = value
		case "abstract":
			socket = "@" + value
		}
	}
	conn, err := net.DialTimeout("unix", socket, silenceLimit)
	if err != nil {
		return nil, err
	}
	p := &pipe{conn: conn, in: bufio.NewReaderSize(conn, 64<<10), waiting: map[uint32]func(*reply){}}
	// Any failure here shows as a missing "OK".
	_ = conn.SetDeadline(time.Now().Add(silenceLimit))
	_, _ = fmt.Fprintf(conn, "\x00AUTH EXTERNAL %x\r\n", strconv.Itoa(os.Getuid()))
	if line, err := p.in.ReadString('\n'); !strings.HasPrefix(line, "OK") {
		conn.Close()
		return nil, errors.Join(fmt.Errorf("%s refused the connection", address), err)
	}
	p.out = []byte("BEGIN\r\n")
	if peer != "" {
		p.peer = "org.freedesktop.DBus"
		p.ask("/org/freedesktop/DBus", "org.freedesktop.DBus.Hello", nil)
		p.peer = peer
	}
	return p, nil
}

// A message is one that is being written.
type message []byte

func (m message) pad(to int) message { return append(m, make([]byte, -len(m)&(to-1))...) }

func (m message) number(n uint32) message { return binary.LittleEndian.AppendUint32(m.pad(4), n) }

func (m message) text(s string) message { return append(append(m.number(uint32(len(s))), s...), 0) }

func (m message) field(code, kind byte) message { return append(m.pad(8), code, 1, kind, 0) }

// ask queues a call, whose arguments are strings, int32s and uint32s. If it
// succeeds, run hands the reply to then, which may be nil and may ask for more.
func (p *pipe) ask(path, method string, then func(*reply), args ...any) {
	var body message
	var signature []byte
	for _, arg := range args {
		switch v := arg.(type) {
		case string:
			body, signature = body.text(v), append(signature, 's')
		case int32:
			body, signature = body.number(uint32(v)), append(signature, 'i')
		case uint32:
			body, signature = body.number(v), append(signature, 'u')
		}
	}
	p.serial++
	p.waiting[p.serial] = then
	dot := strings.LastIndexByte(method, '.')
	m := append(make(message, 0, 256), 'l', methodCall, 0, 1).number(uint32(len(body))).number(p.serial).number(0)
	m = m.field(fieldPath, 'o').text(path).field(fieldInterface, 's').text(method[:dot]).field(fieldMember, 's').text(method[dot+1:])
	if p.peer != "" {
		m = m.field(fieldDestination, 's').text(p.peer)
	}
	m = append(append(append(m.field(fieldSignature, 'g'), byte(len(signature))), signature...), 0)
	binary.LittleEndian.PutUint32(m[12:], uint32(len(m)-16))
	p.out = append(append(p.out, m.pad(8)...), body...)
}

// get asks for a property, named with its interface.
func (p *pipe) get(path, property string, then func(*reply)) {
	dot := strings.LastIndexByte(property, '.')
	p.ask(path, "org.freedesktop.DBus.Properties.Get", func(r *reply) {
		r.signature()
		then(r)
	}, property[:dot], property[dot+1:])
}

// run sends the calls and handles their replies until none is left. After an error
// the pipe is of no more use.
func (p *pipe) run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { p.conn.Close() })()
	for len(p.waiting) > 0 {
		if p.in.Buffered() == 0 {
			if err := p.conn.SetDeadline(time.Now().Add(silenceLimit)); err != nil {
				return err
			}
			if _, err := p.conn.Write(p.out); err != nil {
				return err
			}
			p.out = p.out[:0]
		}
		if err := p.receive(); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipe) receive() error {
	head, err := p.in.Peek(16)
	if err != nil {
		return err
	}
	kind, bodySize, fieldsEnd := head[1], int(binary.LittleEndian.Uint32(head[4:])), 16+int(binary.LittleEndian.Uint32(head[12:]))
	bodyStart := (fieldsEnd + 7) &^ 7
	if head[0] != 'l' || bodyStart+bodySize > maxMessage {
		return errors.New("the application sent a message that is big-endian or too large")
	}
	r := &reply{data: make([]byte, bodyStart+bodySize), at: 16}
	if _, err := io.ReadFull(p.in, r.data); err != nil {
		return err
	}
	var serial uint32
	for r.at < fieldsEnd {
		r.align(8)
		switch code, kind := r.take(1)[0], r.signature(); {
		case code == fieldReplyTo:
			serial = r.number()
		case kind == "u":
			r.number()
		case kind == "g":
			r.signature()
		default:
			r.text()
		}
	}
	then := p.waiting[serial]
	if kind == methodReturn || kind == methodError {
		delete(p.waiting, serial)
	}
	r.at = bodyStart
	if kind == methodReturn && then != nil {
		then(r)
	}
	return nil
}

// A reply is a message that is being read. Past its end it gives zeros.
type reply struct {
	data []byte
	at   int
}

func (r *reply) align(to int) { r.at = (r.at + to - 1) &^ (to - 1) }

func (r *reply) take(n int) []byte {
	r.at += n
	if r.at > len(r.data) {
		return make([]byte, min(n, 8))
	}
	return r.data[r.at-n : r.at]
}

func (r *reply) number() uint32 {
	r.align(4)
	return binary.LittleEndian.Uint32(r.take(4))
}

func (r *reply) integer() int { return int(int32(r.number())) }

func (r *reply) float() float64 {
	r.align(8)
	return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
}

func (r *reply) text() string { return strings.TrimRight(string(r.take(int(r.number())+1)), "\x00") }

func (r *reply) signature() string {
	return strings.TrimRight(string(r.take(int(r.take(1)[0])+1)), "\x00")
}

// each calls read for every item of an array whose items are aligned as given.
func (r *reply) each(alignment int, read func()) {
	size := int(r.number())
	r.align(alignment)
	for end := min(r.at+size, len(r.data)); r.at < end; read() {
		r.align(alignment)
	}
}

// object reads a reference, and returns its owner's bus name and its path.
func (r *reply) object() (owner, path string) {
	r.align(8)
	return r.text(), r.text()
}
