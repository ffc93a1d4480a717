package names

import (
	"regexp"
	"strings"
	"sync"
)

// Pattern selects functions by their mangled or demangled names. It matches as
// plain text, as a regular expression, or with * for any text; one that ends in the
// tag of a short name matches that symbol alone. A nil pattern matches everything.
type Pattern struct {
	text       string
	expression *regexp.Regexp
	results    sync.Map
}

var (
	tagSuffix = regexp.MustCompile(`#[0-9a-f]{6}$`)
	// A star after a letter is a wildcard: nobody means "gem" followed by any number of m.
	wildcard = regexp.MustCompile(`(^|[^.\\\])])\*`)
)

// NewPattern compiles a pattern; the empty text gives nil.
func NewPattern(text string) *Pattern {
	if text == "" {
		return nil
	}
	// A text that is no regular expression, such as "f(", still matches as it stands.
	expression, _ := regexp.Compile(wildcard.ReplaceAllString(text, "$1.*"))
	return &Pattern{text: text, expression: expression}
}

func (p *Pattern) String() string { return p.text }

// Matches reports whether the pattern selects a symbol.
func (p *Pattern) Matches(symbol string) bool {
	if p == nil {
		return true
	}
	result, ok := p.results.Load(symbol)
	if !ok {
		result, _ = p.results.LoadOrStore(symbol, p.match(symbol))
	}
	return result.(bool)
}

func (p *Pattern) match(symbol string) bool {
	if tag := tagSuffix.FindString(p.text); tag != "" {
		return tag == Tag(symbol)
	}
	found := func(name string) bool {
		return strings.Contains(name, p.text) || p.expression != nil && p.expression.MatchString(name)
	}
	if found(symbol) || found(Full(symbol)) {
		return true
	}
	// A short name, copied from a table, has lost namespaces that the full one has.
	short, _ := abbreviate(symbol)
	return found(short)
}

// Names reports whether the pattern is the whole name of a symbol, rather than a part.
func (p *Pattern) Names(symbol string) bool {
	short, _ := abbreviate(symbol)
	return p.text == symbol || p.text == short || p.text == Full(symbol)
}
