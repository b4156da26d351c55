# Publishes the three packages and netpol for a tag such as v1.2.3, once CI has passed on it.
# Set the variable REGISTRY (a host and a path), and the secrets REGISTRY_USERNAME
# and REGISTRY_PASSWORD, on the repository or on its environment "release".
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    environment: release
    permissions:
      contents: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - name: Log in to the registry
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          : "${REGISTRY:?set the variable REGISTRY to a host and a path}"
          printf %s "$PASSWORD" | docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          # A release is built from source alone.
          cache: false
      - run: make release REGISTRY="$REGISTRY" VERSION="$GITHUB_REF_NAME"
      - run: make publish REGISTRY="$REGISTRY" VERSION="$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes 'See CHANGELOG.md.' _output/netpol_* _output/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
