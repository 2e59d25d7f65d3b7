package login

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/shlex"
	"github.com/kevinburke/ssh_config"
)

// maxHops detects a cycle of ProxyJump settings.
const maxHops = 8

// A hop is one machine to log in to: a jump host, or the destination.
type hop struct {
	user, host, port string
	// alias is the address under which known_hosts has its key.
	alias      string
	knownHosts []string

	// key is --ssh-key, and identities are the files that the configuration names.
	key        string
	identities []string
	// onlyNamed leaves out the agent's other keys.
	onlyNamed bool
	agent     string // a socket, or ""

	timeout    time.Duration // for connecting and logging in
	aliveEvery time.Duration
	aliveCount int
}

func (h hop) address() string { return net.JoinHostPort(h.host, h.port) }

var plainName = regexp.MustCompile(`^[\w:][\w.:%-]*$`)

// parseTarget reads ssh://[user@]host[:port]. Its error does not repeat the text,
// which may hold a password.
func parseTarget(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "ssh" || !plainName.MatchString(u.Hostname()) || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errors.New("want ssh://[user@]host[:port], as in ssh://me@kvm.example.org")
	}
	if _, has := u.User.Password(); has {
		return nil, errors.New("bench takes no password; log in with a key, from ssh-agent or --ssh-key")
	}
	return u, nil
}

// settings is the user's ~/.ssh/config.
type settings struct {
	Options
	home, path string
	config     *ssh_config.Config
}

// matchLine finds the Match blocks, and supportedMatch those that the parser handles.
var (
	matchLine      = regexp.MustCompile(`(?im)^[ \t]*match[ \t=].*$`)
	supportedMatch = regexp.MustCompile(`(?i)^\s*match[\s=]+(all|host\s+[^\s,]+)\s*(#.*)?$`)
)

func readSettings(o Options) (*settings, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	s := &settings{Options: o, home: home, path: filepath.Join(home, ".ssh", "config")}
	data, err := os.ReadFile(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	data = matchLine.ReplaceAllFunc(bytes.TrimPrefix(data, []byte("\ufeff")), func(line []byte) []byte {
		if supportedMatch.Match(line) {
			return line
		}
		fmt.Fprintf(o.Progress, "warning: %s: ignoring the block %q\n", s.path, bytes.TrimSpace(line))
		return []byte("Host !*")
	})
	if s.config, err = ssh_config.DecodeBytes(data); err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return s, nil
}

// get returns the first value of a setting for a host, or "".
func (s *settings) get(name, key string) string {
	value, _ := s.config.Get(name, key) // it fails only on a tree that its parser did not make
	return strings.TrimSpace(value)
}

// route returns the hops that lead to target, which is the last of them.
func (s *settings) route(target *url.URL, depth int) ([]hop, error) {
	name := target.Hostname()
	last, err := s.hop(target)
	if err != nil {
		return nil, err
	}
	jumps := s.get(name, "ProxyJump")
	if jumps == "" && cmp.Or(s.get(name, "ProxyCommand"), "none") != "none" {
		return nil, fmt.Errorf("%s gives %s a ProxyCommand, which bench does not run; use ProxyJump", s.path, name)
	} else if jumps == "" || jumps == "none" {
		return []hop{last}, nil
	} else if depth == maxHops {
		return nil, fmt.Errorf("%s: the ProxyJump of %s forms a cycle; give the jump host ProxyJump none", s.path, name)
	}
	var hops []hop
	for jump := range strings.SplitSeq(jumps, ",") {
		via, err := parseTarget("ssh://" + strings.TrimPrefix(strings.TrimSpace(jump), "ssh://"))
		if err != nil {
			return nil, fmt.Errorf("%s: the ProxyJump of %s: %w", s.path, name, err)
		}
		// As in ssh, only the first of a list has jump hosts of its own.
		if hops == nil {
			hops, err = s.route(via, depth+1)
		} else {
			var next hop
			next, err = s.hop(via)
			hops = append(hops, next)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(hops, last), nil
}

func (s *settings) hop(target *url.URL) (hop, error) {
	name := target.Hostname()
	local := os.Getenv("USER")
	if me, err := user.Current(); err == nil {
		local = me.Username
	}
	var errs []error
	number := func(key string, otherwise int) int {
		n, err := strconv.ParseUint(cmp.Or(s.get(name, key), "0"), 10, 16)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: the %s of %s is not a number up to 65535", s.path, key, name))
		}
		return cmp.Or(int(n), otherwise)
	}
	h := hop{
		user: cmp.Or(target.User.Username(), s.get(name, "User"), local),
		host: strings.NewReplacer("%%", "%", "%h", name).Replace(cmp.Or(s.get(name, "HostName"), "%h")),
		port: cmp.Or(target.Port(), strconv.Itoa(number("Port", 22))),
		key:  s.Key, onlyNamed: strings.EqualFold(s.get(name, "IdentitiesOnly"), "yes"),
		timeout:    time.Duration(number("ConnectTimeout", 30)) * time.Second,
		aliveEvery: time.Duration(number("ServerAliveInterval", 15)) * time.Second,
		aliveCount: number("ServerAliveCountMax", 3),
	}
	h.alias = h.address()
	if alias := s.get(name, "HostKeyAlias"); alias != "" {
		h.alias = net.JoinHostPort(alias, "22")
	}

	tokens := strings.NewReplacer("%%", "%", "%d", s.home, "%h", h.host, "%n", name, "%p", h.port, "%r", h.user, "%u", local)
	expand := func(path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = "%d/" + rest
		}
		return tokens.Replace(os.ExpandEnv(path))
	}
	identities, _ := s.config.GetAll(name, "IdentityFile")
	for _, path := range identities {
		h.identities = append(h.identities, expand(strings.TrimSpace(path)))
	}
	if identities == nil {
		h.identities = []string{expand("~/.ssh/id_ed25519"), expand("~/.ssh/id_ecdsa"), expand("~/.ssh/id_rsa")}
	}
	switch socket := s.get(name, "IdentityAgent"); socket {
	case "", "SSH_AUTH_SOCK":
		h.agent = os.Getenv("SSH_AUTH_SOCK")
	case "none":
	default:
		h.agent = expand(socket)
	}
	if s.KnownHosts != "" {
		h.knownHosts = []string{s.KnownHosts}
		return h, errors.Join(errs...)
	}
	files, err := shlex.Split(cmp.Or(s.get(name, "UserKnownHostsFile"), "~/.ssh/known_hosts ~/.ssh/known_hosts2"))
	if err != nil || len(files) == 0 {
		errs = append(errs, fmt.Errorf("%s: the UserKnownHostsFile of %s is not a list of files", s.path, name))
	}
	for _, path := range files {
		h.knownHosts = append(h.knownHosts, expand(path))
	}
	return h, errors.Join(errs...)
}
