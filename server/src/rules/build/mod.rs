//! Build files, generated files and compiles. Most of these findings are made outside `rules`.

pub(crate) mod build_files;
pub(super) mod compiled;
pub(crate) mod missing_generated;
pub(super) mod stale_headers;
pub(super) mod unported_header;
