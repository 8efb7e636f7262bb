// Child reads files for the tests of package extract and its users.
package main

import "github.com/bide/bide/cmd/bide/internal/service/extract"

func main() { extract.RunChild() }
