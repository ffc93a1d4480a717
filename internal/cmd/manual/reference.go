package main

import (
	"embed"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/pflag"

	"github.com/warpvet/warpvet/internal/cli"
)

// reference is what the templates lay out.
type reference struct {
	Description string
	// Common are the flags that several commands define alike.
	Common   []option
	Commands []command
}

type command struct {
	Name, Usage, Summary, Description string
	Examples                          []string
	Own, Common                       []option
}

type option struct{ Name, Spelling, Usage string }

func optionOf(flag *pflag.Flag) option {
	spelling := "--" + flag.Name
	if flag.Shorthand != "" {
		spelling = "-" + flag.Shorthand + ", " + spelling
	}
	kind, usage := pflag.UnquoteUsage(flag)
	if kind != "" {
		spelling += " " + strings.ToUpper(kind)
	}
	if !slices.Contains([]string{"", "false", "0", "0s"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	return option{"--" + flag.Name, spelling, usage}
}

func describe() reference {
	const leastUsers = 4
	root := cli.NewRootCommand()
	description, _, _ := strings.Cut(root.Long, "\n\n")
	r, users := reference{Description: description}, map[option]int{}
	for _, c := range root.Commands() {
		if c.Hidden {
			continue
		}
		described := command{Name: c.Name(), Usage: c.Use, Summary: c.Short, Description: c.Long}
		for line := range strings.Lines(c.Example) {
			described.Examples = append(described.Examples, strings.TrimSpace(line))
		}
		c.Flags().VisitAll(func(flag *pflag.Flag) {
			o := optionOf(flag)
			described.Own = append(described.Own, o)
			if users[o]++; users[o] == leastUsers {
				r.Common = append(r.Common, o)
			}
		})
		r.Commands = append(r.Commands, described)
	}
	slices.SortStableFunc(r.Common, func(a, b option) int { return strings.Compare(a.Name, b.Name) })
	// A name must lead to one row of the common flags, so the first spelling keeps it.
	r.Common = slices.CompactFunc(r.Common, func(a, b option) bool { return a.Name == b.Name })
	for i := range r.Commands {
		c := &r.Commands[i]
		c.Common = slices.DeleteFunc(slices.Clone(c.Own), func(o option) bool { return !slices.Contains(r.Common, o) })
		c.Own = slices.DeleteFunc(c.Own, func(o option) bool { return slices.Contains(r.Common, o) })
	}
	return r
}

var (
	//go:embed *.tmpl
	templates embed.FS
	// A line that starts with one of these is a request to roff.
	roffRequest = regexp.MustCompile(`(?m)^[.']`)
	escapes     = template.FuncMap{
		"roff": func(text string) string {
			return roffRequest.ReplaceAllString(strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`).Replace(text), `\&$0`)
		},
		"cell": strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace,
	}
)

func render(w io.Writer, name string) error {
	return template.Must(template.New("").Funcs(escapes).ParseFS(templates, name)).ExecuteTemplate(w, name, describe())
}
