import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Reads each line of JSON into a View, and prints the answer. You need not change this file. */
public class Uno {
    public static final List<String> COLORS = List.of("red", "yellow", "green", "blue");

    /** Its name is such as "red-5" or "wild-draw-four". */
    public record Card(String name) {
        public boolean isWild() { return name.startsWith("wild"); }

        /** Empty for a wild. */
        public String color() { return isWild() ? "" : name.substring(0, name.indexOf('-')); }

        /** Such as "5" or "skip", and a wild's whole name. */
        public String symbol() { return isWild() ? name : name.substring(name.indexOf('-') + 1); }
    }

    /** Its kind is such as "play" or "draw". What does not apply, or is hidden, is null. */
    public record Event(
        String kind, Integer seat, Card card, String color, Integer target, Integer amount) {}

    /** One decision. */
    public record View(
        int game, // Many games go on at once. Keep what you remember under this number.
        int seat, int seed, String variant, String scoring, int target,
        List<String> legalActions, List<Card> playable, List<Card> hand, Card top,
        String color, // The colour to match.
        int direction, int drawPileSize, int penalty, double timeAllowed,
        List<Integer> handSizes, List<Integer> scores, // By seat.
        List<Integer> opponents, // Their seats, the next player first.
        List<Event> events, // Since this game's last decision.
        List<Integer> ended, // Games that you may forget.
        List<Card> discards, List<Card> unseen // Empty unless bot.toml includes them.
    ) {}

    public static void answerEveryLine(Function<View, String> decide) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.print(decide.apply(view((Map<?, ?>) new Json(line).read())) + "\n");
            System.out.flush(); // Without this, the answer could wait in a buffer.
        }
    }

    private static View view(Map<?, ?> it) {
        return new View(
            number(it.get("game")), number(it.get("seat")), number(it.get("seed")),
            (String) it.get("variant"), (String) it.get("scoring"), number(it.get("target")),
            list(it.get("legal_actions"), String.class::cast), list(it.get("playable"), Uno::card),
            list(it.get("hand"), Uno::card), card(it.get("top")), (String) it.get("color"),
            number(it.get("direction")), number(it.get("draw_pile_size")),
            number(it.get("penalty")), (Double) it.get("time_allowed"),
            list(it.get("hand_sizes"), Uno::number), list(it.get("scores"), Uno::number),
            list(it.get("opponents"), Uno::number), list(it.get("events"), Uno::event),
            list(it.get("ended"), Uno::number),
            list(it.get("discards"), Uno::card), list(it.get("unseen"), Uno::card));
    }

    private static Event event(Object value) {
        Map<?, ?> it = (Map<?, ?>) value;
        return new Event(
            (String) it.get("kind"), number(it.get("seat")), card(it.get("card")),
            (String) it.get("color"), number(it.get("target")), number(it.get("amount")));
    }

    private static Card card(Object name) { return name == null ? null : new Card((String) name); }

    private static Integer number(Object it) { return it == null ? null : ((Double) it).intValue(); }

    private static <T> List<T> list(Object items, Function<Object, T> convert) {
        List<T> list = new ArrayList<>();
        if (items != null) for (Object item : (List<?>) items) list.add(convert.apply(item));
        return list;
    }

    /** The JDK has no reader of JSON. This one takes any fields that a later release adds. */
    private static class Json {
        private final String text;
        private int at = 0;

        Json(String text) { this.text = text; }

        Object read() {
            while (text.charAt(at) == ' ' || text.charAt(at) == ':') at++;
            int start = at;
            if (text.charAt(at) == '{') {
                Map<Object, Object> fields = new HashMap<>();
                while (hasNext()) fields.put(read(), read());
                return fields;
            }
            if (text.charAt(at) == '[') {
                List<Object> items = new ArrayList<>();
                while (hasNext()) items.add(read());
                return items;
            }
            if (text.charAt(at) == '"') {
                for (at++; text.charAt(at) != '"'; at++) if (text.charAt(at) == '\\') at++;
                return text.substring(start + 1, at++);
            }
            while (text.charAt(at) != ',' && !closes()) at++;
            String word = text.substring(start, at);
            return switch (word) {
                case "null" -> null;
                case "true", "false" -> Boolean.valueOf(word);
                default -> Double.valueOf(word);
            };
        }

        private boolean hasNext() {
            if (!closes()) at++;
            if (!closes()) return true;
            at++;
            return false;
        }

        private boolean closes() { return text.charAt(at) == ']' || text.charAt(at) == '}'; }
    }
}
