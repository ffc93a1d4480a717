//go:build !unix

package input

// forget leaves it to the system to trim pages that are no longer used.
func (m *mapping) forget([]byte) {}
