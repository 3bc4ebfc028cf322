//! A conversion in braces that may lose a value, of which nvcc only warns.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    refusal.warning().filter(|warning| warning.starts_with("c++11-narrowing"))?;
    // In a template, clang's cast is to the type of one instantiation. `strict_warning` mends those.
    refusal.notes("in instantiation of").next().is_none().then_some(())?;
    let note = refusal.notes("insert an explicit cast").next()?;
    let cast = note.fix_its.first()?.1.text.trim_end_matches('(');
    // A single source knows no type of HIP's.
    (!cast.contains("hip")).then_some(())?;
    Some(vec![refusal.fix_it(note, format!("Convert with `{cast}`"))?])
}
