package runfolder

import (
	"encoding/json"
	"slices"
	"sync"

	"bench/results"
)

// A Ledger is a run folder whose episodes are not known ahead, and may go on without
// end. It keeps no rows in memory.
type Ledger struct {
	mu     sync.Mutex
	folder *Folder
	// attempts holds each task's highest number.
	attempts map[string]int
	// unscored holds, by task, the attempts whose last try has no score.
	unscored map[string][]try
}

type try struct{ attempt, n int }

// OpenLedger starts a run in dir, or goes on with the one there if its settings, but for
// the tasks, are the same. Errors are as for [Open].
func OpenLedger(dir string, settings results.Settings) (*Ledger, error) {
	settings.Tasks = []string{}
	if old, err := results.Scan(dir, func(results.Row) {}); err == nil && old.Dir == dir { // Open reports an error
		settings.Tasks = old.Settings.Tasks
	}
	f, err := Open(dir, settings, nil)
	if err != nil {
		return nil, err
	}
	l := &Ledger{folder: &Folder{Dir: dir, Settings: f.Settings, lock: f.lock}, attempts: map[string]int{}, unscored: map[string][]try{}}
	for _, row := range f.Rows() {
		l.count(row)
	}
	return l, nil
}

// Run returns the run's id.
func (l *Ledger) Run() string { return l.folder.Settings.Run }

func (l *Ledger) count(row results.Row) {
	l.attempts[row.Task] = max(l.attempts[row.Task], row.Attempt)
	if row.Score == nil {
		l.unscored[row.Task] = append(l.unscored[row.Task], try{row.Attempt, row.Try})
	}
}

// Next reserves the numbers of a task's next episode. As in a resumed run, an attempt
// with no score is tried again before a new one begins.
func (l *Ledger) Next(task string) (attempt, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if waiting := l.unscored[task]; len(waiting) > 0 {
		attempt, n, l.unscored[task] = waiting[0].attempt, waiting[0].n, waiting[1:]
	} else {
		l.attempts[task]++
		attempt = l.attempts[task]
	}
	for n++; Exists(l.folder.path(TryDir(task, attempt, n))); {
		n++
	}
	return attempt, n
}

// Add has the row on disk when it returns nil.
func (l *Ledger) Add(row results.Row) error {
	line, err := json.Marshal(row)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if settings := &l.folder.Settings; !slices.Contains(settings.Tasks, row.Task) {
		settings.Tasks = append(settings.Tasks, row.Task)
		err = l.folder.writeSettings()
	}
	if err == nil {
		_, err = appendLine(l.folder.path(results.RowsFile), append(line, '\n'))
	}
	if err != nil {
		row.Score, err = nil, &WriteError{err}
	}
	l.count(row)
	return err
}

// Close releases the folder.
func (l *Ledger) Close() error { return l.folder.lock.Close() }
