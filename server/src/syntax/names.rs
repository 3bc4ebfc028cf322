//! An index from each identifier to where it stands, so that no rule has to scan the file.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::lexer::RawToken;
use super::{Declaration, TokenKind};

/// It holds no copy of a name, so its methods take the file's text.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// Indices of `all`.
    numbers: HashTable<u32>,
    all: Vec<Name>,
    /// The identifier tokens, with those of one name together and in order.
    tokens: Vec<u32>,
}

#[derive(Debug)]
pub(super) struct Name {
    /// Where it first stands in the text.
    spelling: Range<u32>,
    places: Range<u32>,
    facts: OnceLock<Box<NameFacts>>,
}

/// What has been worked out about a name so far. Most names are never asked about.
#[derive(Debug, Default)]
pub(super) struct NameFacts {
    /// Those of its tokens that may be the name of a declaration.
    pub candidates: OnceLock<Box<[u32]>>,
    pub declared_outside_functions: OnceLock<Box<[Declaration]>>,
}

impl Names {
    pub fn new(text: &str, tokens: &[RawToken]) -> Names {
        // Few files have more names than this for their tokens, so the table seldom grows.
        let mut numbers = HashTable::with_capacity(tokens.len().isqrt() * 4);
        let mut all = Vec::<Name>::with_capacity(numbers.capacity());
        let mut identifiers = Vec::with_capacity(tokens.len() / 2);
        for (index, token) in tokens.iter().enumerate() {
            if token.kind != TokenKind::Identifier {
                continue;
            }
            let name = &text.as_bytes()[token.start as usize..token.end as usize];
            let spelling = |&number: &u32| all[number as usize].bytes(text);
            let entry =
                numbers.entry(hash(name), |it| spelling(it) == name, |it| hash(spelling(it)));
            let number = *entry.or_insert(all.len() as u32).get();
            if number as usize == all.len() {
                all.push(Name {
                    spelling: token.start..token.end,
                    places: 0..0,
                    facts: OnceLock::new(),
                });
            }
            all[number as usize].places.end += 1;
            identifiers.push((index as u32, number));
        }
        let mut end = 0;
        for name in &mut all {
            end += std::mem::replace(&mut name.places, end..end).end;
        }
        let mut tokens = vec![0; identifiers.len()];
        for (index, number) in identifiers {
            let places = &mut all[number as usize].places;
            tokens[places.end as usize] = index;
            places.end += 1;
        }
        all.shrink_to_fit();
        Names { numbers, all, tokens }
    }

    pub fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.all.iter().map(|name| &text[name.spelling.start as usize..name.spelling.end as usize])
    }

    pub fn get(&self, name: &str, text: &str) -> Option<&Name> {
        let is_it = |&number: &u32| self.all[number as usize].bytes(text) == name.as_bytes();
        Some(&self.all[*self.numbers.find(hash(name.as_bytes()), is_it)? as usize])
    }

    pub fn tokens(&self, name: &str, text: &str) -> &[u32] {
        let places = self.get(name, text).map_or(0..0, |name| name.places.clone());
        &self.tokens[places.start as usize..places.end as usize]
    }
}

impl Name {
    pub fn facts(&self) -> &NameFacts {
        self.facts.get_or_init(Box::default)
    }

    fn bytes<'a>(&self, text: &'a str) -> &'a [u8] {
        &text.as_bytes()[self.spelling.start as usize..self.spelling.end as usize]
    }
}

fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}
