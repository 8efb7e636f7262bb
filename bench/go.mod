module github.com/bide/bide/bench

go 1.26.0

require github.com/bide/bide v0.0.0

replace github.com/bide/bide => ../
