package formula

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/xlsx"
)

var examples = []struct {
	text        string
	value, want any
}{
	{`-A1^2+50%*2-1-1`, 3.0, 8.0},
	{`(A1+1)*$A1`, "2", 6.0},
	{`A1/0`, 1.0, xlsx.Error("#DIV/0!")},
	{`A1&"b"&1.5="AB1.5"`, "a", true},
	{`A1>99`, "text", true},
	{`OR(WEEKDAY(A1)=1,WEEKDAY(A1)=7)`, 45297.0, true},
	{`WEEKDAY(A1)&WEEKDAY(A1,2)&WEEKDAY(A1,3)&WEEKDAY(A1,16)`, 45297.5, "7651"},
	{`WEEKDAY(A1,2)>5`, "Day", errValue},
	{`AND(A1>1,NOT(ISTEXT(A1)),TRUE())`, 2.0, true},
	{`IF(A1,"y")`, 0.0, false},
	{`NOT(ISERROR(SEARCH("ELL",A1)))`, "Hello", true},
	{`NOT(ISERROR(SEARCH("x",A1)))`, "Hello", false},
	{`LEFT(A1,LEN("12"))="12"`, "123", true},
	{`TEXT(A1,"ddd")`, 45297.0, "Sat"},
	{`ISEVEN(MOD(A1,5))`, 7.0, true},
	{`MAX(A1:A3)`, &Grid{[]any{nil, 0.1 + 2e-17, "x"}, 1}, 0.1 + 2e-17},
	{`SUM(A1:B2)`, 2.0, 8.0},
	{`LARGE(A1:A3,1)`, &Grid{[]any{1.0, 2.0, "x"}, 1}, 2.0},
	{`LARGE(A1:A3,1)`, &Grid{[]any{1.0, 2.0, nil}, 1}, errValue},
	{`LARGE(A1:A3,2)`, &Grid{[]any{1.0, 2.0, nil}, 1}, 2.0},
	{`ISNUMBER(A1)`, "12", true},
	{`ISNUMBER(A1)`, "12a", false},
	{`ISNUMBER(A1>1)`, 2.0, false},
	{`SEARCH("s?t",A1)`, "Sat", errValue},
	{`SEARCH(".0",A1)`, 12.0, 3.0},
	{`FIND(".0",A1)`, 12.0, errValue},
	{`FIND("a",A1,3)`, "éa-a", 4.0},
	{`FIND("a",A1,9)`, "a", errValue},
	{`LEN(TRIM(A1))`, " 😀  b\n", 4.0},
	{`WEEKDAY(A1,2)`, "2024-01-06", 6.0},
	{`WEEKDAY(A1,2)`, "1/6/2024", 6.0},
	{`WEEKDAY(A1,2)`, "14/01/2024", 7.0},
}

func TestEval(t *testing.T) {
	for _, example := range examples {
		f, err := Parse(example.text)
		require.NoError(t, err, example.text)
		got, err := NewCalculator(t.Context()).Eval(f, example.value)
		require.NoError(t, err, example.text)
		assert.Equal(t, example.want, got, example.text)
	}
}

func TestBadFormulas(t *testing.T) {
	for _, text := range []string{"", "1+", "(1", "MAX(1,", "1 2", "=1", ")", "1))", ",", "};", "1%%(", "-"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}

func FuzzFormula(f *testing.F) {
	for _, example := range examples {
		f.Add(example.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse(text); err == nil {
			got, _ := NewCalculator(t.Context()).Eval(parsed, 1.0)
			assert.False(t, isGrid(got))
		}
	})
}
