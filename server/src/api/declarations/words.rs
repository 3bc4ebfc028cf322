//! Cuts a line of C++ into words, and takes lists of words apart.

/// The names in `int a = 1, *b[2]`.
pub(super) fn declarators<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let name = |part: &[&'a str]| {
        let last = part.iter().take_while(|word| !matches!(**word, "=" | "[" | ":")).last();
        last.copied().filter(|word| is_name(word))
    };
    split_at_commas(words, true).into_iter().filter_map(name).collect()
}

pub(super) fn split_at_commas<'a, 'b>(
    words: &'b [&'a str],
    angles_nest: bool,
) -> Vec<&'b [&'a str]> {
    let mut depth = 0;
    let is_separator = |word: &&str| {
        depth += if angles_nest || matches!(*word, "(" | ")") { nesting(word) } else { 0 };
        *word == "," && depth <= 0
    };
    words.split(is_separator).collect()
}

pub(super) fn nesting(word: &str) -> i32 {
    i32::from(matches!(word, "(" | "<")) - i32::from(matches!(word, ")" | ">"))
}

/// `extern int f ( char * p )` as `int f(char* p)`.
pub(super) fn prototype(words: &[&str]) -> String {
    let is_noise = |word: &str| {
        matches!(word, "extern" | "\"C\"" | "static" | "inline" | "constexpr" | "enum" | "struct")
            || matches!(word, "__inline__" | "__inline" | "__forceinline__" | "__restrict__")
            || matches!(word, "__device__" | "__host__")
            || word.ends_with("_EXPORT")
    };
    let mut text = String::new();
    for word in words.iter().filter(|word| !is_noise(word)) {
        let is_tight = matches!(*word, "(" | ")" | "," | "*" | "&" | "[" | "]" | "<" | ">" | "::");
        if !(text.is_empty() || text.ends_with(['(', '[', '<', ':', '-']) || is_tight) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

/// Names, numbers, literals, `::`, and single characters.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let length = match first {
            '"' | '\'' => {
                let mut escaped = false;
                let closes = |letter: char| {
                    let closes = letter == first && !escaped;
                    escaped = letter == '\\' && !escaped;
                    closes
                };
                rest[1..].find(closes).map_or(rest.len(), |at| at + 2)
            }
            '0'..='9' => rest.find(|c| !is_part(c) && c != '\'' && c != '.').unwrap_or(rest.len()),
            _ if is_part(first) => rest.find(|letter| !is_part(letter)).unwrap_or(rest.len()),
            _ if rest.starts_with("::") => 2,
            _ => first.len_utf8(),
        };
        let (word, after) = rest.split_at(length);
        rest = after;
        Some(word)
    })
}
