package serve

import (
	"encoding/json"
	"errors"
	"fmt"

	"bench/harness/session"
	"bench/tasks/textfile"
)

// OpenEnv's error codes. The socket closes after the last two.
const (
	codeNotJSON = "INVALID_JSON"
	codeUnknown = "UNKNOWN_TYPE"
	codeInvalid = "VALIDATION_ERROR"
	codeFailed  = "EXECUTION_ERROR"
	codeFull    = "CAPACITY_REACHED"
	codeSession = "SESSION_ERROR"
)

// A message is the envelope of every request and answer.
type message[T any] struct {
	Type string `json:"type"`
	Data T      `json:"data"`
}

type errorMessage = message[object]

func failure(code, text string) errorMessage {
	data := object{"code": code, "message": text}
	if code == codeInvalid {
		data["errors"] = []object{{"msg": text}}
	}
	return errorMessage{"error", data}
}

// answer serves one request. It returns nil for close.
func answer(s *session.Session, request []byte) any {
	if !json.Valid(request) {
		return failure(codeNotJSON, "the message is not JSON")
	}
	var m message[json.RawMessage]
	if err := textfile.DecodeStrict(request, &m); err != nil {
		return failure(codeInvalid, `a message is {"type": ..., "data": ...}: `+err.Error())
	}
	if len(m.Data) == 0 {
		m.Data = []byte("{}")
	}
	switch m.Type {
	case "reset": // OpenEnv lets its data hold any key
		return call("observation", s.Reset, m.Data, textfile.Decode)
	case "step":
		return call("observation", s.Step, m.Data, textfile.DecodeStrict)
	case "guest":
		return call("guest", s.Guest, m.Data, textfile.DecodeStrict)
	case "state":
		return message[session.State]{"state", s.State()}
	case "mcp":
		return message[object]{"mcp", noTools(m.Data)}
	case "close":
		return nil
	}
	return failure(codeUnknown, fmt.Sprintf("there is no message of the type %.100q; send reset, step, state or close", m.Type))
}

// call gives a method its request, and returns an answer of that type, or an error message.
func call[Request, Reply any](kind string, method func(Request) (Reply, error), data []byte, decode func([]byte, any) error) any {
	var request Request
	if err := decode(data, &request); err != nil {
		return failure(codeInvalid, "data: "+err.Error())
	}
	reply, err := method(request)
	if _, isInvalid := errors.AsType[*session.InvalidError](err); isInvalid {
		return failure(codeInvalid, err.Error())
	} else if err != nil {
		return failure(codeFailed, err.Error())
	}
	return message[Reply]{kind, reply}
}
