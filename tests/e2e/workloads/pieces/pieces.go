// A program that is never run.
package main

var sink int

func innermost(value int) int { sink = value; return sink*31 + 7 }

func middle(value int) int { return innermost(value) ^ innermost(sink) }

//go:noinline
func gather(count int) (result int) {
	for i := 0; i < count; i++ {
		result += middle(i)
	}
	return
}

func main() { println(gather(sink)) }
