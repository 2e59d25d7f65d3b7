package officexml

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/py"
)

// maxRead limits the bytes read from one package, however often its parts name each other.
const maxRead = 2 * bounded.MaxFile

// A Package is an office file: an archive of parts.
type Package struct {
	zip    *bounded.Zip
	parser parser
	read   int
	roots  map[string]*Element
	rels   map[string]*Rels
}

// Open opens the package at path.
func Open(path string) (*Package, error) {
	zip, err := bounded.OpenZip(path)
	if err != nil {
		return nil, err
	}
	return &Package{zip: zip, roots: map[string]*Element{}, rels: map[string]*Rels{}}, nil
}

// Has reports whether there is a part of this name.
func (p *Package) Has(part string) bool { return p.zip.Has(part) }

// Read returns a part's bytes.
func (p *Package) Read(part string) ([]byte, error) {
	data, err := p.zip.Read(part)
	p.read += len(data)
	if p.read > maxRead {
		return nil, fmt.Errorf("%w of %d bytes read from one file", bounded.ErrLimit, maxRead)
	}
	return data, err
}

// Root returns a part's root element, and parses it only once.
func (p *Package) Root(part string) (root *Element, err error) {
	root = p.roots[part]
	if root == nil {
		root, err = p.Stream(part, nil)
		p.roots[part] = root
	}
	return root, err
}

// Stream returns a part's root element, less what take has taken.
func (p *Package) Stream(part string, take Taker) (*Element, error) {
	data, err := p.Read(part)
	if err != nil {
		return nil, err
	}
	root, err := p.parser.parse(data, take)
	if err != nil {
		return nil, fmt.Errorf("part %s: %w", py.Brief(part), err)
	}
	return root, nil
}

// A Rel is a relationship from one part to another, or to something outside.
type Rel struct {
	// Kind is the last word of the relationship's type, such as "image".
	Kind string
	// Target is a part's name, unless External is set.
	Target   string
	External bool
}

// Rels are a part's relationships.
type Rels struct {
	// List is in the file's order.
	List []Rel
	byID map[string]Rel
}

// Target returns the target of the relationship id, or "".
func (r *Rels) Target(id string) string { return r.byID[id].Target }

// OfKind returns the targets of the relationships of one kind.
func (r *Rels) OfKind(kind string) (targets []string) {
	for _, rel := range r.List {
		if rel.Kind == kind {
			targets = append(targets, rel.Target)
		}
	}
	return targets
}

// Rels returns the relationships of a part, or of the package for "".
func (p *Package) Rels(part string) (*Rels, error) {
	if rels := p.rels[part]; rels != nil {
		return rels, nil
	}
	dir, file := path.Split(part)
	rels := &Rels{byID: map[string]Rel{}}
	if name := dir + "_rels/" + file + ".rels"; p.Has(name) {
		root, err := p.Root(name)
		if err != nil {
			return nil, err
		}
		for _, e := range root.All("Relationship") {
			rel := Rel{path.Base(e.Attr("Type")), e.Attr("Target"), e.Attr("TargetMode") == "External"}
			if absolute, ok := strings.CutPrefix(rel.Target, "/"); ok && !rel.External {
				rel.Target = absolute
			} else if !rel.External {
				rel.Target = path.Join(dir, rel.Target)
			}
			rels.List, rels.byID[e.Attr("Id")] = append(rels.List, rel), rel
		}
	}
	p.rels[part] = rels
	return rels, nil
}

// Related returns the first part that part names as being of this kind, and its
// root element, which is nil if there is none.
func (p *Package) Related(part, kind string) (string, *Element, error) {
	rels, err := p.Rels(part)
	if err != nil {
		return "", nil, err
	}
	targets := rels.OfKind(kind)
	if len(targets) == 0 {
		return "", nil, nil
	}
	root, err := p.Root(targets[0])
	return targets[0], root, err
}

// Follow returns the part that part names by a relationship's id, and its root element.
func (p *Package) Follow(part, id string) (string, *Element, error) {
	rels, err := p.Rels(part)
	if err != nil {
		return "", nil, err
	}
	root, err := p.Root(rels.Target(id))
	return rels.Target(id), root, err
}

// Main returns the package's main part and its root element. Its content type
// must be one of those given.
func (p *Package) Main(contentTypes ...string) (string, *Element, error) {
	types, err := p.Root("[Content_Types].xml")
	if err != nil {
		return "", nil, err
	}
	part, root, err := p.Related("", "officeDocument")
	if err != nil {
		return "", nil, err
	}
	contentType := ""
	for _, e := range types.Children {
		if strings.EqualFold(e.Attr("PartName"), "/"+part) ||
			contentType == "" && strings.EqualFold("."+e.Attr("Extension"), path.Ext(part)) {
			contentType = e.Attr("ContentType")
		}
	}
	if root == nil || !slices.Contains(contentTypes, contentType) {
		return "", nil, fmt.Errorf("want a file of type %s, got %s", contentTypes[0], py.Brief(contentType))
	}
	return part, root, nil
}

var emuPer = map[string]float64{"mm": 36000, "cm": 360000, "in": 914400, "pt": 12700, "pc": 152400, "pi": 152400}

// Length returns a length in English Metric Units. A number with no unit of its
// own, such as "pt" or "cm", is rounded and counts units of the given size.
func Length(text string, unit float64) (float64, error) {
	cut := max(len(text)-2, 0)
	if per, ok := emuPer[text[cut:]]; ok {
		n, err := py.Float(text[:cut])
		return math.RoundToEven(n * per), err
	}
	n, err := py.Float(text)
	return math.RoundToEven(n) * unit, err
}
