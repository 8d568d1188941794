version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
    - whitespace

  settings:
    # Imports point one way, toward the model. Of the prefixes that match an import, the longest decides.
    depguard:
      rules:
        everywhere:
          deny:
            - pkg: k8s.io/kubernetes
              desc: it breaks go install, and ties berth to one release
        product:
          files: ["**/api/**", "**/cmd/**", "**/internal/**", "!**/internal/testbed/**", "!$test"]
          deny:
            - pkg: berth.dev/berth/internal/testbed
              desc: it is for tests, the demo and the benchmark
            - pkg: sigs.k8s.io/controller-runtime
              desc: only the testbed uses it
            - {pkg: html/template, desc: &bloat it keeps the linker from dropping unused methods and so doubles the binary}
            - {pkg: text/template, desc: *bloat}
            - {pkg: k8s.io/cli-runtime/pkg/genericclioptions, desc: *bloat}
        observer:
          files: ["**/test/faults/observer/**", "!$test"]
          deny:
            - pkg: berth.dev/berth/internal
              desc: it must share no logic with what it judges
        api:
          files: ["**/api/**"]
          deny:
            - pkg: berth.dev/berth/internal
              desc: other programs import the API
        model:
          files: ["**/internal/model/**", "**/internal/reason/**", "!$test"]
          list-mode: lax
          allow: [berth.dev/berth/api, berth.dev/berth/internal/reason]
          deny:
            - pkg: berth.dev/berth
              desc: the model stands on the API and reasons alone
        rules:
          files: ["**/internal/rules/**", "!$test"]
          list-mode: lax
          allow: [berth.dev/berth/api, berth.dev/berth/internal/model, berth.dev/berth/internal/reason, berth.dev/berth/internal/rules]
          deny:
            - pkg: berth.dev/berth
              desc: rules stand on the model alone
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - berth.dev/berth/internal/config
            - berth.dev/berth/internal/engine
            - berth.dev/berth/internal/heap
            - berth.dev/berth/internal/model
            - berth.dev/berth/internal/reason
            - berth.dev/berth/internal/rules
          deny:
            - {pkg: berth.dev/berth/internal, desc: drivers import the engine and never the reverse}
            - {pkg: k8s.io/client-go, desc: &pure the engine does no I/O and has no random source}
            - {pkg: math/rand, desc: *pure}
            - {pkg: net, desc: *pure}
            - {pkg: os, desc: *pure}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks: [all]

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [revive]
        text: exported method \w+\.Code should have comment # the Reason interface has it

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [berth.dev/berth]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
