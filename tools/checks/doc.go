// Package checks holds the tests of the repository as a whole: its public API, its imports and its manual.
package checks
