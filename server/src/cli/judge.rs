//! What `--compile` does for `port`, `report` and `check`: has hipcc judge the port of a selection.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};

use crate::compiled::JudgedPort;
use crate::driver::Verdicts;
use crate::port;
use crate::project::{Project, Selection};
use crate::toolchain::{Cancel, CompilerPaths, Options, Toolchains};
use crate::unit::Vendor;

pub(super) struct Judge {
    pub toolchains: Arc<Toolchains>,
}

impl Judge {
    /// It fails if there is no hipcc.
    pub fn new() -> anyhow::Result<Judge> {
        let options = Options { expects_edits: false, ..Options::default() };
        let toolchains = Toolchains::with_options(&CompilerPaths::default(), options);
        toolchains.compiler(Vendor::Amd).map_err(Clone::clone)?;
        Ok(Judge { toolchains: Arc::new(toolchains) })
    }

    pub fn judge(
        &self,
        project: &Arc<Project>,
        selection: &Selection,
        options: &port::Options,
    ) -> anyhow::Result<JudgedPort> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} compiles")?;
        let bar = ProgressBar::no_length().with_style(style);
        let progress = |done: usize, total: usize| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let (files, cancel) = (&selection.files, &Cancel::default());
        let verdicts = Verdicts::new(project, &self.toolchains, files, options, cancel, &progress);
        bar.finish_and_clear();
        Ok(JudgedPort::new(project, verdicts))
    }
}
