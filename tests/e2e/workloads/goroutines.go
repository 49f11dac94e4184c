// Works on the runtime's own stacks in two ways, and on a goroutine's in a function without a frame.
package main

import "time"

var kept []byte

//go:noinline
func allocate() {
	for i := 0; i < 40; i++ {
		kept = make([]byte, 64<<10)
	}
}

//go:noinline
func tellTime() (sum int) {
	for i := 0; i < 4000; i++ {
		sum += time.Now().Nanosecond()
	}
	return sum
}

//go:noinline
func leaf(sum int) int {
	for i := 0; i < 100000; i++ {
		sum = sum*3 + i
	}
	return sum
}

//go:noinline
func count() int { return leaf(1) + 1 }

//go:noinline
func work(done chan int) {
	sum := 0
	for i := 0; i < 600; i++ {
		allocate()
		sum += tellTime() + count()
	}
	done <- sum
}

func main() {
	done := make(chan int)
	go work(done)
	<-done
}
