//! What a rule reports, and how it can be mended.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::compat::{Piece, WarpStrategy};
use crate::text::{Edit, Span};
use crate::translation::Translation;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The port is mechanical and keeps the meaning.
    Hint,
    /// A person should look: HIP lacks the feature, or a plain rename would change the behaviour.
    Warning,
    /// The code cannot build as it stands.
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// The name of its rule.
    pub rule: &'static str,
    pub severity: Severity,
    pub span: Span,
    /// Plain text. Code in it stands in backticks.
    pub message: String,
    pub related: Vec<Related>,
    /// The best first.
    pub fixes: Vec<Fix>,
    /// Whether hipcc will refuse the code even after the port.
    pub blocks: bool,
}

/// Another place that takes part in a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Related {
    pub path: PathBuf,
    pub span: Span,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// Whether it surely keeps the meaning. A port applies only safe fixes.
    pub safe: bool,
    /// In the finding's file. They are as small as can be, so that fixes in one call combine.
    pub edits: Vec<Edit>,
    pub needs: Vec<Need>,
    pub sharing: Sharing,
}

/// What becomes of a fix in a source that both vendors' compilers read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sharing {
    /// Its edits are made under a guard.
    AmdOnly,
    /// Its edits change nothing for NVIDIA, and are made as they are.
    Both,
    /// Generated headers do the work of its edits and includes.
    Translated(Vec<Translation>),
}

/// What must be there for a fix to compile. Many fixes can share one need.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Need {
    /// `#include <…>` of this header.
    Include(&'static str),
    /// A piece of the compatibility header, and the include of that.
    Compat(Piece),
    /// The compatibility header must be the one for this strategy.
    Warp(WarpStrategy),
}

impl Finding {
    /// The runner fills in the rule's name.
    pub fn new(severity: Severity, span: Span, message: impl Into<String>) -> Finding {
        let (related, fixes) = (Vec::new(), Vec::new());
        Finding { rule: "", severity, span, message: message.into(), related, fixes, blocks: false }
    }

    pub fn hint(span: Span, message: impl Into<String>) -> Finding {
        Finding::new(Severity::Hint, span, message)
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Finding {
        Finding::new(Severity::Warning, span, message)
    }

    /// A warning about code that hipcc will refuse, and that no port mends.
    pub fn blocker(span: Span, message: impl Into<String>) -> Finding {
        Finding { blocks: true, ..Finding::warning(span, message) }
    }

    pub fn with_fix(mut self, fix: impl Into<Option<Fix>>) -> Finding {
        let fix = fix.into();
        // A list would grow to four at once, and a file can have many thousands of these.
        self.fixes.reserve_exact(fix.iter().len());
        self.fixes.extend(fix);
        self
    }

    pub fn with_related(mut self, related: impl IntoIterator<Item = Related>) -> Finding {
        self.related.extend(related);
        self
    }

    /// The fix that a port applies.
    pub fn safe_fix(&self) -> Option<&Fix> {
        self.fixes.iter().find(|fix| fix.safe)
    }
}

impl Fix {
    pub fn safe(title: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        let (edits, needs) = (Vec::from_iter(edits), Vec::new());
        Fix { title: title.into(), safe: true, edits, needs, sharing: Sharing::AmdOnly }
    }

    /// A fix that a person should check, and so choose.
    pub fn unsafe_to_apply(title: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix { safe: false, ..Fix::safe(title, edits) }
    }

    /// A safe fix that writes `name` in place of a span.
    pub fn rename(span: Span, name: &str) -> Fix {
        Fix::safe(format!("Replace with `{name}`"), [Edit::replace(span, name)])
    }

    pub fn needing(mut self, needs: impl IntoIterator<Item = Need>) -> Fix {
        self.needs.extend(needs);
        self
    }

    /// Says that the edits change nothing for NVIDIA.
    pub fn for_both_vendors(self) -> Fix {
        Fix { sharing: Sharing::Both, ..self }
    }

    /// Says how generated headers can do the same. With no translation they cannot.
    pub fn or_translated(self, translations: impl IntoIterator<Item = Translation>) -> Fix {
        let all = Vec::from_iter(translations);
        if all.is_empty() { self } else { Fix { sharing: Sharing::Translated(all), ..self } }
    }

    pub(crate) fn translations(&self) -> &[Translation] {
        match &self.sharing {
            Sharing::Translated(all) => all,
            Sharing::AmdOnly | Sharing::Both => &[],
        }
    }
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Severity::Hint => "hint",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}
