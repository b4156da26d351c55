package raw

import (
	"os"
	"strconv"
)

// Release returns the major version of the Neutron that tests are to expect: the lab's, or else 26.
func Release() int {
	if n, err := strconv.Atoi(os.Getenv("LAB_RELEASE")); err == nil {
		return n
	}
	return 26
}
