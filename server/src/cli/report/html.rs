//! The plan as one page that needs no network and no script.
//!
//! The template escapes every value. The page also forbids scripts and fetches for itself.

use askama::Template;

use super::causes::Cause;
use super::excerpt::{Line, excerpt};
use super::model::{File, Report, State, printable};
use super::treemap::{self, Area};
use crate::wording::count;

/// What is shown of one cause. `cuhip check` and the JSON have the rest.
const MOST_PLACES: usize = 12;
const MOST_REACHED: usize = 40;
const MOST_LINKS_OF_A_FILE: usize = 8;

/// So many causes of each kind start unfolded.
const UNFOLDED: usize = 3;

#[derive(Template)]
#[template(config = "server/src/cli/report/page/askama.toml", path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    tiles: Vec<Tile<'a>>,
}

struct Tile<'a> {
    /// Its place, as CSS.
    style: String,
    /// Empty in a box that is too small to read.
    name: String,
    file: Option<(usize, &'a File)>,
}

pub(super) fn render(report: &Report) -> anyhow::Result<String> {
    // By their lines alone, a few generated headers would fill the picture.
    let weight = |file: &File| (file.lines.max(16) as f64).sqrt();
    let tiles = treemap::lay_out(report.files.iter().map(|file| (&*file.path, weight(file))));
    let tiles = tiles.into_iter().map(|tile| {
        let Area { left, top, width, height } = tile.area;
        let across = |length: f64| length * 100.0 / treemap::WIDTH;
        let down = |length: f64| length * 100.0 / treemap::HEIGHT;
        let [x, y, wide, high] = [across(left), down(top), across(width), down(height)];
        let has_room = width >= 44.0 && height >= 18.0;
        Tile {
            style: format!("left:{x:.3}%;top:{y:.3}%;width:{wide:.3}%;height:{high:.3}%"),
            name: if has_room { printable(&tile.name) } else { String::new() },
            file: tile.file.map(|index| (index, &report.files[index])),
        }
    });
    Ok(Page { report, tiles: tiles.collect() }.render()? + "\n")
}

/// What the template calls.
impl Page<'_> {
    fn sections(&self) -> [(bool, &str, &str); 2] {
        [
            (true, "Blockers", "hipcc refuses these after the port. Start at the top."),
            (false, "To review", "These are ported, but may behave differently on AMD GPUs."),
        ]
    }

    fn class(&self, state: &State) -> String {
        format!("{state:?}").to_lowercase()
    }

    fn excerpt(&self, cause: &Cause) -> (Vec<Line>, usize) {
        excerpt(cause, MOST_PLACES, 2)
    }

    /// A sentence's parts, and whether each is code.
    fn parts(&self, sentence: &str) -> Vec<(bool, String)> {
        if sentence.matches('`').count() % 2 == 1 {
            return vec![(false, sentence.to_owned())];
        }
        let parts = sentence.split('`').enumerate();
        parts.map(|(index, part)| (index % 2 == 1, part.to_owned())).collect()
    }

    /// The other files that a cause reaches, and how many more there are.
    fn includers(&self, cause: &Cause) -> (Vec<String>, usize) {
        let others = || cause.reaches.iter().filter(|name| **name != cause.path);
        let shown = others().take(MOST_REACHED).map(|name| printable(name)).collect();
        (shown, others().count().saturating_sub(MOST_REACHED))
    }

    fn files_in(&self, state: &State) -> Vec<(usize, &File)> {
        self.report.files.iter().enumerate().filter(|(_, file)| file.state == *state).collect()
    }

    fn states_by_gravity(&self) -> Vec<State> {
        let mut states = self.report.states();
        states.sort();
        states
    }

    fn rank(&self, index: &usize) -> usize {
        index + 1
    }

    fn shown(&self, text: &str) -> String {
        printable(text)
    }

    fn counted(&self, number: &usize, noun: &str) -> String {
        count(*number, noun)
    }
}
