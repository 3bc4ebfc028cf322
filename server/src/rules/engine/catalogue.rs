//! The rules by name, as users write them in settings, in comments and on the command line.

use crate::rules::{RULES, Rule, to_cuda};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no rule `{name}`; the nearest is `{nearest}`")]
pub struct UnknownRule {
    name: String,
    pub nearest: &'static str,
}

impl Rule {
    /// Every rule, of a port in either direction, in the order of their names.
    pub fn all() -> impl Iterator<Item = &'static Rule> {
        let mut all: Vec<&Rule> = RULES.iter().chain(to_cuda::RULES).collect();
        all.sort_by_key(|rule| rule.name);
        all.into_iter()
    }

    pub fn named(name: &str) -> Result<&'static Rule, UnknownRule> {
        RULES.iter().chain(to_cuda::RULES).find(|rule| rule.name == name).ok_or_else(|| {
            // Someone who remembers one word of a name means a rule that has that word.
            let nearest = Rule::all().min_by_key(|rule| {
                (!rule.name.contains(name), strsim::damerau_levenshtein(name, rule.name))
            });
            UnknownRule { name: name.to_owned(), nearest: nearest.map_or("", |rule| rule.name) }
        })
    }

    /// Its page in Markdown, under a heading of this depth.
    pub fn markdown(&self, depth: usize) -> String {
        format!("{} {}\n\n{}.\n\n{}\n", "#".repeat(depth), self.name, self.summary, self.page)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_has_a_name_of_its_own_and_a_page() {
        let names: Vec<_> = Rule::all().map(|rule| rule.name).collect();
        assert!(names.is_sorted_by(|left, right| left < right), "{names:?}");
        for rule in Rule::all() {
            let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
            assert!(rule.name.bytes().all(is_plain), "{}", rule.name);
            assert!(!rule.summary.ends_with('.') && !rule.summary.contains('\n'), "{}", rule.name);
            assert!(!rule.page.is_empty(), "{}", rule.name);
        }
    }

    #[test]
    fn a_slip_or_one_word_leads_to_the_rule() {
        assert_eq!(Rule::named("cuda-nmae").unwrap_err().nearest, "cuda-name");
        assert_eq!(Rule::named("chevrons").unwrap_err().nearest, "split-chevrons");
    }
}
