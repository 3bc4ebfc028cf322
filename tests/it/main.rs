//! The integration tests, as one binary. Run them with `cargo xtask test`, which installs the
//! compilers and editors that they need.

mod api;
mod artifact;
mod baseline;
mod build_files;
mod cases;
mod check;
mod check_compile;
mod comparison;
mod compat;
mod compat_meaning;
mod compile;
mod driver;
mod faults;
mod flags;
mod incremental;
mod installing;
mod interpreter;
mod large_projects;
mod limits;
mod lsp;
mod modern;
mod port;
mod recorded;
mod released;
mod repairs;
mod report;
mod safety;
mod selection;
mod silent_headers;
mod single_source;
mod snapshots;
mod support;
mod sweep;
mod torch;
mod writing;
