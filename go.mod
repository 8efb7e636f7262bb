module github.com/bide/bide

go 1.25.0

ignore node_modules
