package chrome

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/internal/param"
)

func TestParsingAddresses(t *testing.T) {
	query := queryParams{Keys: []string{"a", "b[]", "c"}, Replace: param.Pairs[string]{{Key: "c", Value: "time"}}}
	shop := shopParams{Keys: []string{"shirts", sizeFilter, discountFilter}}
	for _, c := range []struct {
		parse         func(string) any
		address, want string
	}{
		{query.parse, "https://x/?a=&a=1;2%&a=3&b%5B%5D=%C3%A9+%2B#c=4", `{"a": "1;2%", "b[]": "é +", "time": ""}`},
		{queryParams{Keys: []string{"a", "b"}, Split: true}.parse, "x?a=1,2", `{"a": ["1", "2"], "b": [""]}`},
		{partParams{Index: -2, Return: "json", Key: "time"}.parse, "https://x/may-weather/3", `{"time": "may-weather"}`},
		{partParams{Index: 3, DropQuery: true}.parse, "https://x/a?id=1", `"a"`},
		{partParams{Index: 9}.parse, "https://x/a", `null`},
		{shop.parse, "https://x/mens-clothing/Men_regular_size_t,Price_discount_range,Product_department/L,50_PERCENT_%20off%20%26%20more,Shirts",
			`{"mens_clothing": true, "shirts": true, "short_sleeve": null, "Men_regular_size_t": "L", "Price_discount_range": "50_PERCENT_ off & more"}`},
		{shop.parse, "https://x/Sleeve_length,Price_discount_range/Short Sleeve,50_PERCENT_ off & more|30_PERCENT_ off & more",
			`{"mens_clothing": null, "shirts": null, "short_sleeve": true, "Men_regular_size_t": null, "Price_discount_range": "not_50_PERCENT_ off & more"}`},
	} {
		assert.Equal(t, metrictest.JSON(c.want), c.parse(c.address), c.address)
	}
}

func TestAQueryGivesBackItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.String().Draw(t, "value")
		assert.Equal(t, map[string]any{"q": value}, queryParams{Keys: []string{"q"}}.parse("https://x/?q="+url.QueryEscape(value)))
	})
}

func FuzzAddresses(f *testing.F) {
	f.Add("https://x/a,b/1,%ff?q=%zz&q")
	f.Fuzz(func(t *testing.T, address string) {
		assert.Contains(t, queryParams{Keys: []string{"q"}}.parse(address), "q")
		assert.Contains(t, shopParams{Keys: []string{sizeFilter}}.parse(address), sizeFilter)
	})
}
