//! Lays a tree of files out as nested boxes, each as near to a square as its neighbours allow.

use std::collections::BTreeMap;

/// The picture's size, in the units of its boxes.
pub(super) const WIDTH: f64 = 1100.0;
pub(super) const HEIGHT: f64 = 560.0;

/// The room for a folder's name, and the least size of a folder that gets it.
const CAPTION: f64 = 16.0;
const CAPTIONED: (f64, f64) = (56.0, 52.0);

#[derive(Debug, Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Debug)]
pub(super) struct Tile {
    pub area: Area,
    pub name: String,
    /// Its index among the files; `None` for a folder, whose tile comes before those inside it.
    pub file: Option<usize>,
}

#[derive(Default)]
struct Node<'a> {
    weight: f64,
    file: Option<usize>,
    children: BTreeMap<&'a str, Node<'a>>,
}

/// Each file is a path with `/` between its parts, and a weight above 0.
pub(super) fn lay_out<'a>(files: impl IntoIterator<Item = (&'a str, f64)>) -> Vec<Tile> {
    let mut root = Node::default();
    for (index, (path, weight)) in files.into_iter().enumerate() {
        let mut node = &mut root;
        for part in path.split('/') {
            node = node.children.entry(part).or_default();
            node.weight += weight;
        }
        node.file = Some(index);
    }
    let mut tiles = Vec::new();
    fill(&root, Area { left: 0.0, top: 0.0, width: WIDTH, height: HEIGHT }, &mut tiles);
    tiles
}

fn fill(folder: &Node, area: Area, tiles: &mut Vec<Tile>) {
    let mut children: Vec<_> = folder.children.iter().collect();
    children.sort_by(|(_, one), (_, other)| other.weight.total_cmp(&one.weight));
    let weights: Vec<f64> = children.iter().map(|(_, child)| child.weight).collect();
    for ((name, mut node), area) in children.into_iter().zip(squarify(&weights, area)) {
        // A chain of folders with nothing else in them shares one box.
        let mut name = (*name).to_owned();
        while node.children.len() == 1
            && let Some((next_name, next)) = node.children.first_key_value()
            && next.file.is_none()
        {
            (name, node) = (format!("{name}/{next_name}"), next);
        }
        if node.file.is_some() {
            tiles.push(Tile { area, name, file: node.file });
        } else if area.width < CAPTIONED.0 || area.height < CAPTIONED.1 {
            fill(node, area.shrunk(0.6, 0.6), tiles);
        } else {
            tiles.push(Tile { area: area.shrunk(1.0, 1.0), name, file: None });
            fill(node, area.shrunk(3.0, CAPTION), tiles);
        }
    }
}

/// Cuts an area into parts of these weights, which come largest first. Parts join a strip along
/// the shorter side for as long as that makes them squarer.
fn squarify(weights: &[f64], mut area: Area) -> Vec<Area> {
    let scale = area.width * area.height / weights.iter().sum::<f64>();
    let sizes: Vec<f64> = weights.iter().map(|weight| weight * scale).collect();
    let (mut parts, mut rest) = (Vec::new(), &sizes[..]);
    while !rest.is_empty() {
        let is_column = area.width >= area.height;
        let side = if is_column { area.height } else { area.width };
        let thickness = |count: usize| rest[..count].iter().sum::<f64>() / side;
        let worst_ratio = |count: usize| {
            let square = thickness(count).powi(2);
            (rest[0] / square).max(square / rest[count - 1])
        };
        let gets_worse = |&count: &usize| worst_ratio(count + 1) > worst_ratio(count);
        let count = (1..rest.len()).find(gets_worse).unwrap_or(rest.len());
        let (thickness, mut along) = (thickness(count), 0.0);
        for length in rest[..count].iter().map(|size| size / thickness) {
            parts.push(match is_column {
                true => Area { top: area.top + along, width: thickness, height: length, ..area },
                false => Area { left: area.left + along, width: length, height: thickness, ..area },
            });
            along += length;
        }
        area = match is_column {
            true => Area { left: area.left + thickness, width: area.width - thickness, ..area },
            false => Area { top: area.top + thickness, height: area.height - thickness, ..area },
        };
        rest = &rest[count..];
    }
    parts
}

impl Area {
    /// With a margin all round and another at the top. A small area gives up less.
    fn shrunk(self, margin: f64, top: f64) -> Area {
        let [margin, top] =
            [margin.min(self.width.min(self.height) / 8.0), top.min(self.height / 3.0)];
        Area {
            left: self.left + margin,
            top: self.top + top,
            width: self.width - 2.0 * margin,
            height: self.height - top - margin,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(one: Area, other: Area) -> f64 {
        let shared = |a: f64, a_size: f64, b: f64, b_size: f64| {
            ((a + a_size).min(b + b_size) - a.max(b)).max(0.0)
        };
        shared(one.left, one.width, other.left, other.width)
            * shared(one.top, one.height, other.top, other.height)
    }

    #[test]
    fn every_file_has_a_box_of_its_own_inside_the_picture() {
        let paths: Vec<_> = (0..300).map(|n| format!("{}/deep/{}/{n}.cu", n % 7, n % 11)).collect();
        let tiles = lay_out(paths.iter().zip(1..).map(|(path, n)| (&**path, f64::from(n * n))));
        let files: Vec<Area> =
            tiles.iter().filter(|it| it.file.is_some()).map(|it| it.area).collect();
        assert_eq!(files.len(), 300);
        let picture = Area { left: 0.0, top: 0.0, width: WIDTH, height: HEIGHT };
        for (index, &area) in files.iter().enumerate() {
            let size = area.width * area.height;
            assert!(size > 0.0 && size - overlap(area, picture) < 1e-6, "{area:?}");
            assert!(files[..index].iter().all(|&other| overlap(area, other) < 1e-6), "{area:?}");
        }
        assert!(tiles.iter().any(|tile| tile.name == "3/deep"));
    }

    #[test]
    fn sizes_follow_the_weights() {
        let tiles = lay_out([("a", 1.0), ("b", 3.0)]);
        let size = |tile: &Tile| (tile.file, (tile.area.width * tile.area.height).round());
        let quarter = WIDTH * HEIGHT / 4.0;
        assert_eq!(
            Vec::from_iter(tiles.iter().map(size)),
            [(Some(1), 3.0 * quarter), (Some(0), quarter)]
        );
    }
}
