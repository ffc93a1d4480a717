package doc

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/warpvet/warpvet/internal/text"
)

// Besides markup, an @ would notify someone from a pull-request comment, and :// would make a link.
var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@&#8203;", "://", ":&#8203;//",
)

func escape(s string) string { return strings.ReplaceAll(markup.Replace(text.Inert(s)), `sm\_`, "sm_") }

// Fence is a code fence that nothing in the content can close.
func Fence(content string) string {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += "`"
	}
	return fence
}

// WriteMarkdown writes the page in GitHub's flavour of Markdown.
func (p *Page) WriteMarkdown(w *bufio.Writer) {
	for i, b := range p.blocks {
		if i > 0 && (b.kind != detail || p.blocks[i-1].kind != detail) {
			w.WriteByte('\n')
		}
		switch b.kind {
		case heading:
			fmt.Fprintf(w, "### %s\n", escape(strings.TrimSpace(b.label+" "+b.text)))
		case paragraph:
			fmt.Fprintln(w, escape(b.text))
		case prose:
			fmt.Fprintln(w, b.text)
		case detail:
			fmt.Fprintf(w, "- %s\n", escape(b.text))
		case verbatim:
			fence := Fence(b.text)
			fmt.Fprintln(w, fence+b.label)
			for line := range strings.Lines(b.text) {
				fmt.Fprintln(w, text.Inert(strings.TrimSuffix(line, "\n")))
			}
			fmt.Fprintln(w, fence)
		case table:
			b.table.writeMarkdown(w)
		}
	}
}

func (t *Table) writeMarkdown(w *bufio.Writer) {
	row := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", escape(cell))
		}
		w.WriteString("|\n")
	}
	row(t.Columns)
	for column := range t.Columns {
		if t.isNumeric(column) {
			w.WriteString("|--:")
		} else {
			w.WriteString("|---")
		}
	}
	w.WriteString("|\n")
	for _, cells := range t.Rows {
		row(cells)
	}
}
