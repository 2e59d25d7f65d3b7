// Package backends builds classifiers, writers and OCR from the value of a flag.
// It reports a bad value or a missing key before any machine starts, and sends
// nothing to a service.
//
// It is not a public package.
package backends

import (
	"fmt"
	"os"
	"strings"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/classify/baseline"
	"bench/agent/classify/random"
	"bench/agent/classify/systemone"
	"bench/agent/internal/chat"
	"bench/agent/internal/chatwriter"
	"bench/agent/internal/fit"
	"bench/agent/internal/service"
	"bench/agent/internal/table"
	"bench/agent/perceive/tesseract"
	"bench/agent/probe"
	"bench/agent/writer"
)

// Options are the settings that do not come from the flag's value.
type Options struct {
	// Getenv looks up keys and addresses. The default is [os.Getenv].
	Getenv func(name string) string
	// OnModel, if set, is given the remote model of what is built.
	OnModel func(*probe.Model)
}

// get treats a blank value as unset.
func (o Options) get(name string) string {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	return strings.TrimSpace(o.Getenv(name))
}

// A builder makes a T from the value of a flag. The model is nil unless it calls one.
type builder[T any] func(value string, o Options) (T, *probe.Model, error)

// A factory makes one episode's classifier.
type factory = func(seed int64) classify.Classifier

// classifiers lists the values of --classifier. A row with no Build needs a task or
// a recorded run, so the harness builds it.
var classifiers = table.Table[builder[factory]]{
	{Usage: "solution"},
	{Usage: "baseline", Build: local(shared(baseline.New()))},
	{Usage: "random", Build: local(random.New)},
	{Usage: "systemone[:MODEL][@URL]", Build: hostedClassifier(typeSafe, systemone.New)},
	{Usage: "openai:MODEL[@URL]", Build: openAIClassifier},
	{Usage: "replay:RUN"},
}

// writers lists the values of --writer.
var writers = table.Table[builder[writer.Writer]]{
	{Usage: "none", Build: local[writer.Writer](nil)},
	{Usage: "anthropic:MODEL[@URL]", Build: anthropicWriter},
	{Usage: "openai:MODEL[@URL]", Build: openAIWriter},
}

// local is the builder of something that has no settings.
func local[T any](built T) builder[T] {
	return func(string, Options) (T, *probe.Model, error) { return built, nil, nil }
}

// hostedClassifier is the builder of a classifier that calls a model through a vendor's API.
func hostedClassifier(v Vendor, open func(*service.Endpoint) classify.Classifier) builder[factory] {
	fitted := func(e *service.Endpoint) classify.Classifier { return fit.New(open(e)) }
	return func(value string, o Options) (factory, *probe.Model, error) {
		e, err := v.Endpoint(value, o)
		if err != nil {
			return nil, nil, err
		}
		return shared(fitted(e)), probe.Classifier(e, fitted), nil
	}
}

// hostedWriter is the builder of a writer on a vendor's chat model.
func hostedWriter(v Vendor, open func(*service.Endpoint) chat.Model) builder[writer.Writer] {
	onChat := func(e *service.Endpoint) writer.Writer { return chatwriter.New(open(e)) }
	return func(value string, o Options) (writer.Writer, *probe.Model, error) {
		e, err := v.Endpoint(value, o)
		if err != nil {
			return nil, nil, err
		}
		return onChat(e), probe.Writer(e, onChat), nil
	}
}

// shared gives every episode the same classifier.
func shared(c classify.Classifier) factory {
	return func(int64) classify.Classifier { return c }
}

// ClassifierUsage returns the form of each value of --classifier, such as
// "systemone[:MODEL][@URL]". It includes "solution" and "replay:RUN".
func ClassifierUsage() []string { return classifiers.Usage() }

// WriterUsage returns the form of each value of --writer. It includes "none".
func WriterUsage() []string { return writers.Usage() }

// Classifier returns the function that makes each episode's classifier. It returns an
// error for "solution" and "replay:RUN", which the caller has to build.
func Classifier(spec string, o Options) (func(seed int64) classify.Classifier, error) {
	return build(classifiers, "classifier", spec, o)
}

// Writer returns the writer that all episodes share, or nil for "" and "none".
func Writer(spec string, o Options) (writer.Writer, error) {
	if spec == "" {
		return nil, nil
	}
	return build(writers, "writer", spec, o)
}

func build[T any](rows table.Table[builder[T]], flag, value string, o Options) (built T, err error) {
	row, found := rows.Find(value)
	switch {
	case !found:
		err = fmt.Errorf("there is no such %s: use %s", flag, rows)
	case row.Build == nil:
		err = fmt.Errorf("this %s works only in an episode of a task: choose another", flag)
	default:
		var model *probe.Model
		if built, model, err = row.Build(value, o); model != nil && o.OnModel != nil {
			o.OnModel(model)
		}
	}
	if err != nil {
		return built, fmt.Errorf("--%s %s: %w", flag, parse(value), err)
	}
	return built, nil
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
