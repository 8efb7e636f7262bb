//go:build race

package extracttest

const raceDetector = true
