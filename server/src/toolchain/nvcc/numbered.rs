//! PTX whose source lines are replaced by numbers into a table.
//!
//! An edit to host code moves lines but leaves this text the same, so ptxas and nvdisasm need not
//! run again. It also holds no path, and ptxas refuses a path that is not ASCII. Each function has
//! its own range of numbers, so an edit to one kernel leaves the text of the others the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::functions::is_head;
use crate::listing::{Listing, Place};

/// A function's numbers start behind a multiple of this.
const RANGE: u32 = 4096;

#[derive(Serialize, Deserialize)]
pub(super) struct NumberedPtx {
    pub text: String,
    /// The user's place, if any, for each number.
    places: BTreeMap<u32, (PathBuf, u32)>,
}

impl NumberedPtx {
    pub fn new(ptx: &str, locate: &dyn Fn(&Path, u32) -> Option<Place>) -> NumberedPtx {
        let ptx = &with_fixed_names(ptx);
        let files = crate::listing::file_table(ptx);
        let (mut text, mut places) = (String::with_capacity(ptx.len()), BTreeMap::new());
        let (mut numbers, mut last) = (FxHashMap::<(u32, u32), u32>::default(), 0_u32);
        for line in ptx.lines() {
            if is_head(line) {
                numbers.clear();
                last = (last + 1).next_multiple_of(RANGE);
            }
            let directive = line.trim_start();
            if let Some(rest) = directive.strip_prefix(".file") {
                let number = rest.split_whitespace().next().unwrap_or_default();
                text += &format!(".file {number} \"/{number}\"");
            } else if directive.starts_with(".loc\t") || directive.starts_with(".loc ") {
                let mut words: Vec<String> = directive.split_whitespace().map(Into::into).collect();
                for at in 2..words.len() {
                    if matches!(&*words[at - 2], ".loc" | "inlined_at")
                        && let (Ok(file), Ok(line @ 1..)) =
                            (words[at - 1].parse(), words[at].parse())
                    {
                        let number = numbers.entry((file, line)).or_insert_with(|| {
                            let place = files.get(&file).and_then(|path| locate(path, line));
                            last += 1;
                            places.extend(place.map(|at| (last, (at.file.to_path_buf(), at.line))));
                            last
                        });
                        words[at] = number.to_string();
                    }
                }
                text += &words.join(" ");
            } else {
                text += line;
            }
            text.push('\n');
        }
        NumberedPtx { text, places }
    }

    /// Gives a listing that was made from this text the user's places.
    pub fn restore(&self, mut listing: Listing) -> Listing {
        listing.map_places(|numbered| self.place(numbered.line));
        listing
    }

    /// The user's place for a line (from 1) of the PTX itself.
    pub fn place_of_ptx_line(&self, line: u32) -> Option<Place> {
        let before: Vec<&str> = self.text.lines().take(line as usize).collect();
        let number = |line: &&str| line.strip_prefix(".loc ")?.split(' ').nth(1)?.parse().ok();
        let in_function = before.iter().rev().take_while(|line| !line.starts_with('}'));
        in_function.filter_map(number).find_map(|number| self.place(number))
    }

    fn place(&self, number: u32) -> Option<Place> {
        let (file, line) = self.places.get(&number)?;
        Some(Place { file: file.as_path().into(), line: *line })
    }
}

/// nvcc names the namespaces of static and anonymous things after a hash that differs from one run
/// to the next, so that no symbol which has one could be found again.
fn with_fixed_names(ptx: &str) -> String {
    let mut ptx = ptx.to_owned();
    for start in ["_INTERNAL_", "_GLOBAL__N__"] {
        // A mangled name has its length before it, and these take two digits.
        let name_at = |(at, _)| {
            let digits = usize::checked_sub(at, 2)?;
            let name = ptx.get(digits..at + ptx.get(digits..at)?.parse::<usize>().ok()?)?;
            name.contains("_main_cu_").then(|| name.to_owned())
        };
        if let Some(name) = ptx.match_indices(start).find_map(name_at) {
            let fixed = format!("{start}main_cu");
            ptx = ptx.replace(&name, &format!("{}{fixed}", fixed.len()));
        }
    }
    ptx
}
