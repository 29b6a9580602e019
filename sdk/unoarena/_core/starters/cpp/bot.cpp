// Your bot. uno.hpp says what a View holds.
// Standard output carries the answers, so debug with std::cerr.
#include "uno.hpp"

int held(const View& view, const std::string& color) {
    int count = 0;
    for (const Card& card : view.hand) count += card.color == color;
    return count;
}

// Return one of view.playable, or nothing to draw.
std::optional<Card> play(const View& view) {
    std::optional<Card> best;
    int best_keenness = -1;
    for (const Card& card : view.playable) {
        // A wild always fits, so keep it for when nothing else does.
        int keenness = card.is_wild() ? 0 : held(view, card.color);
        if (keenness > best_keenness) {
            best = card;
            best_keenness = keenness;
        }
    }
    return best;
}

std::string choose_color(const View& view) {
    std::string best = COLORS[0];
    for (const std::string& color : COLORS)
        if (held(view, color) > held(view, best)) best = color;
    return best;
}

int choose_target(const View& view) {
    int best = view.opponents[0];
    for (int seat : view.opponents)
        if (view.hand_sizes[seat] < view.hand_sizes[best]) best = seat;
    return best;
}

// Return one of view.legal_actions. The last is passive: it draws, passes or accepts.
std::string decide(const View& view) {
    const std::string &first = view.legal_actions.front(), &passive = view.legal_actions.back();
    if (!view.playable.empty()) {
        std::optional<Card> card = play(view);
        return card ? "play " + card->name : passive;
    }
    if (first == "call-uno" || first == "catch") return first;
    if (first.starts_with("color ")) return "color " + choose_color(view);
    if (first.starts_with("target ")) return "target " + std::to_string(choose_target(view));
    return passive;  // It never challenges a Wild Draw Four.
}

int main() { answer_every_line(decide); }
