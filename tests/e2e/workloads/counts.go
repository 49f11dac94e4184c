// Spends its time in assembly of the standard library's, whose name has no package.
package main

import (
	"os"
	"strings"
)

//go:noinline
func locate(text string) int {
	return strings.Count(text, "\n")
}

func main() {
	text := strings.Repeat("one line\n", 1<<17)
	lines := 0
	for round := 0; round < 20000; round++ {
		lines += locate(text)
	}
	if lines == 0 {
		os.Exit(1)
	}
}
