// Package names turns symbols into names for people, and matches patterns against them.
package names

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
)

var (
	fullNames sync.Map
	// The compiler wraps the mangled name of a static function, and numbers its clones.
	wrapper = regexp.MustCompile(`^__nv_static_\d+_.*?(_Z[NL\d])|\$\d+$`)
)

// longestName is the base-two logarithm of the longest name produced; a short
// symbol can stand for an exponentially long one.
const longestName = 16

func demangled(symbol string, options ...demangle.Option) string {
	if strings.HasPrefix(symbol, "__nv_static_") || strings.Contains(symbol, "$") {
		symbol = wrapper.ReplaceAllString(symbol, "$1")
	}
	return demangle.Filter(symbol, append(options, demangle.MaxLength(longestName))...)
}

// Full is the demangled name with its parameters, or the symbol if that is not mangled.
func Full(symbol string) string {
	name, ok := fullNames.Load(symbol)
	if !ok {
		name, _ = fullNames.LoadOrStore(symbol, demangled(symbol))
	}
	return name.(string)
}

// Template is the qualified name without parameters or template arguments: what the instances of a template share.
func Template(symbol string) string {
	return strings.ReplaceAll(demangled(symbol, demangle.NoParams, demangle.NoTemplateParams), anonymous, "")
}

const anonymous = "(anonymous namespace)::"

// Tag is a few characters that stand for a symbol, in a short name and in a pattern.
func Tag(symbol string) string {
	hash := fnv.New32a()
	hash.Write([]byte(symbol))
	return fmt.Sprintf("#%06x", hash.Sum32()>>8)
}

var (
	qualifier = regexp.MustCompile(`\w+::`)
	cast      = regexp.MustCompile(`\([\w ]+\)(-?\d)`)
)

// abbreviate drops parameters and namespaces, and cuts long template arguments.
func abbreviate(symbol string) (name string, cut bool) {
	const width = 64
	name = strings.ReplaceAll(demangled(symbol, demangle.NoParams), anonymous, "")
	if len(name) > width {
		name = strings.ReplaceAll(cast.ReplaceAllString(qualifier.ReplaceAllString(name, ""), "$1"), " >", ">")
	}
	if len(name) <= width {
		return name, false
	}
	return strings.ToValidUTF8(name[:width-10], "") + "…", true
}

// Shorten gives each symbol a short name that no other of them has.
func Shorten(symbols []string) map[string]string {
	short, users := map[string]string{}, map[string]int{}
	for _, symbol := range symbols {
		if _, done := short[symbol]; !done {
			name, cut := abbreviate(symbol)
			if short[symbol] = name; cut {
				users[name]++
			}
			users[name]++
		}
	}
	for symbol, name := range short {
		if users[name] > 1 {
			short[symbol] = name + Tag(symbol)
		}
	}
	return short
}
