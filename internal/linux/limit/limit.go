// Package limit holds the sizes that are too costly to reach in every run of the tests.
package limit

import (
	"fmt"
	"strconv"
)

// divisor is set only by the linker, in the program that the tests of these limits build.
var divisor string

// Size is a number of bytes.
type Size int64

// Of returns a limit of n bytes.
func Of(n Size) Size {
	by, _ := strconv.Atoi(divisor)
	return n / Size(max(by, 1))
}

func (s Size) String() string {
	if s%(1<<30) == 0 {
		return fmt.Sprintf("%d GiB", s>>30)
	}
	return fmt.Sprintf("%d MiB", s>>20)
}
