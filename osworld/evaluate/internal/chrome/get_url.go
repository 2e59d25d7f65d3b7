package chrome

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/internal/param"
)

// ofAddress makes a getter of a plain function of the front tab's URL.
func (p addressParams) ofAddress(parse func(address string) any) getter.Getter {
	return p.withAddress(func(_ context.Context, _ *getter.State, address string) (any, error) { return parse(address), nil })
}

func activeURL(p addressParams) (getter.Getter, error) {
	return p.ofAddress(func(address string) any { return address }), nil
}

type queryParams struct {
	addressParams
	Keys []string `json:"parse_keys" param:"required"`
	// Replace renames keys.
	Replace param.Pairs[string] `json:"replace"`
	// Split makes each value a list, at its commas.
	Split param.Flag `json:"split_list"`
}

func parseQuery(p queryParams) (getter.Getter, error) {
	for _, rename := range p.Replace {
		if !slices.Contains(p.Keys, rename.Key) {
			return getter.Getter{}, fmt.Errorf(`"replace" has %q, which is not among "parse_keys"`, rename.Key)
		}
	}
	return p.ofAddress(p.parse), nil
}

// parse gives each key's first value that is not empty, or else "".
func (p queryParams) parse(address string) any {
	// Not url.ParseQuery, which drops a pair for a semicolon or a stray percent sign.
	first := map[string]string{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(py.ParseURL(address).Query, "+", " "), "&") {
		if key, value, _ := strings.Cut(pair, "="); first[unquote(key)] == "" {
			first[unquote(key)] = unquote(value)
		}
	}
	values := map[string]any{}
	for _, key := range p.Keys {
		values[key] = first[key]
		if p.Split {
			values[key] = py.List(strings.Split(first[key], ","))
		}
	}
	for _, rename := range p.Replace {
		value := values[rename.Key]
		delete(values, rename.Key)
		values[rename.Value] = value
	}
	return values
}

type partParams struct {
	addressParams
	// Index counts the parts between slashes; a negative one from the end.
	Index     param.Int  `json:"partIndex" param:"required"`
	DropQuery param.Flag `json:"needDeleteId"`
	Return    string     `json:"returnType" param:"required"`
	Key       string     `json:"key"`
}

func urlPart(p partParams) (getter.Getter, error) {
	if p.Return != "string" && (p.Return != "json" || p.Key == "") {
		return getter.Getter{}, errors.New(`"returnType" must be "string", or "json" with a "key"`)
	}
	return p.ofAddress(p.parse), nil
}

func (p partParams) parse(address string) any {
	item, err := py.Item(py.List(strings.Split(address, "/")), int64(p.Index))
	if err != nil {
		return nil
	}
	part := py.Str(item)
	if p.DropQuery {
		part, _, _ = strings.Cut(part, "?")
	}
	if p.Return == "json" {
		return map[string]any{p.Key: part}
	}
	return part
}

type shopParams struct {
	addressParams
	Keys []string `json:"parse_keys" param:"required"`
}

// parseShopPath reads the filters in the address of a list at macys.com, which has
// their names in one part of its path and their values in the next.
func parseShopPath(p shopParams) (getter.Getter, error) { return p.ofAddress(p.parse), nil }

const (
	sizeFilter     = "Men_regular_size_t"
	discountFilter = "Price_discount_range"
)

func (p shopParams) parse(address string) any {
	path := unquote(py.ParseURL(address).Path)
	filters := shopFilters(path)
	// flag is true or, where one would expect false, nil.
	flag := func(inPath, filter string, values ...string) any {
		if strings.Contains(path, inPath) || slices.Contains(values, filters[filter]) {
			return true
		}
		return nil
	}
	found := map[string]any{
		"mens_clothing": flag("mens-clothing", ""),
		"shirts":        flag("shirts", "Product_department", "Shirts", "Shirt"),
		"short_sleeve":  flag("short-sleeve", "Sleeve_length", "Short Sleeve"),
	}
	for _, key := range p.Keys {
		switch value, ok := filters[key]; {
		case key == discountFilter:
			found[key] = discount(value)
		case value != "":
			found[key] = value
		case ok || key == sizeFilter:
			found[key] = nil
		}
	}
	return found
}

func shopFilters(path string) map[string]string {
	filters := map[string]string{}
	parts := strings.Split(strings.Trim(path, "/"), "/")
	for i := 0; i+1 < len(parts) && len(filters) == 0; i++ {
		names, values := strings.Split(parts[i], ","), strings.Split(parts[i+1], ",")
		if n := min(len(names), len(values)); n > 1 {
			for j := range n {
				filters[py.Strip(names[j])] = py.Strip(values[j])
			}
		}
	}
	return filters
}

// discount tells whether half price was chosen, and nothing less.
func discount(choices string) string {
	const off = "_PERCENT_ off & more"
	has := func(percent string) bool {
		return slices.ContainsFunc(strings.Split(choices, "|"), func(c string) bool { return py.Strip(c) == percent+off })
	}
	if has("50") && !has("30") && !has("20") {
		return "50" + off
	}
	return "not_50" + off
}
