/* Your bot. uno.h says what a View holds.
 * Standard output carries the answers, so debug with fprintf(stderr, ...). */
#include "uno.h"

static int held(const View *view, Color color) {
    int count = 0;
    for (int i = 0; i < view->hand.count; i++) count += view->hand.items[i].color == color;
    return count;
}

/* Return an index into view->playable, or -1 to draw. */
static int play(const View *view) {
    int best = -1, best_keenness = -1;
    for (int i = 0; i < view->playable.count; i++) {
        Card card = view->playable.items[i];
        /* A wild always fits, so keep it for when nothing else does. */
        int keenness = card.color == NO_COLOR ? 0 : held(view, card.color);
        if (keenness > best_keenness) {
            best = i;
            best_keenness = keenness;
        }
    }
    return best;
}

static Color choose_color(const View *view) {
    Color best = RED;
    for (Color color = YELLOW; color <= BLUE; color++)
        if (held(view, color) > held(view, best)) best = color;
    return best;
}

static int choose_target(const View *view) {
    const int *sizes = view->hand_sizes.items, *opponents = view->opponents.items;
    int best = opponents[0];
    for (int i = 1; i < view->opponents.count; i++)
        if (sizes[opponents[i]] < sizes[best]) best = opponents[i];
    return best;
}

/* Return an index into view->legal_actions. The plays come first, and the last is passive. */
static int decide(const View *view) {
    int passive = view->legal_actions.count - 1;
    const char *first = view->legal_actions.items[0];
    char wanted[32];
    if (view->playable.count > 0) {
        int card = play(view);
        return card < 0 ? passive : card;
    }
    if (is(first, "call-uno") || is(first, "catch")) return 0;
    if (starts_with(first, "color ")) {
        snprintf(wanted, sizeof wanted, "color %s", COLOR_NAMES[choose_color(view)]);
        return find_action(view, wanted);
    }
    if (starts_with(first, "target ")) {
        snprintf(wanted, sizeof wanted, "target %d", choose_target(view));
        return find_action(view, wanted);
    }
    return passive; /* It never challenges a Wild Draw Four. */
}

int main(void) { return answer_every_line(decide); }
