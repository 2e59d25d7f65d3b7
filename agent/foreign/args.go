package foreign

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"bench/results/secret"
)

// member matches a name and its text in a JSON object or a Python dict.
var member = regexp.MustCompile(`(["']([\w.-]+)["']\s*:\s*)("[^"]*"|'[^']*')`)

// readArgs reads the values of --agent-arg, and notes each in the flags.
func (a *Agent) readArgs(list []string) (map[string]string, error) {
	args := map[string]string{}
	for _, arg := range list {
		name, value, ok := strings.Cut(arg, "=")
		if !ok || name == "" { // it is not quoted, as it may be a key
			return nil, errors.New("--agent-arg: want name=value, such as temperature=0.5")
		}
		args[name], a.Flags["agent-arg."+name] = value, a.show(name, value)
	}
	return args, nil
}

// show returns a named value in a form that is safe to commit. A password is not
// taken for a key: OSWorld's is "password", which must stay readable elsewhere.
func (a *Agent) show(name, value string) string {
	switch {
	case secret.IsKey(name, value):
		for a.Keys[name] != "" && a.Keys[name] != value { // another key has that name
			name += "'"
		}
		a.Keys[name] = value
		return secret.Hidden
	case secret.IsKeyName(name), secret.IsPasswordName(name):
		return secret.Hidden
	case filepath.IsAbs(value):
		return filepath.Base(value)
	}
	return member.ReplaceAllStringFunc(value, func(text string) string {
		parts := member.FindStringSubmatch(text)
		quote, inner := parts[3][:1], parts[3][1:len(parts[3])-1]
		return parts[1] + quote + a.show(parts[2], inner) + quote
	})
}

// showCommand is show for each word, which may be name=value or follow an option.
func (a *Agent) showCommand(argv []string) string {
	words := make([]string, len(argv))
	option := ""
	for i, word := range argv {
		if name, value, ok := strings.Cut(word, "="); ok && !secret.IsKeyName(option) {
			words[i] = a.show("", name) + "=" + a.show(name, value)
		} else {
			words[i] = a.show(option, word)
		}
		option = ""
		if strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			option = word
		}
	}
	return strings.Join(words, " ")
}
