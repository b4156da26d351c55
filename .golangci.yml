version: "2"

run:
  build-tags: [e2e]
  timeout: 20m
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gci, gofumpt]
  settings:
    gci:
      sections: [standard, default, localmodule]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errchkjson
    - errname
    - errorlint
    - exhaustive
    - fatcontext
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nakedret
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    depguard:
      # Each layer lists the packages of this module that it may import. A package
      # that no layer names is taken to be pure.
      # No list has the lab, so nothing that is shipped can import it.
      rules:
        # The APIs know only each other.
        apis:
          files:
            - "!$test"
            - "${config-path}/apis/**"
            - "${config-path}/package/**"
          list-mode: lax
          deny: &module
            - {pkg: github.com/provider-neutron/provider-neutron, desc: "imports point inward: see depguard in .golangci.yml"}
          allow:
            - github.com/provider-neutron/provider-neutron/apis/
        # Clients of the outside know nothing of Kubernetes objects.
        clients:
          files:
            - "!$test"
            - "${config-path}/internal/{clients,version}/**"
          list-mode: lax
          deny: *module
          allow:
            - github.com/provider-neutron/provider-neutron/internal/clients/
            - github.com/provider-neutron/provider-neutron/internal/secgroup
            - github.com/provider-neutron/provider-neutron/internal/version$
        # Only what controllers share is listed, so none can import a kind's.
        kinds:
          files:
            - "!$test"
            - "${config-path}/internal/controller/*/**"
          list-mode: lax
          deny: *module
          allow:
            - github.com/provider-neutron/provider-neutron/apis/
            - github.com/provider-neutron/provider-neutron/internal/clients/
            - github.com/provider-neutron/provider-neutron/internal/controller/portattachment/portwatch$
            - github.com/provider-neutron/provider-neutron/internal/controller/shared/
            - github.com/provider-neutron/provider-neutron/internal/enforce$
            - github.com/provider-neutron/provider-neutron/internal/guardrail$
            - github.com/provider-neutron/provider-neutron/internal/plan$
            - github.com/provider-neutron/provider-neutron/internal/plan/portplan$
            - github.com/provider-neutron/provider-neutron/internal/plan/ruleplan$
            - github.com/provider-neutron/provider-neutron/internal/policy$
            - github.com/provider-neutron/provider-neutron/internal/reach$
            - github.com/provider-neutron/provider-neutron/internal/traffic$
            - github.com/provider-neutron/provider-neutron/internal/seal$
            - github.com/provider-neutron/provider-neutron/internal/secgroup
            - github.com/provider-neutron/provider-neutron/internal/textfmt$
        # The provider assembles the controllers.
        provider:
          files:
            - "!$test"
            - "${config-path}/cmd/provider/**"
            - "${config-path}/internal/controller/*.go"
          list-mode: lax
          deny: *module
          allow:
            - github.com/provider-neutron/provider-neutron/apis/
            - github.com/provider-neutron/provider-neutron/internal/clients/
            - github.com/provider-neutron/provider-neutron/internal/controller
            - github.com/provider-neutron/provider-neutron/internal/version$
        # The function never reaches a cloud.
        function:
          files:
            - "!$test"
            - "${config-path}/cmd/function/**"
            - "${config-path}/internal/function/**"
          list-mode: lax
          deny: *module
          allow:
            - github.com/provider-neutron/provider-neutron/apis/
            - github.com/provider-neutron/provider-neutron/internal/function$
            - github.com/provider-neutron/provider-neutron/internal/guardrail$
            - github.com/provider-neutron/provider-neutron/internal/plan
            - github.com/provider-neutron/provider-neutron/internal/policy$
            - github.com/provider-neutron/provider-neutron/internal/seal$
            - github.com/provider-neutron/provider-neutron/internal/secgroup
            - github.com/provider-neutron/provider-neutron/internal/textfmt$
            - github.com/provider-neutron/provider-neutron/internal/version$
        # netpol runs the function, to show just what it would compose.
        netpol:
          files:
            - "!$test"
            - "${config-path}/cmd/netpol/**"
            - "${config-path}/internal/netpol/{cli,manifest,packetlog}/**"
          deny:
            - {pkg: github.com/provider-neutron/provider-neutron/internal/controller, desc: netpol needs no cluster}
            - {pkg: github.com/provider-neutron/provider-neutron/cluster, desc: the lab is not shipped}
        # All else decides and does no I/O, so its libraries are listed too.
        pure:
          files:
            - $all
            - "!$test"
            - "!${config-path}/{apis,cmd,package}/**"
            - "!${config-path}/internal/{clients,controller,function,netpol/cli,netpol/manifest,netpol/packetlog,version}/**"
            # Tools and test support may import anything.
            - "!${config-path}/{cluster,examples}/**"
            - "!${config-path}/internal/{gen,policy/policytest}/**"
          list-mode: strict
          allow:
            - github.com/provider-neutron/provider-neutron/apis/
            - github.com/provider-neutron/provider-neutron/internal/enforce$
            - github.com/provider-neutron/provider-neutron/internal/guardrail$
            - github.com/provider-neutron/provider-neutron/internal/netpol/importer$
            - github.com/provider-neutron/provider-neutron/internal/netpol/preview$
            - github.com/provider-neutron/provider-neutron/internal/plan
            - github.com/provider-neutron/provider-neutron/internal/policy$
            - github.com/provider-neutron/provider-neutron/internal/reach$
            - github.com/provider-neutron/provider-neutron/internal/secgroup
            - github.com/provider-neutron/provider-neutron/internal/textfmt$
            - github.com/provider-neutron/provider-neutron/internal/traffic$
            - github.com/agnivade/levenshtein$
            - github.com/crossplane/crossplane-runtime/v2/pkg/meta$
            - github.com/crossplane/crossplane/apis/
            - github.com/d2lang/dagro$
            - go4.org/netipx$
            - golang.org/x/text/unicode/norm$
            - k8s.io/api/
            - k8s.io/apimachinery/pkg/apis/meta/v1$
            - k8s.io/apimachinery/pkg/labels$
            - k8s.io/apimachinery/pkg/runtime$
            - k8s.io/apimachinery/pkg/types$
            - k8s.io/apimachinery/pkg/util/intstr$
            - k8s.io/apimachinery/pkg/util/sets$
            - k8s.io/apimachinery/pkg/util/validation
            - sigs.k8s.io/yaml$
            - bytes
            - cmp
            - crypto/sha256
            - encoding
            - errors
            - fmt
            - hash/crc32
            - html$
            - iter
            - maps
            - math
            - net/netip
            - path$
            - reflect
            - regexp
            - slices
            - sort
            - strconv
            - strings
            - sync
            - time
            - unicode
        gophercloud:
          files: [$all, "!${config-path}/internal/clients/neutron/**"]
          deny:
            - {pkg: github.com/gophercloud/gophercloud, desc: reach OpenStack through internal/clients/neutron}
        tests:
          files: [$test]
          deny:
            - {pkg: github.com/stretchr/testify, desc: use the standard library and go-cmp}
            - {pkg: github.com/onsi, desc: use the standard library and go-cmp}
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G104 # errcheck covers unchecked errors.
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: early-return
        - name: file-length-limit
          arguments: [{max: 450, skipComments: true, skipBlankLines: true}]

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [errchkjson, gocognit, gosec, unparam]
      # The lab's job is to run programs, read files and call servers that its
      # user names, with throwaway credentials.
      - path: ^(cluster|cmd)/lab/
        linters: [gosec]
        text: "^G(101|107|117|204|301|302|304|306|404|702|703|704|705|706):"
