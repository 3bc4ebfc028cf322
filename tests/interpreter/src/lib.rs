//! A stand-in for the HIP runtime that interprets gfx942's instructions.
//!
//! It takes the place of `libamdhip64`, so a program that hipcc built runs unchanged and with no
//! GPU. `docs/interpreter.md` says how to use it and what it leaves out.
//!
//! `runtime` has the C interface. It loads a `code_object` and hands each launch to `dispatch`,
//! which runs every `wave` through the steps that `isa` makes of the disassembly.

mod code_object;
mod dispatch;
mod hostcall;
mod isa;
mod memory;
mod runtime;
mod stop;
mod wave;
