// Reads each line of JSON into a View, and prints the answer. You need not change this file.
#![allow(dead_code)]

pub const COLORS: [&str; 4] = ["red", "yellow", "green", "blue"];

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    /// Such as "red-5" or "wild-draw-four".
    pub name: String,
}

impl Card {
    pub fn is_wild(&self) -> bool {
        self.name.starts_with("wild")
    }

    pub fn color(&self) -> Option<&str> {
        self.name.split('-').next().filter(|_| !self.is_wild())
    }

    /// Such as "5" or "skip", and a wild's whole name.
    pub fn symbol(&self) -> &str {
        &self.name[self.color().map_or(0, |color| color.len() + 1)..]
    }
}

/// What does not apply, or is hidden, is None.
#[derive(Clone, Debug)]
pub struct Event {
    /// Such as "play", "draw" or "color".
    pub kind: String,
    pub seat: Option<usize>,
    pub card: Option<Card>,
    pub color: Option<String>,
    pub target: Option<usize>,
    pub amount: Option<usize>,
}

/// One decision.
#[derive(Clone, Debug)]
pub struct View {
    /// Many games go on at once. Keep what you remember under this number.
    pub game: usize,
    pub seat: usize,
    pub seed: usize,
    pub variant: String,
    pub scoring: String,
    pub target: usize,
    pub legal_actions: Vec<String>,
    pub playable: Vec<Card>,
    pub hand: Vec<Card>,
    pub top: Card,
    /// The colour to match.
    pub color: Option<String>,
    pub direction: i32,
    /// By seat, as are the scores.
    pub hand_sizes: Vec<usize>,
    pub scores: Vec<usize>,
    /// Their seats, the next player first.
    pub opponents: Vec<usize>,
    pub draw_pile_size: usize,
    pub penalty: usize,
    pub time_allowed: f64,
    /// Since this game's last decision.
    pub events: Vec<Event>,
    /// Games that you may forget.
    pub ended: Vec<usize>,
    /// These two are empty unless bot.toml includes them.
    pub discards: Vec<Card>,
    pub unseen: Vec<Card>,
}

pub fn answer_every_line(decide: fn(&View) -> String) {
    for line in std::io::stdin().lines() {
        let view = read(&mut line.unwrap().as_str()).view().expect("a field is missing");
        println!("{}", decide(&view));
    }
}

/// The standard library has no reader of JSON. This one takes any fields that a later release adds.
enum Json<'a> {
    Word(&'a str),
    Text(&'a str),
    /// An object's keys and values take turns.
    Items(Vec<Json<'a>>),
}

fn read<'a>(rest: &mut &'a str) -> Json<'a> {
    let text = rest.trim_start_matches(|mark| matches!(mark, ' ' | ',' | ':'));
    let bytes = text.as_bytes();
    if let b'[' | b'{' = bytes[0] {
        let mut items = Vec::new();
        *rest = &text[1..];
        while !matches!(rest.as_bytes()[0], b']' | b'}') {
            items.push(read(rest));
        }
        *rest = &rest[1..];
        return Json::Items(items);
    }
    if bytes[0] == b'"' {
        let mut end = 1;
        while bytes[end] != b'"' {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        *rest = &text[end + 1..];
        return Json::Text(&text[1..end]);
    }
    let end = text.find(|mark| matches!(mark, ',' | ']' | '}')).unwrap();
    *rest = &text[end..];
    Json::Word(&text[..end])
}

impl Json<'_> {
    fn items(&self) -> &[Self] {
        if let Json::Items(items) = self { items } else { &[] }
    }

    fn get(&self, key: &str) -> &Self {
        let named = |pair: &&[Self]| matches!(pair[0], Json::Text(name) if name == key);
        self.items().chunks(2).find(named).map_or(&Json::Word("null"), |pair| &pair[1])
    }

    fn list<T>(&self, key: &str, convert: fn(&Self) -> Option<T>) -> Vec<T> {
        self.get(key).items().iter().filter_map(convert).collect()
    }

    fn number<T: std::str::FromStr>(&self) -> Option<T> {
        if let Json::Word(word) = self { word.parse().ok() } else { None }
    }

    fn text(&self) -> Option<String> {
        if let Json::Text(text) = self { Some(text.to_string()) } else { None }
    }

    fn card(&self) -> Option<Card> {
        Some(Card { name: self.text()? })
    }

    fn event(&self) -> Option<Event> {
        Some(Event {
            kind: self.get("kind").text()?,
            seat: self.get("seat").number(),
            card: self.get("card").card(),
            color: self.get("color").text(),
            target: self.get("target").number(),
            amount: self.get("amount").number(),
        })
    }

    fn view(&self) -> Option<View> {
        Some(View {
            game: self.get("game").number()?,
            seat: self.get("seat").number()?,
            seed: self.get("seed").number()?,
            variant: self.get("variant").text()?,
            scoring: self.get("scoring").text()?,
            target: self.get("target").number()?,
            legal_actions: self.list("legal_actions", Self::text),
            playable: self.list("playable", Self::card),
            hand: self.list("hand", Self::card),
            top: self.get("top").card()?,
            color: self.get("color").text(),
            direction: self.get("direction").number()?,
            hand_sizes: self.list("hand_sizes", Self::number),
            scores: self.list("scores", Self::number),
            opponents: self.list("opponents", Self::number),
            draw_pile_size: self.get("draw_pile_size").number()?,
            penalty: self.get("penalty").number()?,
            time_allowed: self.get("time_allowed").number()?,
            events: self.list("events", Self::event),
            ended: self.list("ended", Self::number),
            discards: self.list("discards", Self::card),
            unseen: self.list("unseen", Self::card),
        })
    }
}
