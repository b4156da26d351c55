// Package packages embeds the schemas that the Crossplane packages install, so that
// netpol validates by the very files that a cluster is given.
package packages

import "embed"

// Schemas holds the XRDs, the CRD of the function's input, and the provider's CRDs.
//
//go:embed configuration/xrd-*.yaml function/input/*.yaml provider/crds/*.yaml
var Schemas embed.FS
