package web_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/rogpeppe/go-internal/testscript"

	"berth.dev/berth/internal/cli"
)

// markup would add an element to a page that took it for more than text.
const markup = `</title></script></style>"'><img id=planted src=x>`

const patience = 3 * time.Minute

// chromium holds the one browser, in which each test opens a tab.
var chromium context.Context

func TestMain(m *testing.M) {
	testscript.Main(withChromium{m}, map[string]func(){"berth": func() { os.Exit(cli.Main(nil)) }})
}

type withChromium struct{ tests *testing.M }

func (m withChromium) Run() int {
	path, err := exec.LookPath(cmp.Or(os.Getenv("BERTH_CHROMIUM"), "chromium"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "These tests need chromium on PATH, or its path in BERTH_CHROMIUM:", err)
		return 1
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.StartTimeout(patience), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))...)
	defer stop()
	chromium, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(chromium); err != nil {
		panic(err)
	}
	return m.tests.Run()
}

type tab struct {
	*testing.T
	ctx context.Context
}

// open shows a page. The test fails if the console complains, as it does of a script's error or a breach of the page's policy.
func open(t *testing.T, address string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(chromium)
	console := chromedp.Console(ctx)
	var listener sync.WaitGroup
	listener.Go(func() {
		for message, err := range console {
			if err == nil && !strings.Contains(message.Text, "net::ERR_") { // a server that has stopped is no fault of the page
				t.Errorf("the console says: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() { closeTab(); listener.Wait() })
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(address))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// await waits until an expression has a value that passes.
func await[T any](p tab, expression, wanted string, passes func(T) bool) {
	p.Helper()
	for end := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
		if err == nil && passes(got) {
			return
		}
		if time.Now().After(end) {
			p.Fatalf("%s\nis %v (error: %v)\nwant %s", expression, got, err, wanted)
		}
	}
}

func expectValue[T comparable](p tab, expression string, want T) {
	p.Helper()
	await(p, expression, fmt.Sprint(want), func(got T) bool { return got == want })
}

func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(" ").replace(/\s+/g, " ").trim()`, selector)
}

// expectText waits until the visible elements that a selector picks show all of some texts.
func (p tab) expectText(selector string, texts ...string) {
	p.Helper()
	await(p, textOf(selector), fmt.Sprintf("%q", texts), func(got string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got, text) })
	})
}

func (p tab) expectCount(selector string, want int) {
	p.Helper()
	expectValue(p, fmt.Sprintf("document.querySelectorAll(%q).length", selector), want)
}

// show brings the tab to the front, since the dashboard rests while it is hidden.
func (p tab) show() {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, cdppage.BringToFront, cdp.Empty{}); err != nil {
		p.Fatal(err)
	}
}

func (p tab) prefer(scheme string) {
	p.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.Fatal(err)
	}
}

// expectToAdapt checks that the page follows the colour scheme, and fits a phone, in this machine's font and in a very wide one.
func (p tab) expectToAdapt() {
	p.Helper()
	const isDark = `getComputedStyle(document.body).backgroundColor.match(/\d+/g).every(part => part < 64)`
	p.prefer("dark")
	expectValue(p, isDark, true)
	p.prefer("light")
	expectValue(p, isDark, false)
	p.do(chromedp.EmulateViewport(360, 700))
	const fits = "document.documentElement.scrollWidth <= innerWidth"
	expectValue(p, fits, true)
	expectValue(p, `Object.assign(document.body.style, {fontFamily: "monospace", letterSpacing: "0.3em"}) && `+fits, true)
}
