package atspi

import (
	"maps"
	"sync"
)

// maxChanged objects are forgotten one by one. After more, all are.
const maxChanged = 4096

// A memory holds an application's replies from one reading of its tree to the next,
// for the objects that have sent no event since.
type memory struct {
	// kept has those of the last reading, and used those of the one under way.
	kept, used map[question]reply
	// sheets are those of the last reading.
	sheets []*grid

	mu      sync.Mutex
	changed map[string]bool
}

// A question is a call to an object: a method, or a property.
type question struct{ path, call string }

// invalidate notes that the object at path has changed. It may be called at any time.
func (m *memory) invalidate(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed == nil {
		m.changed = map[string]bool{}
	}
	if len(m.changed) <= maxChanged {
		m.changed[path] = true
	}
}

// sheetLike returns the last reading of g, if that had the same cells in the same places, or nil.
func (m *memory) sheetLike(g *grid) *grid {
	if m == nil {
		return nil
	}
	for _, old := range m.sheets {
		if old.table.path == g.table.path && old.table.Rect() == g.table.Rect() && old.table.State == g.table.State && old.sight == g.sight {
			return old
		}
	}
	return nil
}

// begin starts a reading. An event that comes during it counts against the next, so
// a reply that it overtook is not kept.
func (m *memory) begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kept, m.used = m.used, make(map[question]reply, len(m.used))
	maps.DeleteFunc(m.kept, func(q question, _ reply) bool { return m.changed[q.path] || len(m.changed) > maxChanged })
	clear(m.changed)
}

// recall hands then the reply that is kept, or else has it asked for. A nil memory
// keeps nothing, and none keeps a reply that does not last.
func (m *memory) recall(q question, lasts bool, then func(*reply), ask func(then func(*reply))) {
	if m == nil || !lasts {
		ask(then)
		return
	}
	keep := func(r *reply) {
		m.used[q] = *r
		then(r)
	}
	if r, ok := m.kept[q]; ok {
		keep(&r)
	} else {
		ask(keep)
	}
}
