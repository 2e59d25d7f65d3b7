package pyautogui

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strings"
	"time"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/parser"
	"github.com/go-python/gpython/py"

	"bench/agent"
)

// ErrNotPlain is matched by the error for code that takes a real Python. Plain
// code calls only pyautogui's mouse and keyboard functions and time.sleep, with
// literals, variables, arithmetic, for loops and "with hold(...)".
var ErrNotPlain = errors.New("not plain pyautogui code")

const (
	maxSource    = 1 << 20
	maxSteps     = 100_000
	defaultPause = 100 * time.Millisecond
)

// An Op is one plain operation: an action with pyautogui's timing. Its keys are
// spelled as [Key] gives them, and its Duration is that of the pointer's glide or
// of the wait.
type Op struct {
	agent.Action
	// Interval follows each click, character or key.
	Interval time.Duration
	// Pause is what pyautogui sleeps afterwards.
	Pause time.Duration
}

// A Start is what is known of the screen before the code runs.
type Start struct {
	// Size, if known, confines every place to the screen.
	Size image.Point
	// Pointer is needed only by code that moves relative to it, or reads it.
	Pointer *image.Point
}

// Parse works out what code would do, without doing any of it. The modules
// pyautogui and time count as imported. An unknown key is refused; code that is
// not plain gives [ErrNotPlain].
func Parse(code string, start Start) ([]Op, error) {
	if len(code) > maxSource {
		return nil, notPlain("the code is longer than %d bytes", maxSource)
	}
	tree, err := parser.ParseString(strings.ReplaceAll(code, "\r\n", "\n")+"\n", py.ExecMode)
	if err != nil {
		return nil, notPlain("its syntax is wrong, or newer than plain code needs")
	}
	body, ok := tree.(*ast.Module)
	if !ok {
		return nil, notPlain("the code is not a module")
	}
	in := &interpreter{Start: start, pause: defaultPause, names: map[ast.Identifier]any{
		"pyautogui": symbol("pyautogui"), "time": symbol("time"), "range": symbol("range"), "int": symbol("int"),
	}}
	if err := in.block(body.Body); err != nil {
		return nil, err
	}
	return in.ops, nil
}

// Actions is [Parse] for a Desktop that has no Python. It keeps the code's own
// sleeps, and drops pyautogui's timing.
func Actions(code string, start Start) ([]agent.Action, error) {
	ops, err := Parse(code, start)
	var actions []agent.Action
	for _, op := range ops {
		if op.Kind != agent.Wait {
			op.Duration = 0
		}
		actions = append(actions, op.Action)
	}
	return actions, err
}

func notPlain(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNotPlain, fmt.Sprintf(format, args...))
}

