// Stores pointers while the collector runs, which sends each through the runtime's write barrier.
package main

import "runtime"

type node struct{ next *node }

var nodes [1 << 18]*node

//go:noinline
func link(round int) {
	for i, from := range nodes {
		from.next = nodes[(i*7919+round)%len(nodes)]
	}
}

//go:noinline
func relink() {
	for round := 0; round < 200; round++ {
		link(round)
	}
}

func main() {
	for i := range nodes {
		nodes[i] = new(node)
	}
	go func() {
		for {
			runtime.GC()
		}
	}()
	relink()
}
