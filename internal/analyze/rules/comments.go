package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/read/sourcefile"
)

var ignoreComment = regexp.MustCompile(`(?://|/\*|#).*?\bwarpvet:\s*ignore\b[ \t]*((?:[\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)?)`)

// ApplyComments drops the findings whose source line, or a line that it was inlined
// into, has a comment `warpvet: ignore RULE, RULE`. With no rule named, it silences all.
func ApplyComments(findings []model.Finding, files *sourcefile.Cache) []model.Finding {
	kept := findings[:0]
	for _, finding := range findings {
		silenced := false
		for at := finding.Source; at != nil && !silenced; at = at.Caller {
			if line := files.Line(at.File, at.Line); strings.Contains(line, "warpvet") {
				match := ignoreComment.FindStringSubmatch(line)
				silenced = match != nil && silences(match[1], &finding, at)
			}
		}
		if !silenced {
			kept = append(kept, finding)
		}
	}
	return kept
}

// silences reports whether a comment's list names a finding's rule. A mistyped name is added to the message.
func silences(list string, finding *model.Finding, at *model.Location) bool {
	return list == "" || slices.ContainsFunc(strings.Split(list, ","), func(name string) bool {
		rule, err := Find(strings.TrimSpace(name))
		if err != nil {
			finding.Message += fmt.Sprintf(" (The comment at %s names an %v.)", at, err)
		}
		return err == nil && rule.Name == finding.Rule
	})
}