func unsupported(node ast.Ast) error {
	return notPlain("line %d has %s", node.GetLineno(), strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast."))
}

// A symbol is a module or one of its members, by its full name. The other values
// are nil, bool, float64, string and []any.
type symbol string

type interpreter struct {
	Start
	names map[ast.Identifier]any
	pause time.Duration
	ops   []Op
	steps int
}

func (in *interpreter) block(body []ast.Stmt) error {
	for _, stmt := range body {
		in.steps++
		if in.steps+len(in.ops) > maxSteps {
			return notPlain("the code takes more than %d steps", maxSteps)
		}
		if err := in.statement(stmt); err != nil {
			return err
		}
	}
	return nil
}

func (in *interpreter) statement(stmt ast.Stmt) error {
	switch s := stmt.(type) {
	case *ast.Pass:
		return nil
	case *ast.Import:
		return in.imports("", s.Names)
	case *ast.ImportFrom:
		return in.imports(string(s.Module)+".", s.Names)
	case *ast.ExprStmt:
		_, err := in.eval(s.Value)
		return err
	case *ast.Assign:
		value, err := in.eval(s.Value)
		for _, target := range s.Targets {
			if err == nil {
				err = in.assign(target, value)
			}
		}
		return err
	case *ast.For:
		return in.loop(s)
	case *ast.With:
		return in.hold(s)
	}
	return unsupported(stmt)
}

func (in *interpreter) imports(prefix string, aliases []*ast.Alias) error {
	for _, alias := range aliases {
		full := prefix + string(alias.Name)
		if module, _, _ := strings.Cut(full, "."); module != "pyautogui" && module != "time" || alias.Name == "*" {
			return notPlain("the code imports %s", full)
		}
		if alias.AsName != "" {
			in.names[alias.AsName] = symbol(full)
		} else {
			in.names[alias.Name] = symbol(full)
		}
	}
	return nil
}

func (in *interpreter) assign(target ast.Expr, value any) error {
	switch t := target.(type) {
	case *ast.Name:
		in.names[t.Id] = value
		return nil
	case *ast.Tuple:
		values, _ := value.([]any)
		if len(values) != len(t.Elts) {
			break
		}
		for i, element := range t.Elts {
			if err := in.assign(element, values[i]); err != nil {
				return err
			}
		}
		return nil
	case *ast.Attribute:
		name, _ := in.eval(t) // what fails to evaluate is neither setting
		if seconds, ok := value.(float64); ok && name == symbol("pyautogui.PAUSE") {
			in.pause = duration(seconds)
			return nil
		} else if name == symbol("pyautogui.FAILSAFE") {
			return nil
		}
	}
	return unsupported(target)
}

func (in *interpreter) loop(s *ast.For) error {
	over, err := in.eval(s.Iter)
	if err != nil {
		return err
	}
	values, ok := over.([]any)
	if text, isText := over.(string); isText {
		for _, r := range text {
			values = append(values, string(r))
		}
	} else if !ok {
		return unsupported(s)
	}
	for _, value := range values {
		if err := in.assign(s.Target, value); err != nil {
			return err
		}
		if err := in.block(s.Body); err != nil {
			return err
		}
	}
	return in.block(s.Orelse)
}

// held is the value of pyautogui.hold(keys).
type held struct{ keys []string }

func (in *interpreter) hold(s *ast.With) error {
	value, err := in.eval(s.Items[0].ContextExpr)
	if err != nil {
		return err
	}
	h, ok := value.(held)
	if !ok || len(s.Items) > 1 || s.Items[0].OptionalVars != nil {
		return unsupported(s)
	}
	in.ops = append(in.ops, Op{Action: agent.Action{Kind: agent.KeyDown, Keys: h.keys}})
	err = in.block(s.Body)
	in.ops = append(in.ops, Op{Action: agent.Action{Kind: agent.KeyUp, Keys: h.keys}})
	return err
}

func (in *interpreter) eval(expr ast.Expr) (any, error) {
	switch e := expr.(type) {
	case *ast.Str:
		return string(e.S), nil
	case *ast.Num:
		switch n := e.N.(type) {
		case py.Int:
			return float64(n), nil
		case py.Float:
			return float64(n), nil
		}
	case *ast.NameConstant:
		if b, ok := e.Value.(py.Bool); ok {
			return bool(b), nil
		}
		return nil, nil
	case *ast.Name:
		if value, ok := in.names[e.Id]; ok {
			return value, nil
		}
		return nil, notPlain("the code uses %s", e.Id)
	case *ast.List:
		return in.evalAll(e.Elts)
	case *ast.Tuple:
		return in.evalAll(e.Elts)
	case *ast.Attribute:
		owner, err := in.eval(e.Value)
		if module, ok := owner.(symbol); ok || err != nil {
			return module + "." + symbol(e.Attr), err
		}
	case *ast.UnaryOp:
		value, err := in.eval(e.Operand)
		if n, ok := value.(float64); ok && e.Op == ast.USub || err != nil {
			return -n, err
		}
	case *ast.BinOp:
		return in.arithmetic(e)
	case *ast.Call:
		return in.call(e)
	}
	return nil, unsupported(expr)
}

func (in *interpreter) evalAll(exprs []ast.Expr) ([]any, error) {
	values := make([]any, len(exprs))
	for i, expr := range exprs {
		var err error
		if values[i], err = in.eval(expr); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (in *interpreter) arithmetic(e *ast.BinOp) (any, error) {
	sides, err := in.evalAll([]ast.Expr{e.Left, e.Right})
	if err != nil {
		return nil, err
	}
	left, leftText := sides[0].(string)
	right, rightText := sides[1].(string)
	if leftText && rightText && e.Op == ast.Add && len(left)+len(right) <= maxSource {
		return left + right, nil
	}
	a, aNumber := sides[0].(float64)
	b, bNumber := sides[1].(float64)
	result, known := map[ast.OperatorNumber]float64{
		ast.Add: a + b, ast.Sub: a - b, ast.Mult: a * b, ast.Div: a / b, ast.FloorDiv: math.Floor(a / b),
	}[e.Op]
	if !aNumber || !bNumber || !known || math.IsNaN(result) || math.IsInf(result, 0) {
		return nil, unsupported(e)
	}
	return result, nil
}

func duration(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), 24*60*60) * float64(time.Second))
}
