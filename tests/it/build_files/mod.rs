//! Whole projects: their build files are ported, and then built with the real tools.

pub mod builds;
mod command;
mod flags;
mod rename;
mod repeated;

use crate::support::{port, project, read, run};
