package qemu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"bench/agent/clock"
	"bench/agent/supervise"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/host"
	"bench/osworld/machine"
)

// callTimeout bounds a QMP command, and qemu-img.
const callTimeout = 2 * time.Minute

// A process is one running QEMU. It is controlled by QMP, over an unnamed socket.
type process struct {
	console boot.Log
	ports   boot.Forwarded
	// life ends when QEMU has exited.
	life context.Context

	child   *supervise.Process
	monitor net.Conn
	replies *json.Decoder
}

// start runs QEMU in dir, which also takes its temporary files.
func start(dir string, args []string) (*process, error) {
	monitor, theirs, err := host.SocketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p := &process{monitor: monitor, replies: json.NewDecoder(monitor), ports: boot.Forwarded{}}
	cmd := exec.Command(emulator, append([]string{"-chardev", "socket,id=qmp,fd=3", "-mon", "qmp,mode=control"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &p.console, &p.console, []*os.File{theirs}
	if p.child, err = supervise.Start(cmd, supervise.Options{}); err != nil {
		monitor.Close()
		return nil, fmt.Errorf("starting %s: %w", emulator, err)
	}
	life, exited := context.WithCancel(context.Background())
	p.life = life
	go func() {
		<-p.child.Ended()
		exited()
	}()
	return p, nil
}

// Close kills QEMU. The guest is disposable, so it is not shut down.
func (p *process) Close() error {
	p.monitor.Close()
	_, err := p.child.Stop()
	<-p.life.Done()
	return err
}

// A rejectedError is QEMU's own answer to a command, unlike a broken connection.
type rejectedError string

func (e rejectedError) Error() string { return string(e) }

type fields = map[string]any

// call runs a QMP command, and decodes what it returns into result unless that is nil.
func (p *process) call(ctx context.Context, command string, arguments fields, result any) error {
	if err := p.monitor.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = p.monitor.SetDeadline(time.Now()) })()
	request := fields{"execute": command}
	if arguments != nil {
		request["arguments"] = arguments
	}
	err := json.NewEncoder(p.monitor).Encode(request)
	for err == nil {
		var reply struct { // the greeting and events have neither field
			Return json.RawMessage
			Error  *struct{ Desc string }
		}
		err = p.replies.Decode(&reply)
		switch {
		case reply.Error != nil:
			err = rejectedError(reply.Error.Desc)
		case reply.Return != nil && result != nil:
			return json.Unmarshal(reply.Return, result)
		case reply.Return != nil:
			return nil
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("QEMU's %s: %w", command, err)
}

// forward matches a line of "info usernet", for the host's port and the guest's.
var forward = regexp.MustCompile(`HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)\s+\S+\s+(\d+)`)

// connect opens the monitor, and learns which ports QEMU was given.
func (p *process) connect(ctx context.Context) error {
	var table string
	var vnc struct{ Service string }
	if err := p.call(ctx, "qmp_capabilities", nil, nil); err != nil {
		return err
	}
	if err := p.call(ctx, "human-monitor-command", fields{"command-line": "info usernet"}, &table); err != nil {
		return err
	}
	for _, match := range forward.FindAllStringSubmatch(table, -1) {
		port, _ := strconv.Atoi(match[2]) // it matched \d+
		p.ports[port] = "127.0.0.1:" + match[1]
	}
	if p.ports[machine.ServerPort] == "" {
		return fmt.Errorf("QEMU lists no forwarded port: %q", table)
	}
	// A QEMU that was built without VNC rejects the command.
	err := p.call(ctx, "query-vnc", nil, &vnc)
	if errors.As(err, new(rejectedError)) {
		return nil
	}
	if vnc.Service != "" {
		p.ports[machine.VNCPort] = "127.0.0.1:" + vnc.Service
	}
	return err
}

// migrate saves or loads the devices' state, without the memory that is in its file.
func (p *process) migrate(ctx context.Context, command, uri string) error {
	leaveMemory := fields{"capabilities": []fields{{"capability": "x-ignore-shared", "state": true}}}
	if err := p.call(ctx, "migrate-set-capabilities", leaveMemory, nil); err != nil {
		return err
	}
	if err := p.call(ctx, command, fields{"uri": uri}, nil); err != nil {
		return err
	}
	for {
		var progress struct {
			Status string
			Why    string `json:"error-desc"`
		}
		if err := p.call(ctx, "query-migrate", nil, &progress); err != nil {
			return err
		}
		switch progress.Status {
		case "completed":
			return nil
		case "failed":
			return fmt.Errorf("QEMU's %s failed: %s", command, progress.Why)
		}
		if err := clock.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}
