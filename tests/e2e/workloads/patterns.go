// Spends its time in the standard library and the runtime, which it reaches from one function.
package main

import (
	"regexp"
	"strings"
)

//go:noinline
func validate(line string) bool {
	return regexp.MustCompile(`^[a-z]+(,[a-z]+)*$`).MatchString(strings.ToLower(line))
}

func main() {
	for i := 0; i < 50000; i++ {
		validate("Alpha,Beta,Gamma,Delta")
	}
}
