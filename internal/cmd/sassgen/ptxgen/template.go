// Package ptxgen writes random PTX kernels whose machine code exercises as many
// instruction encodings as the compiler can produce.
//
// The instructions come from the files in templates, one template a line:
//
//	[xN] [@SM] [NAME=a,b,c ...] :: PTX text
//
// xN multiplies how often the line is drawn, and @SM is the oldest target worth
// trying. In the text, $NAME takes each listed value and (a|b|) each choice.
// <d f32> is a result, <s f32> any kind of source, <r f32> a register source and
// <x f32> a register that is both; a count after the type makes a list.
// <a global> is an address, <i 0 31> a number and <p> a predicate, at times negated.
// A value a/b has the parts $NAME.0 and $NAME.1; \s and \c in a value are a
// space and a comma, and ¦ is a bar that does not separate choices.
// Lines that a target does not support are rejected by ptxas and dropped.
package ptxgen

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
)

//go:embed templates/*.txt
var templateFiles embed.FS

// Topic is the templates of one file.
type Topic struct {
	Name      string
	Text      string
	templates []template
	// solo topics keep each statement in a kernel of its own, because their
	// instructions restrict what else the kernel may hold.
	solo bool
}

type template struct {
	weight     int
	oldest     arch.SM
	expansions []string
}

// Topics parses every template file.
func Topics() ([]Topic, error) {
	paths, err := fs.Glob(templateFiles, "templates/*.txt")
	if err != nil {
		return nil, err
	}
	var topics []Topic
	for _, path := range paths {
		text, err := templateFiles.ReadFile(path)
		if err != nil {
			return nil, err
		}
		topic := Topic{Name: strings.TrimSuffix(strings.TrimPrefix(path, "templates/"), ".txt"), Text: string(text)}
		for number, line := range strings.Split(topic.Text, "\n") {
			switch {
			case line == "solo":
				topic.solo = true
			case line != "" && line[0] != '#':
				parsed, err := parseTemplate(line)
				if err != nil {
					return nil, fmt.Errorf("%s:%d: %w", path, number+1, err)
				}
				topic.templates = append(topic.templates, parsed)
			}
		}
		topics = append(topics, topic)
	}
	return topics, nil
}

func parseTemplate(line string) (template, error) {
	head, body, found := strings.Cut(" "+line, " :: ")
	if !found {
		head, body = "", line
	}
	t := template{weight: 1, expansions: []string{body}}
	for _, word := range strings.Fields(head) {
		if name, values, ok := strings.Cut(word, "="); ok {
			t.expansions = substitute(t.expansions, "$"+name, strings.Split(values, ","))
			continue
		}
		number, err := strconv.Atoi(word[1:])
		if err != nil {
			return t, fmt.Errorf("cannot read %q", word)
		}
		if word[0] == '@' {
			t.oldest = arch.SM(number)
		} else {
			t.weight = number
		}
	}
	t.expansions = expandChoices(t.expansions)
	return t, nil
}

var escapes = strings.NewReplacer(`\s`, " ", `\c`, ", ", "¦", "|")

func substitute(texts []string, name string, values []string) []string {
	var out []string
	for _, text := range texts {
		for _, value := range values {
			replaced := text
			for i, part := range strings.Split(value, "/") {
				replaced = strings.ReplaceAll(replaced, name+"."+strconv.Itoa(i), part)
			}
			out = append(out, strings.ReplaceAll(replaced, name, value))
		}
	}
	return out
}

var innermostChoice = regexp.MustCompile(`\(([^()]*\|[^()]*)\)`)

func expandChoices(pending []string) []string {
	var done []string
	seen := map[string]bool{}
	for len(pending) > 0 {
		text := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[text] {
			continue
		}
		seen[text] = true
		at := innermostChoice.FindStringSubmatchIndex(text)
		if at == nil {
			done = append(done, escapes.Replace(text))
			continue
		}
		for choice := range strings.SplitSeq(text[at[2]:at[3]], "|") {
			pending = append(pending, text[:at[0]]+choice+text[at[1]:])
		}
	}
	return done
}
