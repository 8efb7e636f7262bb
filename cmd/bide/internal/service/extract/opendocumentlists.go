package extract

import (
	"cmp"
	"strings"
)

// An openList is the list that is being read.
type openList struct {
	style   *node
	counter *listCounter
	depth   int // from 1
}

func (w *openWalker) readList(n *node) {
	outer := w.list
	defer func() { w.list = outer }()
	style := n.attr("style-name")
	w.list.style = cmp.Or(w.styles.lists[style], outer.style)
	if w.list.depth++; outer.depth == 0 {
		w.list.counter = cmp.Or(w.counters["#"+n.attr("continue-list")], &listCounter{})
		if earlier := w.counters[style]; earlier != nil && n.attr("continue-numbering") == "true" {
			w.list.counter = earlier
		}
		w.counters[style] = w.list.counter
		if id := n.attr("id"); id != "" {
			w.counters["#"+id] = w.list.counter
		}
	}
	for _, item := range n.children {
		// An item that holds only a deeper list shows no number, and a list's header never does.
		if item.name == "list-item" && (item.child("p") != nil || item.child("h") != nil) {
			w.label = countItem(w.list.counter, w.list.style, listLevel(w.list.depth-1), item)
		}
		w.walk(item)
	}
}

// countItem counts an item of a list or a heading, and returns its number if it shows one.
func countItem(counter *listCounter, style *node, level int, item *node) string {
	if style == nil {
		return ""
	}
	var levels [listLevels]*node
	for _, n := range style.children {
		if n.name != "" {
			levels[listLevel(n.number("level")-1)] = n
		}
	}
	if item.attr("start-value") != "" {
		counter.restart(level, item.number("start-value"))
	}
	counter.next(level, func(i int) int {
		if levels[i].attr("start-value") == "" {
			return 1
		}
		return levels[i].number("start-value")
	})

	own := levels[level]
	if own.attr("num-format") == "" {
		font := own.child("text-properties")
		return bulletLabel(cmp.Or(font.attr("font-name"), font.attr("font-family")), own.attr("bullet-char"))
	}
	var numbers []string
	for i := level - min(max(own.number("display-levels"), 1)-1, level); i <= level; i++ {
		if format := levels[i].attr("num-format"); format != "" {
			numbers = append(numbers, numeral(counter.values[i], format))
		}
	}
	return own.attr("num-prefix") + strings.Join(numbers, ".") + own.attr("num-suffix")
}
