package serve

import (
	_ "embed" // the schemas
	"encoding/json"
	"io"
	"net/http"

	"bench/harness"
)

//go:embed schema.json
var schemas []byte

type object = map[string]any

func (s *server) routes() http.Handler {
	mux, paths := http.NewServeMux(), object{}
	describe := func(path, summary string, body any) {
		paths[path] = object{"get": object{"summary": summary, "responses": object{"200": object{"description": summary}}}}
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, body) })
	}
	describe("/health", "Whether the server is up", object{"status": "healthy"})
	describe("/metadata", "What the environment is", object{
		"name": "bench", "version": harness.Version(),
		"description": "Computer-use tasks in OSWorld's format, each on a fresh machine. Episodes are played on the WebSocket /ws.",
	})
	describe("/schema", "The schemas of an action, an observation and the state", json.RawMessage(schemas))
	describe("/openapi.json", "This description", object{
		"openapi": "3.1.0", "info": object{"title": "bench", "version": "1.0.0"}, "paths": paths,
	})
	mux.HandleFunc("GET /ws", s.socket)
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20)) // the answer needs only its id
		writeJSON(w, noTools(request))
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "there is no such route; episodes are played on the WebSocket /ws, and /schema describes them", http.StatusNotFound)
	})
	return mux
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // the client may have gone
}

// noTools answers a JSON-RPC request as OpenEnv does for an environment that is not made of MCP tools.
func noTools(request []byte) object {
	var head struct{ ID json.RawMessage }
	_ = json.Unmarshal(request, &head) // a request with no id is answered with null
	return object{"jsonrpc": "2.0", "id": head.ID, "error": object{"code": -32601, "message": "this environment has no MCP tools; use reset and step"}}
}
