//! Turns findings, and mistakes in `cuhip.toml`, into LSP diagnostics.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{
    CodeDescription, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location,
    MessageType, NumberOrString, PublishDiagnosticsParams, Url,
};

use super::documents::Snapshot;
use super::editor::Editor;
use super::position::Positions;
use super::scheduler::Results;
use super::server::lock;
use crate::compiled;
use crate::listing;
use crate::manual;
use crate::project::{self, ConfigError};
use crate::rules::{Finding, Related, Rule, Severity};
use crate::text::LineIndex;
use crate::toolchain::cache_dir;

const SOURCE: &str = "cuhip";

/// Editors slow down with more than this in one file.
const MOST_SHOWN: usize = 10_000;

/// What the rules find, and what the compiles of this very text add to that.
pub(super) fn all_findings<'a>(snapshot: &'a Snapshot, results: &Results) -> Cow<'a, [Finding]> {
    let outcomes = results.outcomes();
    let mut findings = Cow::Borrowed(snapshot.findings());
    for finding in compiled::findings_in(&snapshot.project, &snapshot.path, &outcomes) {
        findings.to_mut().push(finding);
    }
    if findings.len() > MOST_SHOWN {
        keep_the_gravest(findings.to_mut());
    }
    findings
}

/// Those of a text that has not been compiled.
pub(super) fn of_rules(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let findings = all_findings(snapshot, &Results::default());
    findings.iter().map(|finding| convert(snapshot, finding)).collect()
}

fn keep_the_gravest(findings: &mut Vec<Finding>) {
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let left_out = findings.len() - MOST_SHOWN;
    findings.truncate(MOST_SHOWN);
    if let Some(last) = findings.last_mut() {
        last.message +=
            &format!(" ({left_out} more findings are not shown; a port covers them all)");
    }
}

pub(super) fn convert(snapshot: &Snapshot, finding: &Finding) -> Diagnostic {
    let related = finding.related.iter().filter_map(|related| convert_related(snapshot, related));
    // A hint for tuning must stand out among those of a port.
    let is_for_tuning = listing::is_hint(finding.rule);
    Diagnostic {
        range: snapshot.positions().range(finding.span),
        severity: Some(match finding.severity {
            Severity::Hint if is_for_tuning => DiagnosticSeverity::INFORMATION,
            Severity::Hint => DiagnosticSeverity::HINT,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Error => DiagnosticSeverity::ERROR,
        }),
        code: Some(NumberOrString::String(finding.rule.to_owned())),
        // A hint says all that there is to say, and a file can have thousands.
        code_description: (finding.severity > Severity::Hint || is_for_tuning)
            .then(|| page_of(finding.rule))
            .flatten(),
        source: Some(SOURCE.to_owned()),
        message: finding.message.clone(),
        related_information: Some(related.collect::<Vec<_>>()).filter(|all| !all.is_empty()),
        ..Diagnostic::default()
    }
}

/// A link to a rule's page: a file in the cache, so that it needs no network.
fn page_of(rule: &'static str) -> Option<CodeDescription> {
    static WRITTEN: LazyLock<Mutex<HashMap<&str, PathBuf>>> = LazyLock::new(Mutex::default);
    let mut written = lock(&WRITTEN);
    if !written.get(rule).is_some_and(|path| path.exists()) {
        written.insert(rule, manual::html_page(&cache_dir()?, Rule::named(rule).ok()?).ok()?);
    }
    Some(CodeDescription { href: Url::from_file_path(written.get(rule)?).ok()? })
}

fn convert_related(snapshot: &Snapshot, related: &Related) -> Option<DiagnosticRelatedInformation> {
    let location = if related.path == snapshot.path {
        Location::new(snapshot.uri.clone(), snapshot.positions().range(related.span))
    } else {
        let source = snapshot.project.source(&related.path)?;
        let range = snapshot.positions_in(&source).range(related.span);
        Location::new(Url::from_file_path(&related.path).ok()?, range)
    };
    Some(DiagnosticRelatedInformation { location, message: related.message.clone() })
}

/// Shows each new mistake on its line and as a message, since the file is seldom open.
pub(super) fn show_config_mistakes(editor: &Editor, shown: &[ConfigError], now: &[ConfigError]) {
    let publish = |mistake: &ConfigError, diagnostics| {
        if let Ok(uri) = Url::from_file_path(&mistake.path) {
            editor.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                uri,
                diagnostics,
                None,
            ));
        }
    };
    for mended in shown.iter().filter(|mistake| !now.contains(mistake)) {
        publish(mended, Vec::new());
    }
    for mistake in now.iter().filter(|mistake| !shown.contains(mistake)) {
        let text = project::read(&mistake.path).map(|(text, _)| text).unwrap_or_default();
        let (lines, encoding) = (LineIndex::new(&text), editor.abilities().encoding);
        let diagnostic = Diagnostic {
            range: Positions { text: &text, lines: &lines, encoding }.range(mistake.span),
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some(SOURCE.to_owned()),
            message: mistake.message.clone(),
            ..Diagnostic::default()
        };
        publish(mistake, vec![diagnostic]);
        editor.show(
            MessageType::ERROR,
            format!("{mistake}. The file is ignored until that is mended."),
        );
    }
}
