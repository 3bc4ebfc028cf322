//! What the user has said of a file's kernels. It outlasts the buffer and the server.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::lsp::kept::Topic;
use crate::lsp::kernels::{Selector, Shape};
use crate::syntax::Source;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::lsp) struct Choices {
    /// Kernel templates with their arguments.
    pub(in crate::lsp) instantiate: Vec<String>,
    pub(in crate::lsp) launches: Vec<(Selector, Shape)>,
}

impl Choices {
    pub(in crate::lsp) fn load(file: Option<&Path>) -> Choices {
        file.and_then(|file| Topic::Choices(file).load()).unwrap_or_default()
    }

    pub(in crate::lsp) fn save(&self, file: Option<&Path>) {
        file.inspect(|file| Topic::Choices(file).save(self));
    }

    /// The arguments of a template that has been renamed wait for its name to come back.
    pub(super) fn instances_in(&self, source: &Source) -> Vec<String> {
        let is_defined = |instance: &&String| {
            let mut templates =
                source.kernels().iter().filter(|it| it.template_parameters.is_some());
            templates.any(|it| instance.split('<').next() == Some(&it.qualified_name))
        };
        self.instantiate.iter().filter(is_defined).cloned().collect()
    }
}
