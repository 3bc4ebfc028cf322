//! What must hold for any input. The fuzz targets and the seeded property tests both call it.

pub mod built;
pub mod source;
