// Package cost prices model calls, and keeps a run within its budget.
package cost

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"bench/agent"
	"bench/results"
)

// Prices hold prices by model. A name that ends in "*" is a prefix.
type Prices map[string]results.Price

// listPrices are the vendors' published ones. Any other model's cost is unknown
// until --price gives it.
var listPrices = Prices{
	"solution": {}, "baseline": {}, "random": {}, "replay": {},
	"jev-*":              {Input: 0.042},
	"typesafe/jev-*":     {Input: 0.042},
	"claude-haiku-4-5*":  {Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25},
	"claude-sonnet-4-5*": {Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75},
	"claude-opus-4-5*":   {Input: 5, Output: 25, CacheRead: 0.5, CacheWrite: 6.25},
}

// NewPrices returns the list prices, and prices of the form MODEL=INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]].
func NewPrices(flags []string) (Prices, error) {
	list := maps.Clone(listPrices)
	for _, flag := range flags {
		model, figures, _ := strings.Cut(flag, "=")
		var dollars []float64
		for figure := range strings.SplitSeq(figures, ",") {
			d, err := strconv.ParseFloat(strings.TrimSpace(figure), 64)
			if err != nil || !(d >= 0) || math.IsInf(d, 0) {
				dollars = nil
				break
			}
			dollars = append(dollars, d)
		}
		if model == "" || len(dollars) < 2 || len(dollars) > 4 {
			return nil, fmt.Errorf("--price %q: want MODEL=INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars for a million tokens", flag)
		}
		dollars = append(dollars, dollars[0], dollars[0])
		list[model] = results.Price{Input: dollars[0], Output: dollars[1], CacheRead: dollars[2], CacheWrite: dollars[3]}
	}
	return list, nil
}

// find returns the model's own price, or else that of its longest prefix.
func (l Prices) find(model string) (results.Price, bool) {
	price, known := l[model]
	for end := len(model); !known && end >= 0; end-- {
		price, known = l[model[:end]+"*"]
	}
	return price, known
}

// Text spells a model's price as --price takes it, and is empty where it is unknown.
func (l Prices) Text(model string) string {
	price, known := l.find(model)
	if !known {
		return ""
	}
	return fmt.Sprintf("%g,%g,%g,%g", price.Input, price.Output, price.CacheRead, price.CacheWrite)
}

// Of returns the cost of a call, or nil where the price is unknown.
func (l Prices) Of(model string, u agent.Usage) *float64 {
	if u.CostUSD != nil {
		return u.CostUSD
	}
	price, known := l.find(model)
	if !known {
		return nil
	}
	return new((float64(u.Input)*price.Input + float64(u.Output)*price.Output +
		float64(u.CacheRead)*price.CacheRead + float64(u.CacheWrite)*price.CacheWrite) / 1e6)
}

// Add sums two costs. The sum is unknown if either is.
func Add(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(math.Round((*a+*b)*1e12) / 1e12)
}
