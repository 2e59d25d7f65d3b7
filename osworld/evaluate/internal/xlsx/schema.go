package xlsx

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bench/osworld/evaluate/internal/py"
)

// schemaText has a line for each class that openpyxl reads a chart or a drawing into:
// its name, and then these entries. openpyxl ignores a child that has none.
//
//	@key, @key=KIND   an attribute; any other is refused, unless there is the entry @*
//	key=Class         a child that is read into Class; with []Class, its children are
//	key=val:KIND      a child whose attribute val is a KIND; with text:KIND, its text
//	key=never         a child that is always refused
//	*!                one of the keys is required
//
// KIND is int, float, number (a float or #N/A) or empty. A "!" after a key or a KIND
// makes it required.
//
//go:embed openpyxl.txt
var schemaText string

// A class holds the entries of one line of schemaText.
type class struct {
	types    map[string]string
	required []string
}

var schema = sync.OnceValue(func() map[string]class {
	classes := map[string]class{}
	for line := range strings.Lines(schemaText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		words := strings.Fields(line)
		c := class{types: map[string]string{}}
		for _, entry := range words[1:] {
			key, kind, _ := strings.Cut(entry, "=")
			key, required := strings.CutSuffix(key, "!")
			c.types[key] = kind
			if required {
				c.required = append(c.required, key)
			}
		}
		classes[words[0]] = c
	}
	return classes
})

// checkClass returns an error where openpyxl raises TypeError on reading e into the
// named class. It catches that exception, and drops the chart or the drawing.
func checkClass(e *element, name string) error {
	c := schema()[name]
	var present []string
	for _, attr := range e.Attrs {
		// openpyxl drops the attributes of other namespaces, except for relationships.
		key := "@" + strings.TrimPrefix(attr.Name, "r:")
		kind, known := c.types[key]
		_, takesAny := c.types["@*"]
		switch {
		case known && !hasKind(attr.Value, kind):
			return fmt.Errorf("%s has %s=%s, where a number belongs", e.Name, attr.Name, py.Brief(attr.Value))
		case known:
			present = append(present, key, "*")
		case !takesAny && !strings.Contains(attr.Name, ":"):
			return fmt.Errorf("%s has the unknown attribute %s", e.Name, py.Brief(attr.Name))
		}
	}
	for _, child := range e.Children {
		key := child.Name[strings.Index(child.Name, ":")+1:]
		kind, known := c.types[key]
		if !known {
			continue
		}
		if err := checkChild(child, kind); err != nil {
			return err
		}
		present = append(present, key, "*")
	}
	for _, key := range c.required {
		if !slices.Contains(present, key) {
			return fmt.Errorf("%s lacks %s", e.Name, strings.Replace(key, "*", "content", 1))
		}
	}
	return nil
}

func checkChild(e *element, kind string) error {
	if kind == "never" {
		return fmt.Errorf("openpyxl cannot read %s", e.Name)
	}
	if name, isList := strings.CutPrefix(kind, "[]"); isList {
		for _, item := range e.Children {
			if err := checkClass(item, name); err != nil {
				return err
			}
		}
		return nil
	}
	source, scalar, isScalar := strings.Cut(kind, ":")
	if !isScalar {
		return checkClass(e, kind)
	}
	text, present := e.Lookup("val")
	if source == "text" {
		text, present = e.Text(), e.Text() != ""
	}
	scalar, required := strings.CutSuffix(scalar, "!")
	switch {
	case !present && required:
		return fmt.Errorf("%s has no value", e.Name)
	case present && !hasKind(text, scalar):
		return fmt.Errorf("%s holds %s, where a number belongs", e.Name, py.Brief(text))
	}
	return nil
}

func hasKind(text, kind string) bool {
	var err error
	switch {
	case kind == "int":
		_, err = py.Int(text)
	case kind == "float", kind == "number" && text != "#N/A":
		_, err = py.Float(text)
	}
	return err == nil
}
