package runfolder

import (
	"bytes"
	"encoding/json"
	"fmt"

	"bench/results"
)

// spendingFile has a line for each model call that cost money. An episode that is
// interrupted leaves no row, and its calls must count towards --max-cost all the same.
const spendingFile = "spending.jsonl"

type payment struct {
	// Dir is the folder of the try, as on its row.
	Dir     string  `json:"dir"`
	CostUSD float64 `json:"cost_usd"`
}

// AddSpending records the cost of a call that the try in dir made.
func (f *Folder) AddSpending(dir string, dollars float64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.spending.add(payment{dir, dollars}); err != nil {
		return &WriteError{err}
	}
	return nil
}

// totalSpent sums the calls in the file, and the rows that have none there, as those
// of a merged or an older run do.
func totalSpent(file *lineFile, rows []results.Row) (total float64, _ error) {
	listed := map[string]bool{}
	for calls := json.NewDecoder(bytes.NewReader(file.content)); calls.More(); {
		var p payment
		if err := calls.Decode(&p); err != nil {
			return 0, fmt.Errorf("%s: %w; remove the file to count only the cost on the rows", file.path, err)
		}
		total, listed[p.Dir] = total+p.CostUSD, true
	}
	for _, row := range rows {
		if row.CostUSD != nil && !listed[row.Dir] {
			total += *row.CostUSD
		}
	}
	return total, nil
}
