# The make targets of .ci/run, in jobs that run side by side. e2e-cluster is left out: it needs cgroups v1.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        command:
          - make test
          - make lint check-generated check-monitoring lint-workflows
          - make e2e
          - make e2e-oldest
    container:
      # The lab fetches OpenStack and OVN with apt, and OVN needs root.
      image: debian:12
      # It needs network namespaces and /dev/net/tun, and a process 1 that reaps orphans.
      options: --privileged --init
    steps:
      - name: Install what the image lacks
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - run: ${{ matrix.command }}
      - name: Keep the labs' logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ strategy.job-index }}
          path: .lab/**/*.log
          include-hidden-files: true
          if-no-files-found: ignore
