//! A line that loads the same bytes on both vendors, in one wide load on the other's GPU and in several
//! narrow ones here.

use std::collections::BTreeMap;

use super::Subject;
use crate::listing::Place;
use crate::listing::analysis::Analysed;
use crate::listing::analysis::access::{Access, AccessKind, Space};

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let (own, isa) = (loads_by_line(subject.code), subject.code.kernel.target.isa());
    subject.twins.iter().find_map(|&twin| {
        let others = loads_by_line(twin);
        let counts = |index: usize| {
            let place = subject.instruction(index).place()?;
            let [narrow] = subject.code.accesses(own[place].iter().copied())[..] else {
                return None;
            };
            let [wide] = twin.accesses(others.get(place)?.iter().copied())[..] else { return None };
            let total = |(access, count): (Access, usize)| access.bits as usize * count;
            (total(narrow) == total(wide) && narrow.1 >= 3 * wide.1).then_some((narrow, wide))
        };
        let index =
            subject.hottest(own.values().map(|all| all[0]).filter(|&it| counts(it).is_some()))?;
        let ((narrow, many), (wide, few)) = counts(index)?;
        let other = &twin.kernel.target;
        let (here, there) = (narrow.describe(many, isa), wide.describe(few, other.isa()));
        Some((subject.place(index)?, format!("this line has {here}, where {other} has {there}")))
    })
}

fn loads_by_line(code: Analysed<'_>) -> BTreeMap<&Place, Vec<usize>> {
    let is_load = |access: Access| access.space == Space::Global && access.kind == AccessKind::Load;
    let mut lines: BTreeMap<&Place, Vec<usize>> = BTreeMap::new();
    for index in code.all().filter(|&index| code.analysis.access(index).is_some_and(is_load)) {
        if let Some(place) = code.kernel.instructions[index].place() {
            lines.entry(place).or_default().push(index);
        }
    }
    lines
}
