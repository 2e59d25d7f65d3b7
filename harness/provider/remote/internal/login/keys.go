package login

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// A keyring holds the user's keys for one hop, in the order to offer them. Those
// that are named come first, since a server allows only a few tries.
type keyring struct {
	signers []ssh.Signer
	// sources says where each signer came from, and skipped why other keys were unusable.
	sources, skipped []string

	agent     net.Conn
	fromAgent []ssh.Signer
}

// keyring must be closed once the login is over.
func (h hop) keyring() (*keyring, error) {
	k := &keyring{}
	if h.agent != "" {
		if err := k.askAgent(h.agent, h.timeout); err != nil {
			k.skipped = append(k.skipped, "ssh-agent does not answer: "+err.Error())
		}
	}
	if h.key != "" {
		if err := k.addFile(h.key); err != nil {
			k.close()
			return nil, fmt.Errorf("--ssh-key: %w", err)
		}
	}
	for _, path := range h.identities {
		if err := k.addFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			k.skipped = append(k.skipped, err.Error())
		}
	}
	if !h.onlyNamed {
		for _, signer := range k.fromAgent {
			k.add(signer, "ssh-agent")
		}
	}
	return k, nil
}

func (k *keyring) askAgent(socket string, limit time.Duration) (err error) {
	if k.agent, err = net.DialTimeout("unix", socket, limit); err != nil {
		return err
	}
	if err := k.agent.SetDeadline(time.Now().Add(limit)); err != nil {
		return err
	}
	k.fromAgent, err = agent.NewClient(k.agent).Signers()
	return err
}

// addFile adds the key in a file. For a locked key, or a public one, the agent has
// to do the signing.
func (k *keyring) addFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	signer, err := ssh.ParsePrivateKey(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err == nil {
		k.add(signer, path)
		return nil
	}
	public, _, _, _, _ := ssh.ParseAuthorizedKey(data)
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if isLocked {
		public = locked.PublicKey
	}
	switch i := indexOf(k.fromAgent, public); {
	case i >= 0:
		k.add(k.fromAgent[i], path)
		return nil
	case isLocked:
		return fmt.Errorf("%s has a passphrase, which bench does not ask for; give the key to ssh-agent with: ssh-add %[1]s", path)
	case public != nil:
		return fmt.Errorf("%s is a public key; name the private one", path)
	default:
		return fmt.Errorf("%s is not a private key that bench can read: %w", path, err)
	}
}

func (k *keyring) add(signer ssh.Signer, source string) {
	if indexOf(k.signers, signer.PublicKey()) < 0 {
		k.signers, k.sources = append(k.signers, signer), append(k.sources, source)
	}
}

func indexOf(signers []ssh.Signer, key ssh.PublicKey) int {
	return slices.IndexFunc(signers, func(s ssh.Signer) bool {
		return key != nil && bytes.Equal(s.PublicKey().Marshal(), key.Marshal())
	})
}

// refusal explains a login that failed with these keys.
func (k *keyring) refusal(user string) error {
	text := fmt.Sprintf("there is no key to log in as %s with; name one with --ssh-key, or give one to ssh-agent", user)
	if len(k.signers) > 0 {
		text = fmt.Sprintf("the host refused to let %s in with the keys from %s; check the user, and name a key in that user's authorized_keys with --ssh-key",
			user, strings.Join(slices.Compact(slices.Clone(k.sources)), ", "))
	}
	return errors.New(strings.Join(append([]string{text}, k.skipped...), "\n  "))
}

func (k *keyring) close() {
	if k.agent != nil {
		k.agent.Close()
	}
}
