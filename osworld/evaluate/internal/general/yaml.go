package general

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/py"
)

// maxYAMLValues bounds a document once its aliases are expanded.
const maxYAMLValues = 1_000_000

func readYAML(path string) (any, error) {
	text, err := bounded.ReadText(path)
	if err != nil {
		return nil, err
	}
	return parseYAML(text)
}

var yamlComment = regexp.MustCompile(`(?m)(^| )#.*`)

// parseYAML is PyYAML's safe_load, but for an empty document being an error.
func parseYAML(text string) (any, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root yaml.Node
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("want a YAML document, got: %w", err)
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.New("want one YAML document, got more")
	}
	b := yamlBuilder{anchors: map[string]*yaml.Node{}}
	v, err := b.build(root.Content[0], 0)
	switch {
	case err != nil:
		return nil, err
	case v == nil:
		return nil, errors.New("want a YAML document, got an empty one")
	case strings.Count(yamlComment.ReplaceAllString(text, ""), "\t") > b.quotedTabs:
		return nil, errors.New("want YAML, got a tab outside quotes, which PyYAML refuses")
	}
	return v, nil
}

type yamlBuilder struct {
	values, quotedTabs int
	anchors            map[string]*yaml.Node
}

var safeTag = regexp.MustCompile(`^!!(null|bool|int|float|binary|timestamp|omap|pairs|set|str|seq|map|merge)$`)

func (b *yamlBuilder) build(n *yaml.Node, depth int) (any, error) {
	if b.values++; b.values > maxYAMLValues || depth > bounded.MaxDepth {
		return nil, fmt.Errorf("YAML %w of %d values or %d levels", bounded.ErrLimit, maxYAMLValues, bounded.MaxDepth)
	}
	if n.Anchor != "" {
		if first := b.anchors[n.Anchor]; first != nil && first != n {
			return nil, fmt.Errorf("line %d: want each anchor once, got %s again", n.Line, py.Brief(n.Anchor))
		}
		b.anchors[n.Anchor] = n
	}
	tagged := n.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && !safeTag.MatchString(n.Tag):
		return nil, fmt.Errorf("line %d: want plain YAML, got the tag %s", n.Line, py.Brief(n.Tag))
	case n.Kind == yaml.AliasNode:
		return b.build(n.Alias, depth+1)
	case n.Kind == yaml.ScalarNode && (n.Style == 0 || tagged && n.Tag != "!!str"):
		return yamlScalar(n.Value), checkDate(n)
	case n.Kind == yaml.ScalarNode:
		b.quotedTabs += strings.Count(n.Value, "\t")
		return n.Value, nil
	}
	items := make([]any, len(n.Content))
	for i, child := range n.Content {
		var err error
		if items[i], err = b.build(child, depth+1); err != nil {
			return nil, err
		}
		if isKey := n.Kind == yaml.MappingNode && i%2 == 0; !isKey && child.Style == 0 && (child.Value == "=" || child.Value == "<<") {
			return nil, fmt.Errorf("line %d: want a value, got %s, which PyYAML takes only for a key", child.Line, child.Value)
		}
	}
	if n.Kind == yaml.SequenceNode {
		return items, nil
	}
	return yamlMapping(n, items)
}

// yamlMapping pairs up items. The last of a repeated key wins, and any key wins
// over a merged one.
func yamlMapping(n *yaml.Node, items []any) (any, error) {
	merged, own := map[string]any{}, map[string]any{}
	for i := 0; i+1 < len(items); i += 2 {
		if n.Content[i].Tag == "!!merge" {
			sources, ok := items[i+1].([]any)
			if !ok {
				sources = items[i+1 : i+2]
			}
			for _, source := range slices.Backward(sources) {
				fields, ok := source.(map[string]any)
				if !ok {
					return nil, fmt.Errorf("line %d: want a mapping to merge, got %s", n.Content[i].Line, py.Brief(source))
				}
				maps.Copy(merged, fields)
			}
			continue
		}
		switch key := items[i].(type) {
		case string:
			own[key] = items[i+1]
		case []any, map[string]any:
			return nil, fmt.Errorf("line %d: want a plain key, got %s", n.Content[i].Line, py.Brief(key))
		default:
			own["\x00"+py.Repr(key)] = items[i+1] // equal to no key that is text
		}
	}
	maps.Copy(merged, own)
	return merged, nil
}

// A yamlDate equals no value of a rule, as a Python date does not.
type yamlDate string

// The plain scalars of YAML 1.1, which PyYAML follows and the parser here does not.
var (
	yamlNull  = regexp.MustCompile(`^(~|null|Null|NULL|)$`)
	yamlTrue  = regexp.MustCompile(`^(yes|Yes|YES|true|True|TRUE|on|On|ON)$`)
	yamlFalse = regexp.MustCompile(`^(no|No|NO|false|False|FALSE|off|Off|OFF)$`)
	yamlInt   = regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][\d_]*|0x[[:xdigit:]_]+)$`)
	yamlFloat = regexp.MustCompile(`^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$`)
	yamlEdge  = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	yamlClock = regexp.MustCompile(`^[-+]?[1-9]\d*(:[0-5]?\d)+$`)
	yamlDay   = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)$|^(\d{4}-\d\d?-\d\d?)(?:[Tt]| +)(\d\d?:\d\d:\d\d)(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?$`)
)

// checkDate refuses a date that does not exist, over which PyYAML
// gives up on the whole document.
func checkDate(n *yaml.Node) error {
	m := yamlDay.FindStringSubmatch(n.Value)
	if m == nil {
		return nil
	}
	if day, err := time.Parse("2006-1-2 15:04:05", m[1]+m[2]+" "+cmp.Or(m[3], "00:00:00")); err != nil || day.Year() == 0 {
		return fmt.Errorf("line %d: want a real date, got %s", n.Line, py.Brief(n.Value))
	}
	return nil
}

func yamlScalar(s string) any {
	digits := strings.ReplaceAll(s, "_", "")
	switch {
	case yamlNull.MatchString(s):
		return nil
	case yamlTrue.MatchString(s), yamlFalse.MatchString(s):
		return yamlTrue.MatchString(s)
	case yamlInt.MatchString(s):
		n, _ := strconv.ParseInt(digits, 0, 64)
		return n
	case yamlFloat.MatchString(s):
		f, _ := py.Float(digits)
		return f
	case yamlEdge.MatchString(s):
		f, _ := py.Float(strings.Replace(s, ".", "", 1))
		return f
	case yamlClock.MatchString(s):
		var n int64
		for part := range strings.SplitSeq(strings.TrimLeft(s, "+-"), ":") {
			digit, _ := py.Int(part)
			n = n*60 + digit
		}
		if s[0] == '-' {
			return -n
		}
		return n
	case yamlDay.MatchString(s):
		return yamlDate(s)
	}
	return s
}
