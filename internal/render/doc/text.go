package doc

import (
	"bufio"
	"strings"
	"unicode/utf8"

	"github.com/warpvet/warpvet/internal/text"
)

// Width is where prose is wrapped.
const Width = 110

var colours = [...]string{Plain: "1", Good: "1;32", Mild: "1;36", Caution: "1;33", Bad: "1;31"}

// Paint colours text that is already inert.
func Paint(tone Tone, inert string) string { return "\x1b[" + colours[tone] + "m" + inert + "\x1b[0m" }

// WriteText writes the page for a terminal.
func (p *Page) WriteText(w *bufio.Writer, colour bool) {
	for _, line := range p.lines(colour) {
		w.WriteString(line)
		w.WriteByte('\n')
	}
}

// Height is the number of lines that WriteText writes.
func (p *Page) Height() int { return len(p.lines(false)) }

func (p *Page) lines(colour bool) []string {
	paint := func(tone Tone, s string) string {
		if !colour || s == "" {
			return s
		}
		return Paint(tone, s)
	}
	var lines []string
	for i, b := range p.blocks {
		if i > 0 && b.kind != detail && (b.kind != table && b.kind != verbatim || p.blocks[i-1].kind != heading) {
			lines = append(lines, "")
		}
		switch b.kind {
		case heading:
			lines = append(lines, strings.TrimSpace(paint(b.tone, text.Inert(b.label))+" "+paint(Plain, text.Inert(b.text))))
		case paragraph, prose:
			lines = wrap(lines, "", text.Inert(b.text))
		case detail:
			lines = wrap(lines, "  ", text.Inert(b.text))
		case verbatim:
			for line := range strings.Lines(b.text) {
				lines = append(lines, text.Inert(strings.TrimSuffix(line, "\n")))
			}
		case table:
			rows := b.table.lines()
			rows[0] = paint(Plain, rows[0])
			lines = append(lines, rows...)
		}
	}
	return lines
}

func wrap(lines []string, indent, words string) []string {
	line := indent
	for word := range strings.FieldsSeq(words) {
		if line != indent && utf8.RuneCountInString(line)+utf8.RuneCountInString(word) > Width {
			lines, line = append(lines, strings.TrimRight(line, " ")), indent
		}
		line += word + " "
	}
	return append(lines, strings.TrimRight(line, " "))
}

func (t *Table) lines() []string {
	rows := append([][]string{t.Columns}, t.Rows...)
	widths, numeric := make([]int, len(t.Columns)), make([]bool, len(t.Columns))
	for column := range widths {
		numeric[column] = t.isNumeric(column)
		for _, row := range rows {
			widths[column] = max(widths[column], utf8.RuneCountInString(text.Inert(row[column])))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		var line strings.Builder
		for column, cell := range row {
			cell = text.Inert(cell)
			padding := strings.Repeat(" ", widths[column]-utf8.RuneCountInString(cell))
			if numeric[column] {
				line.WriteString(padding + cell + "  ")
			} else {
				line.WriteString(cell + padding + "  ")
			}
		}
		lines[i] = strings.TrimRight(line.String(), " ")
	}
	return lines
}
