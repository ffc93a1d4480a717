package arch

import "strings"

// DeviceOfDriver finds a GPU by the name that its driver gives it, which for the H100 SXM is that of its memory.
func DeviceOfDriver(name string, sm SM) (Device, bool) {
	device, err := FindDevice(strings.Replace(name, "H100 80GB HBM3", "H100 SXM", 1))
	return device, err == nil && device.SM == sm
}
