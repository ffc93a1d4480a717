// Package sass decodes and prints NVIDIA machine code, sm_50 to sm_121. It works
// from tables that internal/cmd/sassgen learned from compiler output, and marks as
// unknown whatever they do not cover.
package sass

import (
	"embed"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/sass/encoding"
)

//go:embed tables/*.table
var storedTables embed.FS

// Decoder decodes the code of one architecture. It is safe for concurrent use.
type Decoder struct {
	layout encoding.Layout
	tag    encoding.Word
	table  *encoding.Table
	byKey  [encoding.KeyCount]atomic.Pointer[keyRows]
	// recent holds the forms last used, by a hash of their row and bits; forms holds them all.
	recent [recentSize]atomic.Pointer[formEntry]
	forms  sync.Map
}

const (
	recentBits = 14
	recentSize = 1 << recentBits
)

// keyRows is what a key narrows the table down to.
type keyRows struct {
	rows []candidate
	// unknown is the form of a word that no row accepts.
	unknown *Form
}

type candidate struct {
	mask, value encoding.Word
	// spelling covers the bits that the row's lookups read.
	spelling   encoding.Word
	notDefault []*encoding.Field
	index      int
}

type formKey struct {
	row  int
	bits encoding.Word
}

// formEntry has no form when the row's lookups do not know the bits.
type formEntry struct {
	key  formKey
	form *Form
}

var decoders = func() map[arch.SM]func() *Decoder {
	all := map[arch.SM]func() *Decoder{}
	for _, family := range encoding.Families {
		table := sync.OnceValue(func() *encoding.Table { return loadTable(family) })
		for _, sm := range family.Members {
			all[sm] = sync.OnceValue(func() *Decoder { return NewDecoder(family, sm, table()) })
		}
	}
	return all
}()

func loadTable(family encoding.Family) *encoding.Table {
	stored, err := storedTables.ReadFile("tables/" + family.Name + ".table")
	if err == nil {
		var table *encoding.Table
		if table, err = encoding.Unmarshal(stored); err == nil {
			return table
		}
	}
	panic(fmt.Sprintf("the built-in table %s is damaged: %v", family.Name, err))
}

// For gives the decoder of an architecture, or false if there is no table for it.
func For(sm arch.SM) (*Decoder, bool) {
	decoder, ok := decoders[sm]
	if !ok {
		return nil, false
	}
	return decoder(), true
}

// NewDecoder decodes with a table other than the built-in one.
func NewDecoder(family encoding.Family, sm arch.SM, table *encoding.Table) *Decoder {
	return &Decoder{layout: family.Layout, tag: family.Tag(sm), table: table}
}

// Layout is how the architecture lays out its code.
func (d *Decoder) Layout() encoding.Layout { return d.layout }

// Append decodes a code section onto the end of a list.
func (d *Decoder) Append(list []Instruction, code []byte) []Instruction {
	first, count := len(list), d.layout.Count(len(code))
	list = slices.Grow(list, count)[:first+count]
	for i := range count {
		list[first+i] = d.Decode(d.layout.Word(code, i), d.layout.Offset(i))
	}
	return list
}

// Decode decodes one instruction that lies at the offset.
func (d *Decoder) Decode(word encoding.Word, offset uint32) Instruction {
	form := d.form(word)
	return Instruction{word, form, offset, form.Traits}
}

func (d *Decoder) form(word encoding.Word) *Form {
	word = word.Without(encoding.ControlMask).Or(d.tag)
	key := d.layout.Key(word)
	known := d.byKey[key].Load()
	if known == nil {
		known = d.rowsOf(key)
		d.byKey[key].Store(known)
	}
rows:
	for i := range known.rows {
		row := &known.rows[i]
		if word.And(row.mask) != row.value {
			continue
		}
		for _, field := range row.notDefault {
			if field.Value(word) == field.Class.Default() {
				continue rows
			}
		}
		wanted := formKey{row.index, word.And(row.spelling)}
		const golden = 0x9e3779b97f4a7c15
		hash := (wanted.bits.Lo*golden ^ bits.RotateLeft64(wanted.bits.Hi*golden, 32) + uint64(row.index)) * golden
		slot := &d.recent[hash>>(64-recentBits)]
		entry := slot.Load()
		if entry == nil || entry.key != wanted {
			entry = d.entryFor(wanted)
			slot.Store(entry)
		}
		if entry.form != nil {
			return entry.form
		}
	}
	return known.unknown
}

func (d *Decoder) entryFor(key formKey) *formEntry {
	entry, ok := d.forms.Load(key)
	if !ok {
		entry, _ = d.forms.LoadOrStore(key, &formEntry{key, d.newForm(&d.table.Rows[key.row], key.bits)})
	}
	return entry.(*formEntry)
}

func (d *Decoder) rowsOf(key uint16) *keyRows {
	known := &keyRows{unknown: &Form{Traits: Unknown, layout: d.layout}}
	mnemonics := map[string]bool{}
	for index := range d.table.Rows {
		row := &d.table.Rows[index]
		if key&d.layout.Key(row.Mask) != d.layout.Key(row.Value) {
			continue
		}
		mnemonics[row.Mnemonic] = true
		c := candidate{mask: row.Mask, value: row.Value, index: index}
		cover := func(lookups []int32) {
			for _, lookup := range lookups {
				c.spelling = c.spelling.Or(d.table.Lookups[lookup].Mask)
			}
		}
		cover(row.Modifiers)
		cover(row.Checks)
		for i := range row.Pieces {
			cover(row.Pieces[i].Texts)
			if field := &row.Pieces[i].Field; field.NotDefault {
				c.notDefault = append(c.notDefault, field)
			}
		}
		// A fetch's last operand, its channel mask, decides how many registers it writes.
		if traitsOf[Op(row.Mnemonic)].Has(Texture) {
			c.spelling = c.spelling.Or(row.Pieces[len(row.Pieces)-1].Field.Mask())
		}
		known.rows = append(known.rows, c)
	}
	for mnemonic := range mnemonics {
		if traitsOf[Op(mnemonic)].Has(Transfer) {
			known.unknown.Traits |= UnknownTransfer
		}
	}
	return known
}
