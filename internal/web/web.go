// Package web holds what berth's two pages share: the dashboard, and the report of a replay. Each has a package
// below this one. Their files are served as they are written, with no build step.
package web

import _ "embed" // for the theme

// Theme is the style sheet of colours, type and boxes, in light and dark.
//
//go:embed theme.css
var Theme string
