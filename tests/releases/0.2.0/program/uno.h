/* Reads each line of JSON into a View, and prints the answer. You need not change this file. */
#ifndef UNO_H
#define UNO_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { RED, YELLOW, GREEN, BLUE, NO_COLOR } Color;
static const char *const COLOR_NAMES[] = {"red", "yellow", "green", "blue", ""};

typedef struct {
    const char *name;   /* Such as "red-5" or "wild-draw-four". Empty for a hidden card. */
    const char *symbol; /* Such as "5" or "skip", and a wild's whole name. */
    Color color;        /* NO_COLOR for a wild. */
} Card;

typedef struct {
    const char *kind; /* Such as "play", "draw" or "color". */
    Card card;
    Color color;
    int seat, target, amount; /* -1 where they do not apply. */
} Event;

typedef struct { Card *items; int count, room; } Cards;
typedef struct { Event *items; int count, room; } Events;
typedef struct { const char **items; int count, room; } Names;
typedef struct { int *items; int count, room; } Numbers;

/* One decision. Its strings and lists last until you have answered, so copy what you keep. */
typedef struct {
    int game; /* Many games go on at once. Keep what you remember under this number. */
    int seat, seed;
    const char *variant, *scoring;
    int target;
    Names legal_actions;
    Cards playable, hand;
    Card top;
    Color color; /* The colour to match. */
    int direction, draw_pile_size, penalty;
    Numbers hand_sizes, scores; /* By seat. */
    Numbers opponents;          /* Their seats, the next player first. */
    double time_allowed;
    Events events;          /* Since this game's last decision. */
    Numbers ended;          /* Games that you may forget. */
    Cards discards, unseen; /* Empty unless bot.toml includes them. */
} View;

static inline int is(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }

static inline int starts_with(const char *text, const char *start) {
    return *text == *start && strncmp(text, start, strlen(start)) == 0;
}

/* The index of a legal action, or else of the passive one. */
static inline int find_action(const View *view, const char *name) {
    int i = 0;
    while (i < view->legal_actions.count - 1 && !is(view->legal_actions.items[i], name)) i++;
    return i;
}

/* The rest reads JSON in place. Each function moves *at past what it has read. */

static inline const char *read_string(char **at) {
    char *start = *at + 1, *end = start;
    if (**at != '"') { /* null */
        *at += 4;
        return "";
    }
    while (*end != '"') end += *end == '\\' ? 2 : 1;
    *end = '\0';
    *at = end + 1;
    return start;
}

static inline int read_int(char **at) {
    int sign = **at == '-' ? (++*at, -1) : 1, number = 0;
    while (**at >= '0' && **at <= '9') number = 10 * number + (*(*at)++ - '0');
    return sign * number;
}

/* Whether a list or an object has another item. */
static inline int has_next(char **at) {
    char mark = *(*at)++;
    while (**at == ' ') ++*at;
    if (mark == ']' || mark == '}') return 0;
    return **at == ']' || **at == '}' ? (++*at, 0) : 1;
}

static inline const char *read_key(char **at) {
    const char *key = read_string(at);
    while (**at == ':' || **at == ' ') ++*at;
    return key;
}

/* A later release may add fields of any shape. */
static inline void skip_value(char **at) {
    for (int depth = 0; depth > 0 || !strchr(",]}", **at);) {
        if (**at == '"') read_string(at);
        else depth += (**at == '[' || **at == '{') - (**at == ']' || **at == '}'), ++*at;
    }
}

static inline Color color_of(const char *name) {
    Color color = RED;
    while (color < NO_COLOR && !starts_with(name, COLOR_NAMES[color])) color++;
    return color;
}

static inline Card read_card(char **at) {
    const char *name = read_string(at), *dash = strchr(name, '-');
    Color color = color_of(name);
    return (Card){name, color != NO_COLOR && dash ? dash + 1 : name, color};
}

static inline Event read_event(char **at) {
    Event event = {"", {"", "", NO_COLOR}, NO_COLOR, -1, -1, -1};
    while (has_next(at)) {
        const char *key = read_key(at);
        if (is(key, "kind")) event.kind = read_string(at);
        else if (is(key, "seat")) event.seat = read_int(at);
        else if (is(key, "card")) event.card = read_card(at);
        else if (is(key, "color")) event.color = color_of(read_string(at));
        else if (is(key, "target")) event.target = read_int(at);
        else if (is(key, "amount")) event.amount = read_int(at);
        else skip_value(at);
    }
    return event;
}

#define READ_LIST(list, read_item)                                             \
    for (list.count = 0; has_next(at); list.items[list.count++] = read_item(at)) \
        if (list.count == list.room)                                           \
        list.items = realloc(list.items, (list.room += 64) * sizeof *list.items)

static inline void read_view(char **at, View *view) {
    while (has_next(at)) {
        const char *key = read_key(at);
        if (is(key, "game")) view->game = read_int(at);
        else if (is(key, "seat")) view->seat = read_int(at);
        else if (is(key, "seed")) view->seed = read_int(at);
        else if (is(key, "variant")) view->variant = read_string(at);
        else if (is(key, "scoring")) view->scoring = read_string(at);
        else if (is(key, "target")) view->target = read_int(at);
        else if (is(key, "top")) view->top = read_card(at);
        else if (is(key, "color")) view->color = color_of(read_string(at));
        else if (is(key, "direction")) view->direction = read_int(at);
        else if (is(key, "draw_pile_size")) view->draw_pile_size = read_int(at);
        else if (is(key, "penalty")) view->penalty = read_int(at);
        else if (is(key, "time_allowed")) view->time_allowed = strtod(*at, at);
        else if (is(key, "legal_actions")) { READ_LIST(view->legal_actions, read_string); }
        else if (is(key, "playable")) { READ_LIST(view->playable, read_card); }
        else if (is(key, "hand")) { READ_LIST(view->hand, read_card); }
        else if (is(key, "hand_sizes")) { READ_LIST(view->hand_sizes, read_int); }
        else if (is(key, "opponents")) { READ_LIST(view->opponents, read_int); }
        else if (is(key, "scores")) { READ_LIST(view->scores, read_int); }
        else if (is(key, "events")) { READ_LIST(view->events, read_event); }
        else if (is(key, "ended")) { READ_LIST(view->ended, read_int); }
        else if (is(key, "discards")) { READ_LIST(view->discards, read_card); }
        else if (is(key, "unseen")) { READ_LIST(view->unseen, read_card); }
        else skip_value(at);
    }
}

static inline int answer_every_line(int (*decide)(const View *)) {
    static View view;
    size_t room = 4096, length = 0;
    char *line = malloc(room);
    while (fgets(line + length, (int)(room - length), stdin)) {
        length += strlen(line + length);
        if (line[length - 1] != '\n') {
            line = realloc(line, room *= 2);
            continue;
        }
        char *at = line;
        read_view(&at, &view);
        printf("%d\n", decide(&view));
        fflush(stdout); /* Without this, the answer would wait in a buffer. */
        length = 0;
    }
    free(line);
    return 0;
}

#endif
