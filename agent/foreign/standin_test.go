package foreign_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const vendorKey = "sk-marker-0123456789"

// A standIn imitates a vendor's service. It checks each request against the vendor's
// schema, and against its rules for a conversation.
type standIn struct {
	t      *testing.T
	vendor string
	schema *jsonschema.Schema
	// model returns, for request n and its last picture, the reply's blocks or items
	// as JSON, and any other members of the reply.
	model func(n int, screen image.Image) (content, more string)

	mu       sync.Mutex
	requests []request
	screen   image.Image
	due      []string // the calls that the next request must answer
}

type request struct {
	// text is the body, with each picture's size in its place.
	text     string
	header   http.Header
	pictures []image.Image
}

func newStandIn(t *testing.T, vendor string, model func(int, image.Image) (string, string)) *standIn {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("testdata/" + vendor + ".schema.json")
	require.NoError(t, err)
	s := &standIn{t: t, vendor: vendor, schema: schema, model: model}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Setenv(strings.ToUpper(vendor)+"_BASE_URL", server.URL+"/v1")
	t.Setenv(strings.ToUpper(vendor)+"_API_KEY", vendorKey)
	return s
}

// replies is a model that gives each in turn, and then says that it has finished.
// A "|" parts a reply's content from its other members.
func replies(list ...string) func(int, image.Image) (string, string) {
	return func(n int, _ image.Image) (string, string) {
		if n >= len(list) {
			return "", ""
		}
		content, more, _ := strings.Cut(list[n], "|")
		return content, more
	}
}

var encodedPNG = regexp.MustCompile(`iVBORw0KGgo[\w+/=]+`)

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Equal(s.t, "Bearer "+vendorKey, r.Header.Get("Authorization"))
	body, _ := io.ReadAll(r.Body)
	seen := request{header: r.Header}
	seen.text = encodedPNG.ReplaceAllStringFunc(string(body), func(data string) string {
		picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
		if !assert.NoError(s.t, err) {
			return ""
		}
		seen.pictures = append(seen.pictures, picture)
		return fmt.Sprintf("%dx%d", picture.Bounds().Dx(), picture.Bounds().Dy())
	})
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(seen.text))
	if !assert.NoError(s.t, err) || !assert.NoError(s.t, s.schema.Validate(value), seen.text) {
		http.Error(w, "invalid request", http.StatusBadRequest)
		return
	}
	n := len(s.requests)
	s.requests = append(s.requests, seen)
	if len(seen.pictures) > 0 {
		s.screen = seen.pictures[len(seen.pictures)-1]
	}
	content, more := s.model(n, s.screen)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case more == "401":
		http.Error(w, "bad key "+vendorKey, http.StatusUnauthorized)
	case s.vendor == "anthropic":
		s.anthropic(w, r, n, content, more)
	default:
		s.openai(w, r, n, content, more)
	}
}

// A part is a block or an item, of either vendor.
type part struct {
	Type, ID  string
	ToolUseID string `json:"tool_use_id"`
	CallID    string `json:"call_id"`
	Toolset   string `json:"toolset_name"`
}

// ids lists the calls that the parts of the given types make or answer.
func ids(parts []part, types ...string) (list []string) {
	for _, p := range parts {
		if slices.Contains(types, p.Type) {
			list = append(list, p.Toolset+":"+p.ID+p.ToolUseID+p.CallID)
		}
	}
	return list
}

func (s *standIn) decode(text string, into any) {
	assert.NoError(s.t, json.Unmarshal([]byte(text), into), text)
}

func (s *standIn) anthropic(w io.Writer, r *http.Request, n int, content, more string) {
	assert.Equal(s.t, "/v1/messages", r.URL.Path)
	var raw, earlier struct{ Messages []json.RawMessage }
	s.decode(s.requests[n].text, &raw)
	if count := len(raw.Messages); count > 1 {
		// Signed reasoning is valid only after the very messages that it followed.
		s.decode(s.requests[n-1].text, &earlier)
		assert.True(s.t, slices.EqualFunc(earlier.Messages, raw.Messages[:count-2], func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }))
		var asked, answered struct{ Content []part }
		s.decode(string(raw.Messages[count-2]), &asked)
		s.decode(string(raw.Messages[count-1]), &answered)
		assert.Equal(s.t, s.due, ids(asked.Content, "tool_use"))
		assert.Equal(s.t, s.due, ids(answered.Content[:min(len(s.due), len(answered.Content))], "tool_result"))
	}
	if content == "" {
		content = `{"type":"text","text":"Finished."}`
	}
	var blocks []part
	s.decode("["+content+"]", &blocks)
	s.due = ids(blocks, "tool_use")
	if more == "" && len(s.due) > 0 {
		more = `"stop_reason":"tool_use"`
	} else if more == "" {
		more = `"stop_reason":"end_turn"`
	}
	fmt.Fprintf(w, `{"id":"m%d","type":"message","role":"assistant","model":"claude-sonnet-4-5-20250929","content":[%s],%s,
		"usage":{"input_tokens":100,"cache_read_input_tokens":1000,"cache_creation_input_tokens":200,"output_tokens":10}}`, n, content, more)
}

func (s *standIn) openai(w io.Writer, r *http.Request, n int, content, more string) {
	assert.Equal(s.t, "/v1/responses", r.URL.Path)
	var body struct {
		Previous string `json:"previous_response_id"`
		Input    []part
	}
	s.decode(s.requests[n].text, &body)
	if body.Previous == "" {
		s.due = nil
	} else {
		assert.Equal(s.t, fmt.Sprint("r", n-1), body.Previous)
	}
	assert.Equal(s.t, s.due, ids(body.Input, "computer_call_output", "function_call_output"))
	if content == "" {
		content = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Finished."}]}`
	}
	var items []part
	s.decode("["+content+"]", &items)
	s.due = ids(items, "computer_call", "function_call")
	if more == "" {
		more = `"status":"completed"`
	}
	fmt.Fprintf(w, `{"id":"r%d","object":"response","model":"gpt-stand-in","output":[%s],%s,
		"usage":{"input_tokens":1300,"input_tokens_details":{"cached_tokens":1000,"cache_write_tokens":200},"output_tokens":10}}`, n, content, more)
}

// uses are Anthropic's blocks for calls of the toolset, each written NAME INPUT.
func uses(calls ...string) string {
	blocks := []string{`{"type":"thinking","thinking":"I am DONE. Or FAIL?","signature":"signed"}`}
	for i, call := range calls {
		name, input, _ := strings.Cut(call, " ")
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":"t%d","toolset_name":"computer","name":%q,"input":{%s}}`, i, name, input))
	}
	return strings.Join(blocks, ",")
}

// batch is OpenAI's item for a call, of actions each written TYPE MEMBERS.
func batch(actions ...string) string {
	for i, action := range actions {
		kind, members, _ := strings.Cut(action, " ")
		actions[i] = strings.TrimSuffix(fmt.Sprintf(`{"type":%q,%s`, kind, members), ",") + "}"
	}
	return `{"type":"computer_call","call_id":"c","pending_safety_checks":[],"actions":[` + strings.Join(actions, ",") + `]}`
}
