package html

import "github.com/warpvet/warpvet/internal/render/doc"

// Chart has either series over two axes, or bars along X.
type Chart struct {
	Title   string   `json:"title"`
	Caption string   `json:"caption,omitempty"`
	X       Axis     `json:"x"`
	Y       Axis     `json:"y,omitzero"`
	Series  []Series `json:"series,omitempty"`
	Bars    []Bar    `json:"bars,omitempty"`
}

// Axis is fitted to the data, and reaches at least to Max. A linear one starts at zero, except under intervals.
type Axis struct {
	Title string `json:"title"`
	Max   Number `json:"max,omitempty"`
	// Binary puts the ticks at multiples of a power of two.
	Binary bool `json:"binary,omitempty"`
	Log    bool `json:"log,omitempty"`
}

// Style is how a series is drawn.
type Style string

// The styles. Steps hold each value up to its own X, from the X before it.
const (
	Line   Style = "line"
	Steps  Style = "steps"
	Dashed Style = "dashed"
	Dots   Style = "dots"
	Rings  Style = "rings"
)

// Series is points in ascending order of X. One with a label is in the legend.
type Series struct {
	Label  string  `json:"label,omitempty"`
	Style  Style   `json:"style"`
	Points []Point `json:"points"`
}

// Point is an X and a Y.
type Point [2]Number

// Bar is a value, which is drawn as a dot on its interval if it has one.
type Bar struct {
	Label    string     `json:"label"`
	Value    Number     `json:"value"`
	Interval *[2]Number `json:"interval,omitempty"`
	// Text is the value in words.
	Text string   `json:"text"`
	Tone doc.Tone `json:"tone,omitempty"`
	// Entry is what the label links to, or nil.
	Entry *int `json:"entry,omitempty"`
}
