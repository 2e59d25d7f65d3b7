package compare

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"bench/results/tally"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Seconds float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test case for the verdict and one for each task. A task
// fails only if the verdict rests on it, so the file is red exactly when the gate is.
func (g *Gate) WriteJUnit(w io.Writer) error {
	verdict := junitCase{Class: "gate", Name: "verdict", Output: strings.Join(g.Page().Lines, "\n")}
	suite := junitSuite{Name: "bench gate"}
	note := &junitNote{Message: string(g.Verdict), Text: g.Reason}
	if g.Failed {
		verdict.Failure = note
	} else if g.Verdict == Inconclusive {
		verdict.Skipped = note
	}
	suite.add(verdict)
	for _, t := range g.of.Tasks {
		suite.add(g.junitCase(t))
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func (g *Gate) junitCase(t Task) junitCase {
	c := junitCase{
		Class: (&tally.Task{Name: t.Name}).Domain(), Name: t.Name,
		Output: fmt.Sprintf("base: %s; new: %s", summarize(t.Base), summarize(t.New)),
	}
	var reason string
	if t.New != nil {
		reason = t.New.Reason
		if seconds := tally.Sum([]*tally.Task{t.New}, 0).Seconds; seconds != nil {
			c.Seconds = *seconds
		}
	}
	switch missing := g.of.missing(t); {
	case slices.Contains(g.RegressedTasks, t.Name):
		c.Failure = &junitNote{c.Output, reason}
	case missing != "":
		c.Error = &junitNote{missing, reason}
	case !t.paired():
		c.Skipped = &junitNote{c.Output, reason}
	}
	return c
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}
