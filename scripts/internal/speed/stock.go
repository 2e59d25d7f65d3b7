package main

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"bench/agent/clock"
	"bench/osworld"
	"bench/osworld/machine"
)

// stockPort is where OSWorld's server listens in a sandbox, whose own has the usual port.
const stockPort = 5001

// startStock runs OSWorld's server, from a folder of the host, in a sandbox. It returns the way to it.
func startStock(ctx context.Context, sandbox machine.Ports, folder string) (machine.Ports, error) {
	if _, err := os.Stat(filepath.Join(folder, "main.py")); err != nil {
		return nil, fmt.Errorf("--server: %w; name the folder desktop_env/server of a checkout of OSWorld", err)
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	if err := archive.AddFS(os.DirFS(folder)); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	m, err := osworld.Connect(ctx, sandbox, osworld.Options{})
	if err != nil {
		return nil, err
	}
	defer m.Close()
	if err := m.Upload(ctx, "/tmp/stock.tar", &packed); err != nil {
		return nil, err
	}
	const start = `mkdir /tmp/stock && cd /tmp/stock && tar -xf ../stock.tar && touch ~/.Xauthority &&
		PYTHONPATH=$PWD exec python3 -m flask --app main run --port "$0" >log 2>&1`
	if err := m.Launch(ctx, machine.Command{Args: []string{"sh", "-c", start, strconv.Itoa(stockPort)}}); err != nil {
		return nil, err
	}
	stock := stockPorts{sandbox}
	up, err := clock.Poll(ctx, 20*time.Second, 100*time.Millisecond, func() (bool, error) {
		conn, err := stock.Dial(ctx, machine.ServerPort)
		return err == nil && conn.Close() == nil, nil
	})
	if err == nil && !up {
		log, _ := m.Exec(ctx, machine.Command{Args: []string{"tail", "-n", "1", "/tmp/stock/log"}})
		err = fmt.Errorf("the server in %s did not start: %q; put the modules that the system's Python lacks in that folder", folder, log.Stdout)
	}
	return stock, err
}

// stockPorts are a sandbox's, with OSWorld's server in the place of its own.
type stockPorts struct{ machine.Ports }

func (p stockPorts) Dial(ctx context.Context, port int) (net.Conn, error) {
	if port == machine.ServerPort {
		port = stockPort
	}
	return p.Ports.Dial(ctx, port)
}
