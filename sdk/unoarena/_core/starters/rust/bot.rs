// Your bot. uno.rs says what a View holds.
// Standard output carries the answers, so debug with eprintln!.
mod uno;

use std::cmp::Reverse;
use uno::{Card, View, COLORS};

fn held(view: &View, color: Option<&str>) -> usize {
    view.hand.iter().filter(|card| card.color() == color).count()
}

/// Returns one of view.playable, or None to draw.
fn play(view: &View) -> Option<&Card> {
    // A wild always fits, so keep it for when nothing else does.
    let keenness = |card: &Card| if card.is_wild() { 0 } else { held(view, card.color()) };
    view.playable.iter().min_by_key(|card| Reverse(keenness(card)))
}

fn choose_color(view: &View) -> &str {
    COLORS.into_iter().min_by_key(|color| Reverse(held(view, Some(color)))).unwrap()
}

fn choose_target(view: &View) -> usize {
    *view.opponents.iter().min_by_key(|&&seat| view.hand_sizes[seat]).unwrap()
}

/// Returns one of view.legal_actions. The last is passive: it draws, passes or accepts.
fn decide(view: &View) -> String {
    let first = &view.legal_actions[0];
    let passive = view.legal_actions[view.legal_actions.len() - 1].clone();
    if !view.playable.is_empty() {
        play(view).map_or(passive, |card| format!("play {}", card.name))
    } else if first == "call-uno" || first == "catch" {
        first.clone()
    } else if first.starts_with("color ") {
        format!("color {}", choose_color(view))
    } else if first.starts_with("target ") {
        format!("target {}", choose_target(view))
    } else {
        passive // It never challenges a Wild Draw Four.
    }
}

fn main() {
    uno::answer_every_line(decide);
}
