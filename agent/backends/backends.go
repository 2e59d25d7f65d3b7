// Package backends builds classifiers, writers and OCR from the text of a flag.
// Whatever is wrong with the text or the keys is an error here, before any machine
// starts; nothing is sent to a service.
package backends

import (
	"fmt"
	"os"
	"strings"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/classify/baseline"
	"bench/agent/classify/logprob"
	"bench/agent/classify/random"
	"bench/agent/classify/systemone"
	"bench/agent/internal/chat/anthropic"
	"bench/agent/internal/chat/openai"
	"bench/agent/internal/chatwriter"
	"bench/agent/perceive/tesseract"
	"bench/agent/writer"
)

// Options are the settings that do not come from the flag's text.
type Options struct {
	// Getenv looks up keys and addresses. The default is [os.Getenv].
	Getenv func(name string) string
}

// get treats a blank value as unset.
func (o Options) get(name string) string {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	return strings.TrimSpace(o.Getenv(name))
}

// Classifier returns the maker of each episode's classifier. The spec is
// "baseline", "random", "systemone[:MODEL][@URL]" or "openai:MODEL[@URL]".
func Classifier(spec string, o Options) (func(seed int64) classify.Classifier, error) {
	var shared classify.Classifier
	switch s := parse(spec); {
	case spec == "random":
		return random.New, nil
	case spec == "baseline":
		shared = baseline.New()
	case s.vendor == "systemone" || s.vendor == "openai":
		e, err := s.endpoint(o)
		if err != nil {
			return nil, fmt.Errorf("--classifier %s: %w", s, err)
		}
		if s.vendor == "openai" {
			shared = logprob.New(openai.New(e))
		} else {
			shared = systemone.New(e)
		}
	default:
		return nil, fmt.Errorf("--classifier %s: there is no such classifier: use solution, baseline, random, systemone[:MODEL][@URL], openai:MODEL[@URL] or replay:RUN", s)
	}
	return func(int64) classify.Classifier { return shared }, nil
}

// Writer returns the writer that all episodes share, or nil for "" and "none". The
// other specs are "anthropic:MODEL[@URL]" and "openai:MODEL[@URL]".
func Writer(spec string, o Options) (writer.Writer, error) {
	s := parse(spec)
	switch {
	case spec == "" || spec == "none":
		return nil, nil
	case s.vendor != "anthropic" && s.vendor != "openai":
		return nil, fmt.Errorf("--writer %s: there is no such writer: use anthropic:MODEL[@URL], openai:MODEL[@URL] or none", s)
	}
	e, err := s.endpoint(o)
	if err != nil {
		return nil, fmt.Errorf("--writer %s: %w", s, err)
	}
	if s.vendor == "openai" {
		return chatwriter.New(openai.New(e)), nil
	}
	return chatwriter.New(anthropic.New(e)), nil
}

// OCR returns the loop's OCR settings for the mode "auto" (or ""), "always" or
// "off". Under "auto" a missing program is reported only by an episode that needs it.
func OCR(mode string) (ocr agent.OCR, always bool, err error) {
	switch mode {
	case "", "auto":
		return tesseract.Engine{}, false, nil
	case "always":
		if err := tesseract.Check(); err != nil {
			return nil, false, fmt.Errorf("--ocr always: %w", err)
		}
		return tesseract.Engine{}, true, nil
	case "off":
		return nil, false, nil
	}
	return nil, false, fmt.Errorf("--ocr %q: use auto, always or off", mode)
}
