version: "2"
run:
  timeout: 15m
  build-tags: [soak]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gocritic, gosec, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    # The layers of docs/architecture.md. Each may import those before it.
    depguard:
      rules:
        format:
          files: ["**/internal/format/**", "!$test"]
          list-mode: lax
          allow: [github.com/holdfast-dev/holdfast/internal/format]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/internal, desc: the stored formats depend on nothing else}
        generator:
          files: ["**/internal/generator/**", "!$test"]
          list-mode: lax
          allow: [github.com/holdfast-dev/holdfast/internal/generator]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/internal, desc: a generator depends only on other generators}
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/holdfast-dev/holdfast/api
            - github.com/holdfast-dev/holdfast/backend$
            - github.com/holdfast-dev/holdfast/internal/core
            - github.com/holdfast-dev/holdfast/internal/format
            - github.com/holdfast-dev/holdfast/internal/generator
            - github.com/Masterminds/sprig
            - github.com/fluxcd/kustomize-controller/api
            - github.com/fluxcd/pkg/apis
            - k8s.io/api/
            - k8s.io/apimachinery
            - k8s.io/utils/ptr
            - sigs.k8s.io/structured-merge-diff
            - sigs.k8s.io/yaml
          deny:
            - {pkg: context, desc: the core does no I/O}
            - {pkg: os, desc: the core does no I/O}
            - {pkg: net/http, desc: the core does no I/O}
            - {pkg: crypto/rand, desc: randomness comes from a job or from the nonce}
            - {pkg: math/rand, desc: randomness comes from a job or from the nonce}
        provider:
          files: ["**/internal/provider/**", "!$test"]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/internal/kube, desc: that is a higher layer}
            - {pkg: github.com/holdfast-dev/holdfast/internal/broker, desc: that is a higher layer}
            - {pkg: github.com/holdfast-dev/holdfast/internal/cli, desc: that is a higher layer}
            - {pkg: github.com/holdfast-dev/holdfast/controllers, desc: that is a higher layer}
        kube:
          files: ["**/internal/kube/**", "!$test"]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/internal/broker, desc: that is a higher layer}
            - {pkg: github.com/holdfast-dev/holdfast/internal/cli, desc: that is a higher layer}
            - {pkg: github.com/holdfast-dev/holdfast/controllers, desc: that is a higher layer}
        broker:
          files: ["**/internal/broker/**", "!$test"]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/internal/cli, desc: that is a higher layer}
            - {pkg: github.com/holdfast-dev/holdfast/controllers, desc: that is a higher layer}
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/controllers, desc: what both need belongs in internal/kube}
        controllers:
          files: ["**/controllers/**", "!$test"]
          deny:
            - {pkg: github.com/holdfast-dev/holdfast/controllers, desc: what two reconcilers need belongs in internal/kube or internal/broker}
            - {pkg: github.com/holdfast-dev/holdfast/internal/cli, desc: what both need belongs in internal/kube}
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|NewTimer|NewTicker)$
          msg: the core takes the time from its facts
    staticcheck:
      # Messages begin with kinds such as Secret, which keep their capital.
      checks: [all, -ST1005]
  exclusions:
    presets: [comments]
    rules:
      # Test and build code runs programs, reads files by computed path, and seeds its randomness.
      - path: (^tests/|^hack/|_test\.go$)
        linters: [gosec]
      - path-except: ^internal/core/
        linters: [forbidigo]
      - path: _test\.go$
        linters: [forbidigo]
      - linters: [revive]
        text: ^error-strings
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/holdfast-dev/holdfast]
