// Command install prints the path of each named program, installing it if need be.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/holdfast-dev/holdfast/tests/tools"
)

func main() {
	for _, name := range os.Args[1:] {
		path, err := tools.Find(context.Background(), name)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
