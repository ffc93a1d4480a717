package html_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/warpvet/warpvet/internal/cli"
	"github.com/warpvet/warpvet/internal/testenv"
)

// inSight waits until an element is in the window, and not under what sticks to its top.
func (t tab) inSight(selector string) {
	t.Helper()
	t.until(fmt.Sprintf(`((e) => e && ((box) => e.contains(document.elementFromPoint(box.left + 8, box.top + box.height / 2)))(
		e.getBoundingClientRect()))(document.querySelector(%q))`, selector))
}

func TestAFindingOpensUnderItsOwnAdvice(t *testing.T) {
	b := open(t, makePage(t, "profile", testenv.Profile("planted.ncu-repz"), "-k", "spills"))
	for _, width := range []int64{1280, 390} {
		b.do(chromedp.EmulateViewport(width, 720))
		b.click("#tabs a", "Findings")
		b.click(".finding.mild a.name", "spills")
		b.shows(".advice .rule", "memory-latency")
		b.mentions(chosenInstruction, "memory-latency")
		b.inSight("#subject")
		b.inSight(".advice .rule")
		b.until(`document.querySelector(".finding").matches(".advice *")`)
	}
	b.do(chromedp.EmulateViewport(1280, 720))
	b.click("main > .finding.caution a.offset", "")
	b.shows(".advice .rule", "spill")
	b.inSight(chosenInstruction)
	b.look("advice")
	b.press("p")
	b.shows(".advice .rule", "memory-latency")
}

func TestCopiesOfAKernelAreKeptApart(t *testing.T) {
	folder := t.TempDir()
	older := writeFile(t, filepath.Join(folder, "older.fatbin"), readFile(t, moments))
	newer := writeFile(t, filepath.Join(folder, "newer.fatbin"), readFile(t, moments))
	b := open(t, makePage(t, older, newer, "-k", "moments"))
	b.click("summary", "3 more like it")
	b.mentions(".finding .copy", "in older.fatbin", "in newer.fatbin")
	b.click("#tabs a", "Kernels")
	b.shows(".grid tbody th", "moments in older.fatbin|moments in newer.fatbin")
	b.look("copies")
	b.search("newer")
	b.shows(".grid tbody th", "moments in newer.fatbin")
	b.click(rowNames, "moments")
	const origin = `document.querySelector("[data-focus=copy]")?.value`
	b.expect(origin, newer)
	b.expect(count(".finding"), "1")
	b.click(".switcher a:not([aria-current])", "sm_")
	b.link("arch=")
	b.expect(origin, newer)
}

// One page of Faiss serves for all that only a large library shows.
func TestALibrarysPage(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "it's $HOME")
	library := filepath.Join(folder, "libfaiss.so")
	if err := errors.Join(os.Mkdir(folder, 0o700), os.Symlink(testenv.Library(t, "faiss"), library)); err != nil {
		t.Fatal(err)
	}
	// By itself, the library has too few warnings to show their order.
	path := makePage(t, library, "--block", "128", "-j", "2", "--rule", "spill=warning")
	if size := len(readFile(t, path)); size > 10_000_000 {
		t.Errorf("the page has %d bytes", size)
	}
	b := open(t, path)
	b.look("faiss")

	stated := regexp.MustCompile(`about (\d+)% of the (function|kernel)'s`)
	for _, level := range []string{"warning", "note"} {
		b.eval(fmt.Sprintf("location.hash = 'level=%s'", level))
		b.mentions(".filters", level)
		var stakes []int
		for _, match := range stated.FindAllStringSubmatch(b.eval(textOf(".finding > p")), -1) {
			stake, _ := strconv.Atoi(match[1])
			stakes = append(stakes, -stake)
		}
		if len(stakes) < 2 || !slices.IsSorted(stakes) {
			t.Errorf("the %ss are not in the order of their savings: %v", level, stakes)
		}
	}

	b.eval("location.hash = 'level=warning'")
	b.mentions(".filters", "warning")
	b.mentions("footer", "each group's worst error or warning")
	b.expect(`[...document.querySelectorAll(".finding h3 a")].filter((a) => !a.hash.includes("at=")).length`, "0")

	b.eval("location.hash = 'view=table&q=EmptyKernel&arch=sm_80&page=2'")
	b.click(rowNames, "EmptyKernel")
	b.mentions(".command", "--block 128", "--arch sm_80")
	b.look("faiss-command")
	b.load(fileURL(followCommand(t, b.eval(textOf(".command")))) + "#view=table")
	b.click(rowNames, "EmptyKernel")
	b.mentions("#machine", "EXIT")
}

// followCommand has a shell split a page's command into words, runs it, and gives the page that it made.
func followCommand(t *testing.T, command string) string {
	t.Helper()
	words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+command).Output()
	if err != nil {
		t.Fatal(command, err)
	}
	folder := t.TempDir()
	t.Chdir(folder)
	var stderr strings.Builder
	if status := cli.Run(t.Context(), strings.Split(strings.TrimSpace(string(words)), "\n")[1:], &stderr, &stderr); status != 0 {
		t.Fatal(command, &stderr)
	}
	return filepath.Join(folder, "kernel.html")
}
