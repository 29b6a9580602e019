// Reads each line of JSON into a View, and prints the answer. You need not change this file.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
)

var Colors = []string{"red", "yellow", "green", "blue"}

// A Card is its name, such as "red-5" or "wild-draw-four".
type Card string

func (card Card) IsWild() bool { return strings.HasPrefix(string(card), "wild") }

// Color is empty for a wild.
func (card Card) Color() string {
	if card.IsWild() {
		return ""
	}
	color, _, _ := strings.Cut(string(card), "-")
	return color
}

// Symbol is such as "5" or "skip", and a wild's whole name.
func (card Card) Symbol() string { return strings.TrimPrefix(string(card), card.Color()+"-") }

// An Event's fields are empty or nil where they do not apply, or are hidden.
type Event struct {
	Kind   string // Such as "play", "draw" or "color".
	Seat   *int
	Card   Card
	Color  string
	Target *int
	Amount *int
}

// A View is one decision.
type View struct {
	Game         int // Many games go on at once. Keep what you remember under this number.
	Seat         int
	Seed         int64
	Variant      string
	Scoring      string
	Target       int
	LegalActions []string `json:"legal_actions"`
	Playable     []Card
	Hand         []Card
	Top          Card
	Color        string // The colour to match.
	Direction    int
	HandSizes    []int `json:"hand_sizes"` // By seat.
	Opponents    []int // Their seats, the next player first.
	Scores       []int // By seat.
	DrawPileSize int   `json:"draw_pile_size"`
	Penalty      int
	TimeAllowed  float64 `json:"time_allowed"`
	Events       []Event // Since this game's last decision.
	Ended        []int   // Games that you may forget.
	Discards     []Card  // These two are empty unless bot.toml includes them.
	Unseen       []Card
}

func answerEveryLine(decide func(*View) string) {
	lines := json.NewDecoder(os.Stdin)
	for {
		var view View
		if err := lines.Decode(&view); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(decide(&view))
	}
}
