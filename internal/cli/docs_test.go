package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	// A block of YAML that starts with a file's name is that file, for the commands below it.
	fileName  = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	isOffline = regexp.MustCompile(`berth (simulate|replay)`)
	// needsMore matches what takes a cluster, a build or a public trace.
	needsMore = regexp.MustCompile(`berth (snapshot|ui)|kubectl|make |cluster04|--history|sacct |fault_trace`)
	prompt    = regexp.MustCompile(`(?m)^\$ (.*\n)`)

	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

// TestExamplesInTheDocs runs those that need no cluster. One in a shell block must succeed, and one in a console
// block must print what the page shows.
func TestExamplesInTheDocs(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	must(t, err)
	ran := 0
	for _, page := range pages {
		content, err := os.ReadFile(page)
		must(t, err)
		dir := t.TempDir()
		must(t, os.Symlink(filepath.Join(root, "examples"), filepath.Join(dir, "examples")))
		for _, block := range codeBlock.FindAllStringSubmatch(string(content), -1) {
			language, body := block[1], block[2]
			if name := fileName.FindStringSubmatch(body); name != nil {
				must(t, os.WriteFile(filepath.Join(dir, name[1]), []byte(body), 0o600))
			} else if isOffline.MatchString(body) && !needsMore.MatchString(body) {
				ran++
				t.Run(filepath.Base(page), func(t *testing.T) { tryExample(t, dir, language, body) })
			}
		}
	}
	if ran < 10 {
		t.Errorf("found only %d examples", ran)
	}
}

func tryExample(t *testing.T, dir, language, body string) {
	t.Helper()
	run := func(script string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	if language != "console" {
		if output, err := run(body); err != nil {
			t.Errorf("%s%v: %s", body, err, output)
		}
		return
	}
	var transcript strings.Builder
	for _, line := range prompt.FindAllStringSubmatch(body, -1) {
		output, _ := run(line[1]) // the page shows a failure's message too
		transcript.WriteString(line[0] + output)
	}
	if diff := cmp.Diff(body, transcript.String()); diff != "" {
		t.Errorf("-page +berth:\n%s", diff)
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md"} {
		pages, err := filepath.Glob(pattern)
		must(t, err)
		for _, page := range pages {
			for _, link := range localLink.FindAllStringSubmatch(prose(t, page), -1) {
				target, anchor := page, link[2]
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s: %v", page, err)
				} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
					t.Errorf("%s: %s has no heading #%s", page, target, anchor)
				}
			}
		}
	}
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	must(t, err)
	return codeBlock.ReplaceAllString(string(content), "")
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, title := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return names
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
