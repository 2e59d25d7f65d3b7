package atspi

import (
	"maps"
	"sync"
	"time"
)

// maxChanged objects are forgotten one by one. After more, all are.
const maxChanged = 4096

// A memory holds an application's replies from one reading of its tree to the next,
// for the objects that have sent no event since.
type memory struct {
	// kept has those of the last reading, and used those of the one under way.
	kept, used map[question]reply
	// The last reading began at readAt, and had these sheets and, if it was of Chrome, these objects.
	readAt  time.Time
	sheets  []*grid
	objects map[string]*object
	// outdated is what changed held when the reading under way began.
	outdated map[string]bool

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

// sheetLike returns the last reading of g, if that had the same cells in sight, or nil.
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
// a reply that it overtook is not kept. With partial, replies that it does not ask for stay kept.
func (m *memory) begin(partial bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kept, m.used = m.used, make(map[question]reply, len(m.used))
	m.outdated, m.changed = m.changed, nil
	maps.DeleteFunc(m.kept, func(q question, _ reply) bool { return m.hasChanged(q.path) })
	if partial {
		maps.Copy(m.used, m.kept)
	}
}

// hasChanged reports whether an object sent an event between the last reading's start and this one's.
func (m *memory) hasChanged(path string) bool {
	return m.outdated[path] || len(m.outdated) > maxChanged
}

// end notes a reading. Nothing is kept of one that failed.
func (m *memory) end(w *walker, root *object, began time.Time, err error) {
	m.readAt, m.sheets, m.objects = began, nil, nil
	if err == nil && w.browser {
		m.objects = root.index(map[string]*object{})
	} else if err == nil {
		m.sheets = w.sheets
	}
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
