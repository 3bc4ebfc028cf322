//! An index from each identifier to where it stands, so that no rule has to scan the file.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::lexer::RawToken;
use super::{Declaration, TokenKind};

#[derive(Debug, Default)]
pub(super) struct Names {
    numbers: FxHashMap<Box<str>, u32>,
    all: Vec<Name>,
    /// The identifier tokens, with those of one name together and in order.
    tokens: Vec<u32>,
}

/// One name, with what has been worked out about it so far.
#[derive(Debug, Default)]
pub(super) struct Name {
    places: Range<u32>,
    /// Those of its tokens that may be the name of a declaration.
    pub candidates: OnceLock<Box<[u32]>>,
    pub declared_outside_functions: OnceLock<Box<[Declaration]>>,
}

impl Names {
    pub fn new(text: &str, tokens: &[RawToken]) -> Names {
        let mut numbers: FxHashMap<Box<str>, u32> = FxHashMap::default();
        let (mut counts, mut identifiers) = (Vec::new(), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            if token.kind != TokenKind::Identifier {
                continue;
            }
            let name = &text[token.span()];
            let number = numbers.get(name).copied().unwrap_or_else(|| {
                numbers.insert(name.into(), counts.len() as u32);
                counts.push(0);
                counts.len() as u32 - 1
            });
            counts[number as usize] += 1;
            identifiers.push((index as u32, number));
        }
        let mut end = 0;
        let empty = counts.into_iter().map(|count: u32| {
            end += count;
            Name { places: end - count..end - count, ..Name::default() }
        });
        let mut all: Vec<Name> = empty.collect();
        let mut tokens = vec![0; identifiers.len()];
        for (index, number) in identifiers {
            let places = &mut all[number as usize].places;
            tokens[places.end as usize] = index;
            places.end += 1;
        }
        Names { numbers, all, tokens }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.numbers.keys().map(|name| &**name)
    }

    pub fn get(&self, name: &str) -> Option<&Name> {
        Some(&self.all[*self.numbers.get(name)? as usize])
    }

    pub fn tokens(&self, name: &str) -> &[u32] {
        let places = self.get(name).map_or(0..0, |name| name.places.clone());
        &self.tokens[places.start as usize..places.end as usize]
    }
}
