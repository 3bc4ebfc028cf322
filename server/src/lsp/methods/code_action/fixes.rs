//! The quick fixes of the findings at the cursor.

use serde_json::json;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind};

use super::{Offer, changes_this_file};
use crate::build_file;
use crate::lsp::documents::Snapshot;
use crate::lsp::edits::Recipe;
use crate::lsp::{commands, diagnostics};
use crate::rules::build_files::{ARCHITECTURES, BUILD_FILE, NVCC_FLAG};
use crate::rules::{Finding, HIPCC_ERROR, Severity, UNPORTED_HEADER, missing_generated};

const QUICKFIX: CodeActionKind = CodeActionKind::QUICKFIX;

impl Offer<'_> {
    pub(super) fn fixes(&mut self, near: &[&Finding]) {
        if !self.wants(&QUICKFIX) {
            return;
        }
        match self.snapshot.build_file {
            Some(_) => self.for_each(near, Offer::ports_of_build_file),
            None => {
                near.iter().for_each(|finding| self.own_fixes(finding));
                self.for_each(near, Offer::port_of_headers);
                self.for_each(near, Offer::fix_of_rule);
            }
        }
        // Hints are too many to silence one by one, and say all that there is to say.
        let grave = Vec::from_iter(near.iter().copied().filter(|it| it.severity > Severity::Hint));
        self.for_each(&grave, Offer::silencers);
        self.for_each(&grave, Offer::page_of_rule);
    }

    /// Makes the offers of the first finding of each rule, and drops those that are made already.
    fn for_each(&mut self, findings: &[&Finding], offer: fn(&mut Self, &Finding)) {
        for (index, finding) in findings.iter().enumerate() {
            if findings[..index].iter().any(|earlier| earlier.rule == finding.rule) {
                continue;
            }
            let first_new = self.actions.len();
            offer(self, finding);
            for action in self.actions.split_off(first_new) {
                if self.actions.iter().all(|other| other.title != action.title) {
                    let diagnostics = Some(vec![diagnostics::convert(self.snapshot, finding)]);
                    self.actions.push(CodeAction { diagnostics, ..action });
                }
            }
        }
    }

    fn own_fixes(&mut self, finding: &Finding) {
        for fix in finding.fixes.iter().filter(|fix| changes_this_file(fix)) {
            let Some(action) = self.action_for(fix, QUICKFIX) else { continue };
            self.actions.push(CodeAction {
                diagnostics: Some(vec![diagnostics::convert(self.snapshot, finding)]),
                is_preferred: Some(finding.safe_fix() == Some(fix)),
                ..action
            });
        }
    }

    fn port_of_headers(&mut self, finding: &Finding) {
        // A header that only lacks a save has no place to point at.
        if finding.rule == UNPORTED_HEADER.name && !finding.related.is_empty() {
            let title = "Port this file's headers to HIP".to_owned();
            self.command(
                title,
                QUICKFIX,
                commands::PORT_HEADERS,
                json!({"uri": self.snapshot.uri}),
            );
        }
    }

    fn fix_of_rule(&mut self, finding: &Finding) {
        let rule = finding.rule;
        let count = match rule == HIPCC_ERROR.name {
            true => self.repairs.fixes_for(&self.snapshot.path, &self.snapshot.source).count(),
            false => self.portable().filter(|other| other.rule == rule).count(),
        };
        if count > 1 && finding.safe_fix().is_some_and(changes_this_file) {
            let title = format!("Fix all {count} `{rule}` findings in this file");
            self.port(&title, QUICKFIX, Recipe::of_rule(self.snapshot, rule));
        }
    }

    /// One line of a build file cannot be ported by itself: the others would still ask for CUDA.
    fn ports_of_build_file(&mut self, finding: &Finding) {
        let Snapshot { project, path, source, uri, .. } = self.snapshot;
        if finding.rule == missing_generated::RULE.name {
            let title = "Port the workspace, which writes its generated files again…".to_owned();
            return self.command(title, QUICKFIX, commands::PORT_WORKSPACE, json!({"uri": uri}));
        }
        let is_ported =
            [BUILD_FILE, ARCHITECTURES, NVCC_FLAG].iter().any(|it| it.name == finding.rule);
        // The remark of an earlier port is none of the file's own findings.
        if !is_ported || !project.findings(path, source).contains(finding) {
            return;
        }
        let argument = json!({"uri": uri});
        let mut offer = |title: &str, command| {
            self.command(title.to_owned(), QUICKFIX, command, argument.clone());
        };
        if finding.rule == ARCHITECTURES.name {
            offer("Choose the AMD GPU to build for…", commands::SELECT_TARGETS);
        }
        offer("Port the build file to HIP", commands::PORT_FILE);
        offer("Port the workspace to HIP…", commands::PORT_WORKSPACE);
    }

    fn silencers(&mut self, finding: &Finding) {
        let source = &self.snapshot.source;
        let fixes = match self.snapshot.build_file {
            Some(kind) => build_file::silencers(kind, source.text(), finding),
            None => finding.silencers(source).into(),
        };
        for fix in fixes {
            self.actions.extend(self.action_for(&fix, QUICKFIX));
        }
    }

    fn page_of_rule(&mut self, finding: &Finding) {
        let title = format!("Explain `{}`", finding.rule);
        self.command(title, QUICKFIX, commands::SHOW_RULE, json!({"rule": finding.rule}));
    }
}
