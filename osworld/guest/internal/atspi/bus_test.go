package atspi

import (
	"bufio"
	"io"
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnApplicationThatHangsUpHasEnded(t *testing.T) {
	// The kernel gives a different error for each.
	for name, hangUp := range map[string]func(net.Conn){
		"before a call":        nil,
		"with a call unread":   func(c net.Conn) { _, _ = io.CopyN(io.Discard, c, 1) },
		"with every call read": func(c net.Conn) { _, _ = c.Read(make([]byte, 1<<20)) },
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
			require.NoError(t, err)
			defer listener.Close()
			ours, err := net.Dial("unix", listener.Addr().String())
			require.NoError(t, err)
			theirs, err := listener.Accept()
			require.NoError(t, err)
			if hangUp == nil {
				theirs.Close()
			} else {
				go func() {
					hangUp(theirs)
					theirs.Close()
				}()
			}
			app := &App{pipe: &pipe{conn: ours, in: bufio.NewReader(ours), waiting: map[uint32]func(*reply){}}}
			_, err = app.Read(t.Context(), Whole)
			require.ErrorIs(t, err, ErrEnded)
		})
	}
}
