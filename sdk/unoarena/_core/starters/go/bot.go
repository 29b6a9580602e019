// Your bot. uno.go says what a View holds.
// Standard output carries the answers, so debug with log.Println.
package main

import (
	"fmt"
	"strings"
)

func held(view *View, color string) int {
	count := 0
	for _, card := range view.Hand {
		if card.Color() == color {
			count++
		}
	}
	return count
}

// play returns one of view.Playable, or "" to draw.
func play(view *View) Card {
	best, bestKeenness := Card(""), -1
	for _, card := range view.Playable {
		keenness := held(view, card.Color())
		if card.IsWild() {
			keenness = 0 // A wild always fits, so keep it for when nothing else does.
		}
		if keenness > bestKeenness {
			best, bestKeenness = card, keenness
		}
	}
	return best
}

func chooseColor(view *View) string {
	best := Colors[0]
	for _, color := range Colors {
		if held(view, color) > held(view, best) {
			best = color
		}
	}
	return best
}

func chooseTarget(view *View) int {
	best := view.Opponents[0]
	for _, seat := range view.Opponents {
		if view.HandSizes[seat] < view.HandSizes[best] {
			best = seat
		}
	}
	return best
}

// decide returns one of view.LegalActions. The last is passive: it draws, passes or accepts.
func decide(view *View) string {
	first, passive := view.LegalActions[0], view.LegalActions[len(view.LegalActions)-1]
	switch {
	case len(view.Playable) > 0:
		if card := play(view); card != "" {
			return "play " + string(card)
		}
	case first == "call-uno" || first == "catch":
		return first
	case strings.HasPrefix(first, "color "):
		return "color " + chooseColor(view)
	case strings.HasPrefix(first, "target "):
		return fmt.Sprint("target ", chooseTarget(view))
	}
	return passive // It never challenges a Wild Draw Four.
}

func main() { answerEveryLine(decide) }
