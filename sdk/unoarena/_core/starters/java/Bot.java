import java.util.List;

// Your bot. Uno.java says what a View holds.
// Standard output carries the answers, so debug with System.err.
public class Bot {
    /** Returns one of view.playable(), or null to draw. */
    static Uno.Card play(Uno.View view) {
        Uno.Card best = null;
        int bestKeenness = -1;
        for (Uno.Card card : view.playable()) {
            // A wild always fits, so keep it for when nothing else does.
            int keenness = card.isWild() ? 0 : held(view, card.color());
            if (keenness > bestKeenness) {
                best = card;
                bestKeenness = keenness;
            }
        }
        return best;
    }

    static int held(Uno.View view, String color) {
        int count = 0;
        for (Uno.Card card : view.hand()) {
            if (card.color().equals(color)) count++;
        }
        return count;
    }

    static String chooseColor(Uno.View view) {
        String best = Uno.COLORS.get(0);
        for (String color : Uno.COLORS) {
            if (held(view, color) > held(view, best)) best = color;
        }
        return best;
    }

    static int chooseTarget(Uno.View view) {
        int best = view.opponents().get(0);
        for (int seat : view.opponents()) {
            if (view.handSizes().get(seat) < view.handSizes().get(best)) best = seat;
        }
        return best;
    }

    /** Returns one of view.legalActions(). The last is passive: it draws, passes or accepts. */
    static String decide(Uno.View view) {
        List<String> legal = view.legalActions();
        String first = legal.get(0), passive = legal.get(legal.size() - 1);
        if (!view.playable().isEmpty()) {
            Uno.Card card = play(view);
            return card == null ? passive : "play " + card.name();
        }
        if (first.equals("call-uno") || first.equals("catch")) return first;
        if (first.startsWith("color ")) return "color " + chooseColor(view);
        if (first.startsWith("target ")) return "target " + chooseTarget(view);
        return passive; // It never challenges a Wild Draw Four.
    }

    public static void main(String[] arguments) throws Exception {
        Uno.answerEveryLine(Bot::decide);
    }
}
