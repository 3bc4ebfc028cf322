//! The core of cuhip, shared by the language server and the command line.
//!
//! `docs/architecture.md` says what each module does and what it must not know.

pub mod api;
pub mod artifact;
mod build_file;
pub mod cli;
pub mod compat;
mod compiled;
mod diagnostic;
mod driver;
mod flags;
pub mod listing;
mod lsp;
pub mod manual;
mod markdown;
pub mod port;
pub mod project;
mod ptx;
mod repair;
pub mod rules;
mod semantic;
pub mod syntax;
pub mod text;
pub mod toolchain;
pub mod translation;
mod tuning;
pub mod unit;
mod wording;
