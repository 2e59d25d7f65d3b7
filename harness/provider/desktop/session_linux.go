package desktop

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sync/errgroup"

	"bench/harness/provider/internal/link"
	"bench/osworld/guest"
	"bench/osworld/guest/supervisor"
	"bench/osworld/machine"
)

// environment is all that the desktop's programs inherit.
var environment = map[string]string{
	"HOME":                     Home,
	"USER":                     "user",
	"LOGNAME":                  "user",
	"SHELL":                    "/bin/bash",
	"PATH":                     binDir + ":/usr/bin:/bin:/usr/sbin:/sbin",
	"LANG":                     "C.UTF-8",
	"DISPLAY":                  ":0",
	"XDG_RUNTIME_DIR":          RuntimeDir,
	"PYTHONPATH":               RuntimeDir + "/" + guest.ModuleDir,
	"XDG_SESSION_TYPE":         "x11",
	"DBUS_SESSION_BUS_ADDRESS": "unix:path=" + RuntimeDir + "/bus",
	// Each toolkit has its own switch for accessibility.
	"ACCESSIBILITY_ENABLED":            "1",
	"GNOME_ACCESSIBILITY":              "1",
	"GTK2_MODULES":                     "gail:atk-bridge",
	"QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
	"SAL_USE_VCLPLUGIN":                "gtk3",
	// GTK 4 would draw through a software OpenGL, which is far slower.
	"GSK_RENDERER": "cairo",
	// This sets Thunderbird's window class, which is thunderbird-default or -esr on Debian.
	"MOZ_APP_REMOTINGNAME": "thunderbird",
}

// useProxy sends the desktop's programs to the proxy, except for loopback addresses.
func useProxy() {
	environment["http_proxy"], environment["https_proxy"] = ProxyURL, ProxyURL
	environment["no_proxy"] = "localhost,.localhost,127.0.0.1,::1"
}

// services are those that the session bus may start.
var services = []string{"org.a11y.Bus", "ca.desrt.dconf", "org.gnome.Terminal", "org.gnome.gedit"}

// runSession returns when the link ends or a part of the desktop dies. What it
// started ends with the machine's process namespace, when the guest exits.
func runSession(watch bool) error {
	if self, _ := os.Executable(); self != Executable {
		return errors.New("a session writes to the home folder, so it runs only inside a sandbox or a container")
	}
	client, err := supervisor.Connect()
	if err != nil {
		return err
	}
	server, err := link.Machine(takeStdio())
	if err != nil {
		return err
	}
	s := session{supervisor: client, failed: make(chan error, 1)}
	go func() { s.fail(s.serve(server, watch)) }()
	select {
	case <-server.Done():
		return nil
	case err := <-s.failed:
		return err
	}
}

// stdio is the guest's end of the link.
type stdio struct{ in, out *os.File }

// takeStdio keeps the standard output for the link, so that nothing printed can
// corrupt it.
func takeStdio() stdio {
	s := stdio{os.Stdin, os.Stdout}
	os.Stdout = os.Stderr
	return s
}

func (s stdio) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s stdio) Write(p []byte) (int, error) { return s.out.Write(p) }
func (s stdio) Close() error                { return nil }

type session struct {
	supervisor *supervisor.Client
	failed     chan error
}

// fail ends the session, unless something has done so already.
func (s session) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

func (s session) serve(l net.Listener, watch bool) error {
	if err := prepare(); err != nil {
		return err
	}
	// Without -noreset, the server restarts when its first client leaves. GLX would
	// load a software renderer, which doubles the time to start. The smart scheduler
	// runs on signals, and each would stop the server for the supervisor.
	screen := s.start(listening("unix", "/tmp/.X11-unix/X0"),
		"Xvfb", ":0", "-screen", "0", "1920x1080x24", "-dpi", "96", "-nolisten", "tcp", "-noreset", "-s", "0", "-extension", "GLX", "-dumbSched")
	bus := s.start(listening("unix", RuntimeDir+"/bus"),
		"dbus-daemon", "--nofork", "--config-file=/usr/local/share/bench/bus.conf")
	screen()
	bus()

	const managed = RuntimeDir + "/managed"
	var parts errgroup.Group
	parts.Go(startAccessibility)
	s.start(exists(managed), "openbox", "--sm-disable", "--startup", "touch "+managed)()
	icons := []string{"desktop-shell"}
	if watch { // a person may look at any time
		go func() { _ = exec.Command("desktop-shell").Run() }() // the desktop works without it
		icons = nil
		port := strconv.Itoa(machine.VNCPort)
		s.start(listening("tcp", "127.0.0.1:"+port),
			"x11vnc", "-rfbport", port, "-localhost", "-nopw", "-forever", "-shared", "-quiet")()
	}
	if err := parts.Wait(); err != nil {
		return fmt.Errorf("starting AT-SPI: %w", err)
	}
	return guest.ServeSupervised(context.Background(), l, s.supervisor, icons)
}

func prepare() error {
	os.Clearenv()
	// Names sort as on OSWorld's machine. To name a locale that is absent would undo LANG too.
	if exists("/usr/lib/locale/en_US.utf8")() {
		environment["LC_COLLATE"] = "en_US.UTF-8"
	}
	for name, value := range environment {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	for _, dir := range []string{RuntimeDir + "/services", "/tmp/.X11-unix"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	for _, name := range services {
		file := name + ".service"
		if err := os.Symlink(filepath.Join("/usr/share/dbus-1/services", file), filepath.Join(RuntimeDir, "services", file)); err != nil {
			return err
		}
	}
	if err := restoreHome(); err != nil {
		return err
	}
	if err := install("/"); err != nil {
		return err
	}
	if err := prepareOffice("/"); err != nil {
		return err
	}
	return os.Chdir(Home)
}

// restoreHome copies the home folder of a user's own image into the empty one.
func restoreHome() error {
	saved := filepath.Join(SavedHomeDir, filepath.Base(Home))
	if !exists(saved)() {
		return nil
	}
	if out, err := exec.Command("cp", "-a", saved+"/.", Home).CombinedOutput(); err != nil {
		return fmt.Errorf("copying the image's home folder: %w: %s", err, out)
	}
	return nil
}

// start runs a program that the desktop requires, and returns a function
// that waits until it is ready. The host enforces the deadline.
func (s session) start(ready func() bool, command ...string) (wait func()) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	go func() {
		err := cmd.Run()
		if err == nil {
			err = errors.New("exit status 0")
		}
		s.fail(fmt.Errorf("%s: %w", strings.Join(command, " "), err))
	}()
	return func() {
		for !ready() {
			time.Sleep(4 * time.Millisecond)
		}
	}
}

func listening(network, address string) func() bool {
	return func() bool {
		c, err := net.Dial(network, address)
		if err == nil {
			c.Close()
		}
		return err == nil
	}
}

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
}

// startAccessibility starts AT-SPI's bus and its registry through the session bus,
// so that the first application finds both.
func startAccessibility() error {
	bus, err := dbus.ConnectSessionBus()
	if err != nil {
		return err
	}
	defer bus.Close()
	var address string
	if err := bus.Object("org.a11y.Bus", "/org/a11y/bus").Call("org.a11y.Bus.GetAddress", 0).Store(&address); err != nil {
		return err
	}
	a11y, err := dbus.Connect(address)
	if err != nil {
		return err
	}
	defer a11y.Close()
	return a11y.BusObject().Call("org.freedesktop.DBus.StartServiceByName", 0, "org.a11y.atspi.Registry", uint32(0)).Err
}
