package login

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
)

// hostKeys are the keys that the known_hosts files have for one hop.
type hostKeys struct {
	hop
	db *knownhosts.HostKeyDB
}

// hostKeys ignores a missing file and a malformed line, as ssh does.
func (h hop) hostKeys() (hostKeys, error) {
	// The parser skips malformed lines, but rejects a file that has no others.
	usable := slices.DeleteFunc(slices.Clone(h.knownHosts), func(path string) bool {
		_, err := knownhosts.NewDB(path)
		return errors.Is(err, fs.ErrNotExist) || err != nil && strings.Contains(err.Error(), "no valid entries")
	})
	db, err := knownhosts.NewDB(usable...)
	if err != nil {
		return hostKeys{}, fmt.Errorf("reading %s: %w; fix that, or name another file with --known-hosts", strings.Join(usable, " and "), err)
	}
	return hostKeys{h, db}, nil
}

// check accepts a known key, and says what to do about any other.
func (k hostKeys) check(key ssh.PublicKey) error {
	err := k.db.HostKeyCallback()(k.alias, &net.TCPAddr{}, key)
	mismatch, ok := errors.AsType[*xknownhosts.KeyError](err)
	shown := key.Type() + " " + ssh.FingerprintSHA256(key)
	switch {
	case err == nil:
		return nil
	case !ok:
		return fmt.Errorf("its host key (%s) is rejected: %w", shown, err)
	case len(mismatch.Want) == 0:
		return fmt.Errorf("its host key is unknown (%s). Compare that with what ssh-keygen -l says of the key on the host itself; "+
			"if they agree, log in once with ssh, or add this line to %s:\n%s", shown, k.knownHosts[0], knownhosts.Line([]string{k.alias}, key))
	default:
		old := mismatch.Want[0]
		return fmt.Errorf("its host key has changed: it shows %s, and %s:%d has another. Someone may be intercepting the connection. "+
			"If you know that the host has a new key, remove the old one with: ssh-keygen -f '%[2]s' -R '%[4]s'",
			shown, old.Filename, old.Line, knownhosts.Normalize(k.alias))
	}
}

// algorithms lists the types of host key to ask for, the known ones first. A host has
// several keys, and one of another type than the known one would look like a change.
func (k hostKeys) algorithms() []string {
	known := k.db.HostKeyAlgorithms(k.alias)
	// An authority may sign a key of any type, not only of its own.
	hasAuthority := slices.ContainsFunc(k.db.HostKeys(k.alias), func(key knownhosts.PublicKey) bool { return key.Cert })
	var first, rest []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		certificate := strings.Contains(algorithm, "-cert-")
		if slices.Contains(known, algorithm) || certificate && hasAuthority {
			first = append(first, algorithm)
		} else if !certificate {
			rest = append(rest, algorithm)
		}
	}
	slices.Reverse(rest) // Ed25519 first, as ssh would show it
	return append(first, rest...)
}
