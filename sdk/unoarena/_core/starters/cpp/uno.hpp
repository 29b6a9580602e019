// Reads each line of JSON into a View, and prints the answer. You need not change this file.
#pragma once

#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

inline const std::vector<std::string> COLORS = {"red", "yellow", "green", "blue"};

struct Card {
    std::string name;    // Such as "red-5" or "wild-draw-four". Empty for a hidden card.
    std::string color;   // Empty for a wild.
    std::string symbol;  // Such as "5" or "skip", and a wild's whole name.
    bool is_wild() const { return color.empty(); }
};

struct Event {
    std::string kind;  // Such as "play", "draw" or "color".
    Card card;
    std::string color;
    int seat = -1, target = -1, amount = -1;  // -1 where they do not apply.
};

// One decision.
struct View {
    int game = 0;  // Many games go on at once. Keep what you remember under this number.
    int seat = 0, seed = 0, target = 0;
    std::string variant, scoring;
    std::vector<std::string> legal_actions;
    std::vector<Card> playable, hand;
    Card top;
    std::string color;  // The colour to match.
    int direction = 1, draw_pile_size = 0, penalty = 0;
    std::vector<int> hand_sizes, scores;  // By seat.
    std::vector<int> opponents;           // Their seats, the next player first.
    double time_allowed = 0;
    std::vector<Event> events;           // Since this game's last decision.
    std::vector<int> ended;              // Games that you may forget.
    std::vector<Card> discards, unseen;  // Empty unless bot.toml includes them.
};

class JsonReader {
  public:
    explicit JsonReader(char* line) : at(line) {}

    void read(View& view) {
        while (has_next()) {
            std::string_view key = read_key();
            if (key == "game") read(view.game);
            else if (key == "seat") read(view.seat);
            else if (key == "seed") read(view.seed);
            else if (key == "variant") read(view.variant);
            else if (key == "scoring") read(view.scoring);
            else if (key == "target") read(view.target);
            else if (key == "legal_actions") read(view.legal_actions);
            else if (key == "playable") read(view.playable);
            else if (key == "hand") read(view.hand);
            else if (key == "top") read(view.top);
            else if (key == "color") read(view.color);
            else if (key == "direction") read(view.direction);
            else if (key == "hand_sizes") read(view.hand_sizes);
            else if (key == "opponents") read(view.opponents);
            else if (key == "penalty") read(view.penalty);
            else if (key == "scores") read(view.scores);
            else if (key == "draw_pile_size") read(view.draw_pile_size);
            else if (key == "time_allowed") view.time_allowed = std::strtod(at, &at);
            else if (key == "events") read(view.events);
            else if (key == "ended") read(view.ended);
            else if (key == "discards") read(view.discards);
            else if (key == "unseen") read(view.unseen);
            else skip();
        }
    }

  private:
    char* at;

    void read(Event& event) {
        while (has_next()) {
            std::string_view key = read_key();
            if (key == "kind") read(event.kind);
            else if (key == "seat") read(event.seat);
            else if (key == "card") read(event.card);
            else if (key == "color") read(event.color);
            else if (key == "target") read(event.target);
            else if (key == "amount") read(event.amount);
            else skip();
        }
    }

    void read(Card& card) {
        card.symbol = card.name = read_text();
        if (card.name.starts_with("wild")) return;
        card.color = card.name.substr(0, card.name.find('-'));
        card.symbol = card.name.substr(card.name.find('-') + 1);
    }

    void read(int& number) { number = static_cast<int>(std::strtol(at, &at, 10)); }
    void read(std::string& text) { text = read_text(); }

    template <typename Item>
    void read(std::vector<Item>& list) {
        while (has_next()) read(list.emplace_back());
    }

    std::string_view read_text() {
        if (*at != '"') return skip(), "";  // null
        const char* start = ++at;
        while (*at != '"') at += *at == '\\' ? 2 : 1;
        return {start, static_cast<size_t>(at++ - start)};
    }

    std::string_view read_key() {
        std::string_view key = read_text();
        while (*at == ':' || *at == ' ') ++at;
        return key;
    }

    // Whether a list or an object has another item.
    bool has_next() {
        if (closes(*at++)) return false;
        while (*at == ' ') ++at;
        return closes(*at) ? (++at, false) : true;
    }

    // A later release may add fields of any shape.
    void skip() {
        for (int depth = 0; depth > 0 || (*at != ',' && !closes(*at));) {
            if (*at == '"') read_text();
            else depth += (*at == '[' || *at == '{') - closes(*at), ++at;
        }
    }

    static bool closes(char mark) { return mark == ']' || mark == '}'; }
};

inline void answer_every_line(std::string (*decide)(const View&)) {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
        View view;
        JsonReader(line.data()).read(view);
        std::cout << decide(view) << std::endl;  // endl flushes, or the answer would wait.
    }
}
