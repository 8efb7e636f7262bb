package main

import (
	"context"
	"fmt"
	"io"
)

// A tally counts the questions that were called weak.
type tally struct{ weak, all int }

func (t tally) String() string {
	return fmt.Sprintf("%.1f%% of %d", 100*float64(t.weak)/float64(t.all), t.all)
}

// heldOut reports whether an article's questions played no part in choosing the bounds of a weak match. That
// took the first two articles of every four.
func heldOut(article int) bool { return article%4 >= 2 }

// measureWeak loads the even articles of a set, and then the odd ones, and asks each half all held-out questions.
func measureWeak(ctx context.Context, s service, set set, keep bool, table io.Writer) error {
	var covered, uncovered [len(modes)]tally
	for half := range 2 {
		texts := map[string]string{}
		for id, text := range set.texts {
			if set.articles[id]%2 == half {
				texts[id] = text
			}
		}
		collection, err := s.load(ctx, fmt.Sprint("retrieval ", set.name, " half ", half), texts)
		if !keep && collection != "" {
			defer s.drop(collection)
		}
		if err != nil {
			return err
		}
		for _, q := range set.queries {
			article := set.articles[q.relevant[0]]
			for i, mode := range modes {
				if !heldOut(article) || mode.name == "vectors" { // which is judged as the default is
					continue
				}
				_, weak, err := s.search(ctx, collection, q.text, mode.alpha)
				if err != nil {
					return err
				}
				t := &uncovered[i]
				if article%2 == half {
					t = &covered[i]
				}
				if t.all++; weak {
					t.weak++
				}
			}
		}
	}
	fmt.Fprintln(table, "\nset\tsearch\tweak, article left out\tweak, article loaded")
	for i, mode := range modes {
		if covered[i].all > 0 {
			fmt.Fprintf(table, "%s\t%s\t%v\t%v\n", set.name, mode.name, uncovered[i], covered[i])
		}
	}
	return nil
}
