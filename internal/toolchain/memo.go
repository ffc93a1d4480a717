package toolchain

import (
	"slices"
	"sync"

	"github.com/warpvet/warpvet/internal/arch"
)

// Memo keeps the fatbins of one command, so that a second pass over its inputs reads what the first did:
// nvcc names an anonymous namespace differently each time. A nil one keeps nothing.
type Memo struct {
	lock   sync.Mutex
	builds []keptBuild
}

type keptBuild struct {
	path    string
	targets []arch.Target
	fatbin  []byte
}

// recall gives the earlier build for the same targets; without targets, any earlier build.
func (m *Memo) recall(path string, targets []arch.Target, compile func() ([]byte, error)) ([]byte, error) {
	if m == nil {
		return compile()
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	for _, build := range m.builds {
		if build.path == path && (len(targets) == 0 || slices.Equal(build.targets, targets)) {
			return build.fatbin, nil
		}
	}
	fatbin, err := compile()
	if err == nil {
		m.builds = append(m.builds, keptBuild{path, targets, fatbin})
	}
	return fatbin, err
}
