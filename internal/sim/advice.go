package sim

import (
	"cmp"
	"fmt"
	"slices"
)

// advice says which policy to choose, a sentence for each kind of server.
func (r *Report) advice() []string {
	if r.Jobs != nil {
		return jobsAdvice(r.Jobs)
	}
	best, ok := freshest(r.Crowds)
	if !ok {
		return []string{"No policy both serves this crowd and brings it back to normal. Add capacity, or lengthen the interval."}
	}
	choose := func(c CrowdResult) string {
		return fmt.Sprintf("%s: its data is %s old on average, and %s of its polls fail.",
			c.Policy, seconds(c.Staleness), percent(c.Failed))
	}
	advice := []string{"Of the policies that cope and recover, the freshest is " + choose(best)}
	unpaced := slices.DeleteFunc(slices.Clone(r.Crowds), func(c CrowdResult) bool { return c.Paced })
	switch second, ok := freshest(unpaced); {
	case !best.Paced:
		return advice
	case ok:
		return append(advice, "If you cannot change the server, choose "+choose(second))
	default:
		return append(advice, "No policy copes without a pacer. bide proxy puts one before any server.")
	}
}

// freshest goes by the age of the data, since failures, slow replies and long gaps all add to it. A
// policy whose polls go on failing has not coped, even if it recovers once the fault is over.
func freshest(crowds []CrowdResult) (best CrowdResult, ok bool) {
	for _, c := range crowds {
		if c.Recovery != nil && c.SettledFailed < 0.5 && (!ok || c.Staleness < best.Staleness) {
			best, ok = c, true
		}
	}
	return best, ok
}

// jobsAdvice ranks policies that never give up by requests times lag. A timer can trade one for the
// other, but cannot lower their product.
func jobsAdvice(jobs []JobsResult) (advice []string) {
	safe := slices.DeleteFunc(slices.Clone(jobs), func(j JobsResult) bool { return j.When == "" || j.FalseTimeouts > 0 })
	slices.SortStableFunc(safe, func(a, b JobsResult) int {
		return cmp.Compare(a.RequestsPerJob**a.MeanLag, b.RequestsPerJob**b.MeanLag)
	})
	advised := map[string]bool{}
	for _, j := range safe {
		if !advised[j.When] {
			advised[j.When] = true
			advice = append(advice, fmt.Sprintf("%s, choose %s: %s requests a job, and a mean lag of %s.",
				j.When, j.Policy, number(j.RequestsPerJob), seconds(*j.MeanLag)))
		}
	}
	return advice
}
