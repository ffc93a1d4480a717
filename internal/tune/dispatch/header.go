package dispatch

import (
	_ "embed" // For the template.
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/warpvet/warpvet/internal/model"
)

//go:embed header.tmpl
var headerText string

var (
	headerTemplate = template.Must(template.New("header").Funcs(template.FuncMap{"quote": quote, "join": strings.Join}).Parse(headerText))
	notInName      = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// column is one parameter of the choices, with a C++ literal for each of them.
type column struct {
	Name, Type string
	Literals   []string
}

// WriteHeader writes the choice as C++11.
func WriteHeader(w io.Writer, d *model.Dispatch) error {
	name := "tuned_" + strings.ToLower(strings.Trim(notInName.ReplaceAllString(d.Name, "_"), "_"))
	var variants []string
	launches := 0
	for _, c := range d.Choices {
		variants, launches = append(variants, c.Variant), max(launches, len(c.Launches))
	}
	return headerTemplate.Execute(w, struct {
		*model.Dispatch
		Namespace, Macro string
		Variants         []string
		Columns          []column
		MostLaunches     int
		Architectures    []model.DispatchedGPU
	}{
		d, name, strings.ToUpper(name), slices.Compact(slices.Sorted(slices.Values(variants))), columns(d.Choices), launches,
		slices.CompactFunc(slices.Clone(d.GPUs), func(a, b model.DispatchedGPU) bool { return a.Arch.SM == b.Arch.SM }),
	})
}

// columns gives whole numbers and truth values as numbers, and anything else as text.
func columns(choices []*model.Candidate) []column {
	var list []column
	for i, c := range choices {
		for _, p := range c.Parameters {
			at := slices.IndexFunc(list, func(known column) bool { return known.Name == p.Name })
			if at < 0 {
				at, list = len(list), append(list, column{p.Name, "long long ", slices.Repeat([]string{"0"}, len(choices))})
			}
			if _, err := strconv.ParseInt(p.Value, 10, 64); err != nil && p.Value != "true" && p.Value != "false" {
				list[at].Type = "const char *"
			}
			list[at].Literals[i] = p.Value
		}
	}
	for _, c := range list {
		for i, literal := range c.Literals {
			if c.Type == "const char *" {
				c.Literals[i] = quote(literal)
			}
		}
	}
	return list
}

// quote makes a string literal that is safe in a comment too: no line break, trigraph or closing backslash.
func quote(s string) string {
	var literal strings.Builder
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' || b == '?' {
			fmt.Fprintf(&literal, `\%03o`, b)
		} else {
			literal.WriteByte(b)
		}
	}
	return `"` + literal.String() + `"`
}
