package provider

// A Capacity is what a host has for a provider's machines. The zero value is unknown.
type Capacity struct {
	// Cores and Memory, in bytes, are what was there before any machine started.
	Cores  int
	Memory int64
	// MachineCores and MachineMemory are what one machine is counted as.
	MachineCores  int
	MachineMemory int64
}

// Jobs returns how many machines can run at one time. They get three quarters of the memory.
func (c Capacity) Jobs() int {
	if c.MachineCores == 0 {
		return 1
	}
	return max(1, min(c.Cores/c.MachineCores, c.Fit(c.Memory-c.SpareMemory())))
}

// SpareMemory is the default budget for spare machines.
func (c Capacity) SpareMemory() int64 { return c.Memory / 4 }

// Fit returns how many machines fit in so many bytes.
func (c Capacity) Fit(memory int64) int {
	if c.MachineMemory == 0 {
		return 0
	}
	return int(memory / c.MachineMemory)
}
