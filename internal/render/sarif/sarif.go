// Package sarif writes findings as SARIF 2.1.0, for code-scanning services and editors.
package sarif

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/text"
)

// Run is what one command found.
type Run struct {
	Findings []model.Finding
	// Errors are the inputs that could not be read.
	Errors []error
}

type message struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type descriptor struct {
	ID      string   `json:"id"`
	Summary *message `json:"shortDescription,omitempty"`
	Help    *message `json:"help,omitempty"`
}

type location struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation,omitzero"`
	Logical []logicalLocation `json:"logicalLocations,omitempty"`
}

type logicalLocation struct {
	Name   string `json:"fullyQualifiedName"`
	Symbol string `json:"decoratedName"`
	Kind   string `json:"kind"`
}

type result struct {
	RuleID       string            `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        model.Severity    `json:"level"`
	Message      message           `json:"message"`
	Locations    []location        `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   properties        `json:"properties"`
}

type properties struct {
	Arch      arch.Target `json:"arch,omitzero"`
	Magnitude float64     `json:"magnitude"`
	Offsets   []uint32    `json:"offsets,omitempty"`
}

type notification struct {
	Level   model.Severity `json:"level"`
	Message message        `json:"message"`
}

type invocation struct {
	Successful    bool           `json:"executionSuccessful"`
	Notifications []notification `json:"toolExecutionNotifications,omitempty"`
}

type run struct {
	Tool struct {
		Driver struct {
			Name    string       `json:"name"`
			Version string       `json:"version"`
			Rules   []descriptor `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []invocation `json:"invocations"`
	Results     []result     `json:"results"`
}

// Write writes the log. Paths below the current directory become relative to it, as services want them.
func (r Run) Write(w io.Writer, version string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	out := run{Invocations: []invocation{{Successful: len(r.Errors) == 0}}, Results: []result{}}
	for _, err := range r.Errors {
		out.Invocations[0].Notifications = append(out.Invocations[0].Notifications, notification{model.Error, plain(err.Error())})
	}
	driver := &out.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "warpvet", version, []descriptor{}
	symbols := make([]string, len(r.Findings))
	for i := range r.Findings {
		symbols[i] = r.Findings[i].Symbol
	}
	short, ruleIndex := names.Shorten(symbols), map[string]int{}
	for i := range r.Findings {
		f := &r.Findings[i]
		if _, ok := ruleIndex[f.Rule]; !ok {
			ruleIndex[f.Rule], driver.Rules = len(driver.Rules), append(driver.Rules, describe(f.Rule))
		}
		words := f.Message + " Try: " + f.Fix
		if f.Symbol != "" {
			words = fmt.Sprintf("%s on %s: %s", short[f.Symbol], f.Target, words)
		}
		out.Results = append(out.Results, result{
			RuleID: f.Rule, RuleIndex: ruleIndex[f.Rule], Level: f.Severity, Message: plain(words), Locations: []location{locate(f, root)},
			Fingerprints: map[string]string{"kernelAndArch/v1": fmt.Sprint(f.Rule, " ", f.Target, " ", names.Tag(names.Full(f.Symbol)))},
			Properties:   properties{f.Target, f.Magnitude, f.Offsets},
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []run{out}})
}

// plain keeps a viewer from making a link of "[text](target)".
func plain(words string) message {
	return message{Text: strings.ReplaceAll(text.Inert(words), "](", "] (")}
}

func describe(name string) descriptor {
	rule, err := rules.Find(name)
	if err != nil {
		// The gate's own failures are not rules.
		return descriptor{ID: name}
	}
	return descriptor{name, &message{Text: rule.Summary}, &message{rule.Help(), rule.Help()}}
}

// locate gives the line of source where that is known, and otherwise the binary.
func locate(f *model.Finding, root string) (l location) {
	path := f.File
	if f.Source != nil {
		path, l.Physical.Region.StartLine = cmp.Or(f.Source.File, path), f.Source.Line
	}
	if path != "" {
		l.Physical.Artifact.URI = uriOf(path, root)
	}
	if f.Symbol != "" {
		l.Logical = []logicalLocation{{names.Full(f.Symbol), f.Symbol, "function"}}
	}
	return l
}

func uriOf(path, root string) string {
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) || strings.HasPrefix(uri.Path, "/") {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
