// Package compat keeps releases compatible. Its tests compare the schemas with those
// of the last release, in baseline. The provider's and the function's tests open what
// earlier releases stored, in stored. See docs/reference/compatibility.md.
package compat
