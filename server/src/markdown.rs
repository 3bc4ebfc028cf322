//! Writes Markdown in which the user's text stays text.

use std::fmt::Write;

use serde_json::Value;

/// A hover or a report: blocks that are added in order.
#[derive(Default)]
pub(crate) struct Markdown {
    blocks: Vec<String>,
}

impl Markdown {
    /// Adds a paragraph whose foreign parts went through [`escape`] or [`code`].
    pub(crate) fn paragraph(&mut self, markup: impl Into<String>) {
        self.blocks.push(markup.into());
    }

    /// Adds a fenced block that nothing inside it can close.
    pub(crate) fn fence(&mut self, language: &str, text: &str) {
        let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
        self.blocks.push(format!("{fence}{language}\n{}\n{fence}", text.trim_end()));
    }

    pub(crate) fn finish(self) -> String {
        self.blocks.join("\n\n")
    }
}

/// Prose as text. Only what can start markup is escaped, since Neovim shows the backslashes.
pub(crate) fn escape(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let mut escaped = String::with_capacity(text.len());
    for (index, &character) in characters.iter().enumerate() {
        let is_word = |index: usize| characters.get(index).is_some_and(|c| c.is_alphanumeric());
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '&' | '~' | '|' | '$' => true,
            '_' => !(index > 0 && is_word(index - 1) && is_word(index + 1)),
            // A bare address becomes a link: `https://a.b`, `www.a.b` and `a@b.c`.
            ':' => characters[index..].starts_with(&[':', '/', '/']),
            '.' => index >= 3 && characters[index - 3..index].iter().all(|c| "wW".contains(*c)),
            '@' => index > 0 && !characters[index - 1].is_whitespace(),
            '#' | '>' | '-' | '+' | '=' => index == 0,
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// One of cuhip's own sentences, in which backticks mark code and nothing else is markup.
pub(crate) fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return escape(text);
    }
    let parts = text.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { escape(part) } else { code(part) }).collect()
}

/// A message for the editor to show. VS Code makes links, also to commands, of `[a](b)` in one.
pub(crate) fn without_links(message: &str) -> String {
    message.replace("](", "] (")
}

/// An inline code span.
pub(crate) fn code(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A link that runs one of the server's commands.
pub(crate) fn command_link(label: &str, command: &str, argument: &Value) -> String {
    format!("[{}]({})", escape(label), command_uri(command, argument))
}

pub(crate) fn command_uri(command: &str, argument: &Value) -> String {
    // VS Code decodes the query twice, so a percent sign in a URI must not look like one.
    let json = format!("[{argument}]").replace('%', "\\u0025");
    let mut query = String::new();
    for byte in json.bytes() {
        match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => query.push(byte as char),
            _ => _ = write!(query, "%{byte:02X}"),
        }
    }
    format!("command:{command}?{query}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_cannot_become_markup() {
        assert_eq!(escape("# [a](b) <i> *x*\nsm_90 __k"), r"\# \[a\](b) \<i> \*x\* sm_90 \_\_k");
        assert_eq!(escape("http://a.b www.a.b a@b.c a: @b"), r"http\://a.b www\.a.b a\@b.c a: @b");
        assert_eq!(code("a`\n[b](c)"), "`` a` [b](c) ``");
        assert_eq!(prose("use `a<b>` or <b>"), r"use `a<b>` or \<b>");
        assert_eq!(prose("odd ` [x](y)"), r"odd \` \[x\](y)");
        let mut markdown = Markdown::default();
        markdown.fence("text", "```\n[a](b)");
        assert_eq!(markdown.finish(), "````text\n```\n[a](b)\n````");
    }
}
