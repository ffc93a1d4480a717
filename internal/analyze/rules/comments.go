package rules

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var ignoreComment = regexp.MustCompile(`(?://|/\*|#).*?\bwarpvet:\s*ignore\b[ \t]*((?:[\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)?)`)

// ApplyComments drops the findings whose source line, or a line that it was inlined
// into, has a comment `warpvet: ignore RULE, RULE`. With no rule named, it silences all.
func ApplyComments(findings []model.Finding) []model.Finding {
	files := map[string]map[int]string{}
	kept := findings[:0]
	for _, finding := range findings {
		silenced := false
		for at := finding.Source; at != nil && !silenced; at = at.Caller {
			if _, read := files[at.File]; !read {
				files[at.File] = readComments(at.File)
			}
			if list, found := files[at.File][at.Line]; found {
				silenced = silences(list, &finding, at)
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

// readComments gives the rules that each line of a source file ignores. The path comes from
// a binary, so nothing but a local, regular file of a sane size is opened.
func readComments(path string) map[int]string {
	const largest = 16 << 20
	if strings.HasPrefix(strings.ReplaceAll(path, `\`, "/"), "//") {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > largest {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	content, _ := text.Decode(data)
	comments, number := map[int]string{}, 0
	for line := range strings.Lines(content) {
		if number++; !strings.Contains(line, "warpvet") {
			continue
		}
		if match := ignoreComment.FindStringSubmatch(line); match != nil {
			comments[number] = match[1]
		}
	}
	return comments
}
