package devtools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// A Session sends commands to one tab or frame, or to the browser itself.
type Session struct {
	ID      target.SessionID
	conn    *Conn
	timeout time.Duration
}

// WithTimeout returns a copy of s whose calls have the given timeout instead of
// [DefaultTimeout].
func (s Session) WithTimeout(timeout time.Duration) Session {
	s.timeout = timeout
	return s
}

// Call runs a command and returns its result.
func Call[P, R any](ctx context.Context, s Session, command cdp.Command[P, R], params P) (R, error) {
	var result R
	raw, err := s.conn.call(ctx, s, command.Method, params)
	if err == nil {
		err = decode(raw, &result)
	}
	if err != nil {
		return result, fmt.Errorf("DevTools %s: %w", command.Method, err)
	}
	return result, nil
}

// Run runs a command and discards its result.
func Run[P, R any](ctx context.Context, s Session, command cdp.Command[P, R], params P) error {
	_, err := Call(ctx, s, command, params)
	return err
}

// As returns the payload of e if e is an event of the given kind.
func As[E any](e Event, kind cdp.Event[E]) (payload E, ok bool) {
	if e.Method != kind.Method {
		return payload, false
	}
	err := decode(e.Params, &payload)
	return payload, err == nil
}

// decode reads a message from any version of Chrome: it skips unknown fields, and
// those whose type differs from cdproto's. Unlike cdproto's own decoder, it also
// accepts the unpaired surrogates that a page's text may hold.
func decode(raw json.RawMessage, into any) error {
	if len(raw) == 0 {
		return nil
	}
	err := json.Unmarshal(raw, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return nil // Unmarshal has decoded all the other fields
	}
	return err
}

// A LoadError is a page that the browser could not load.
type LoadError struct{ URL, Reason string }

func (e *LoadError) Error() string { return fmt.Sprintf("%q did not load: %s", e.URL, e.Reason) }

// Navigate shows url, and returns once its response has begun to arrive. An
// address that turns out to be a download is no error.
func (s Session) Navigate(ctx context.Context, url string) error {
	r, err := Call(ctx, s, page.Navigate, page.NavigateParams{URL: url})
	if err != nil {
		return err
	}
	if r.ErrorText != "" && !r.IsDownload {
		return &LoadError{URL: url, Reason: r.ErrorText}
	}
	return nil
}

// An Exception is what a script threw.
type Exception struct{ Text string }

func (e *Exception) Error() string { return "the script threw " + e.Text }

// Evaluate calls function, the source of a JavaScript function, in the page. It
// awaits the value and decodes it into result, unless that is nil or the value
// undefined. The arguments travel as JSON, and are never part of the source.
func (s Session) Evaluate(ctx context.Context, result any, function string, args ...any) error {
	global, err := Call(ctx, s, runtime.Evaluate, runtime.EvaluateParams{Expression: "globalThis"})
	if err != nil {
		return err
	}
	return s.EvaluateOn(ctx, global.Result, result, function, args...)
}

// EvaluateOn is like [Session.Evaluate], with the given object as this.
func (s Session) EvaluateOn(ctx context.Context, this *runtime.RemoteObject, result any, function string, args ...any) error {
	if this == nil {
		return errors.New("DevTools returned no object to run the script on")
	}
	params := runtime.CallFunctionOnParams{ObjectID: this.ObjectID, FunctionDeclaration: function, ReturnByValue: new(true), AwaitPromise: new(true)}
	for _, arg := range args {
		value, err := json.Marshal(arg)
		if err != nil {
			return err
		}
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: value})
	}
	r, err := Call(ctx, s, runtime.CallFunctionOn, params)
	if err != nil {
		return err
	}
	if details := r.ExceptionDetails; details != nil {
		thrown := cmp.Or(details.Exception, &runtime.RemoteObject{})
		return &Exception{Text: cmp.Or(thrown.Description, string(thrown.Value), details.Text)}
	}
	if result == nil || r.Result == nil || r.Result.Value == nil {
		return nil
	}
	return json.Unmarshal(r.Result.Value, result)
}
