package computer

import (
	"fmt"
	"image"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Settings are what --agent-arg can change.
type Settings struct {
	// Size bounds the screenshots that are sent.
	Size image.Point
	// History is the most pictures in a conversation.
	History   int
	MaxTokens int
	// Tool is the version of the vendor's tool, and Effort the model's reasoning
	// effort, which is empty for the vendor's default.
	Tool, Effort string
	// Acknowledge accepts the vendor's safety checks unasked.
	Acknowledge bool
}

// ParseSettings reads the arguments. The tool must be one of tools, and is
// defaultTool by default. The default size is one that no vendor shrinks again, which would
// misplace the model's clicks.
func ParseSettings(args map[string]string, defaultTool string, tools []string) (Settings, error) {
	s := Settings{Size: image.Pt(1280, 800), History: 20, MaxTokens: 8192, Tool: defaultTool}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		value, want, ok := args[name], "a whole number above 0", true
		switch name {
		case "size":
			width, height, _ := strings.Cut(value, "x")
			want, ok = "WIDTHxHEIGHT, such as 1440x900", count(width, &s.Size.X) && count(height, &s.Size.Y)
		case "history":
			ok = count(value, &s.History)
		case "max_tokens":
			ok = count(value, &s.MaxTokens)
		case "effort":
			s.Effort = value
		case "tool":
			s.Tool, want, ok = value, strings.Join(tools, " or "), slices.Contains(tools, value)
		case "safety":
			s.Acknowledge, want, ok = value == "acknowledge", "stop or acknowledge", value == "stop" || value == "acknowledge"
		default:
			return s, fmt.Errorf("--agent-arg %s is unknown; a vendor's model takes effort, history, max_tokens, safety, size and tool", name)
		}
		if !ok {
			return s, fmt.Errorf("--agent-arg %s=%s: want %s", name, value, want)
		}
	}
	return s, nil
}

func count(text string, into *int) bool {
	n, err := strconv.ParseInt(text, 10, 32)
	*into = int(n)
	return err == nil && n > 0
}
