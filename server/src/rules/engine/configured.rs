//! What the project's real configuration makes of the findings: code that AMD does not compile blocks
//! nothing, and code that already works on AMD is not edited.

use crate::rules::names::{
    cuda_include, cuda_name, implicit_include, missing_overload, pasted_name,
};
use crate::rules::names::{standard_library, struct_field};
use crate::rules::preprocessor::{architecture_test, compiler_macro, version_test};
use crate::rules::unsupported::{advisory_call, inline_ptx, unsupported_header, unsupported_name};
use crate::rules::warp::size_at_compile_time;
use crate::rules::{Context, Finding, Rule, Severity, Sharing};
use crate::rules::{hardware, missing_generated, synchronisation};
use crate::semantic::configuration::{Cause, Layer, Question, Reason};
use crate::syntax::{Macro, Token};
use crate::unit::Vendor;

/// The rules whose fixes supply what HIP lacks, so that the code cannot build without them. The others
/// mend what may go wrong, and code that works on AMD has shown that it does not.
const OF_MISSING_NAMES: &[Rule] = &[
    implicit_include::RULE,
    cuda_include::RULE,
    missing_generated::RULE,
    cuda_name::RULE,
    standard_library::RULE,
    struct_field::RULE,
    inline_ptx::RULE,
    advisory_call::RULE,
    unsupported_name::RULE,
    pasted_name::RULE,
    compiler_macro::RULE,
    architecture_test::RULE,
    version_test::RULE,
];

/// The rules that ask for a trial on AMD's GPUs, which a project with a layer has had.
const ASKING_FOR_TRIAL: &[Rule] =
    &[hardware::launch_bounds::RULE, synchronisation::barrier_after_return::RULE];

/// Drops the findings in code that no build for the vendor compiles. Behind one of the project's own
/// macros that is not plain to see, so there a finding that needs a person stays as a hint.
pub(super) fn drop_other_vendors(context: &Context, to: Vendor, findings: &mut Vec<Finding>) {
    findings.retain_mut(|finding| {
        let offset = finding.span.start;
        if context.source.is_guarded_from(to, offset) {
            return false;
        }
        let cause = context.configuration.cause_of_death(Question::AnyBuild(to), offset);
        let Some(cause) = cause else { return true };
        let is_kept = to == Vendor::Amd && cause.switch.is_some() && needs_person(finding);
        finding.fixes.clear();
        demote(finding, &cause);
        is_kept
    });
}

/// Applies the rest of the configuration of a port to HIP.
pub(super) fn apply(context: &Context, findings: &mut Vec<Finding>) {
    let configuration = &context.configuration;
    findings.retain_mut(|finding| {
        if let Some(layer) = configuration.layer()
            && !fit_to_layer(context, layer, finding)
        {
            return false;
        }
        spare_amd_branches(context, finding);
        if finding.severity == Severity::Hint {
            return true;
        }
        let cause = configuration.cause_of_death(Question::DefaultBuild, finding.span.start);
        let Some(cause) = cause else { return true };
        // The finding at the test speaks for the branch that it leaves off.
        if cause.reason == Reason::Level && cause.switch.is_none() && needs_person(finding) {
            return false;
        }
        if configuration.layer().is_some() {
            leave_to_person(finding);
        }
        demote(finding, &cause);
        true
    });
}

/// Says whether the finding is kept.
fn fit_to_layer(context: &Context, layer: &Layer, finding: &mut Finding) -> bool {
    if is_among(finding, &[cuda_include::RULE, unsupported_header::RULE])
        && layer.stands_in_for(context.source.text()[finding.span].trim_matches(['<', '>', '"']))
    {
        return false;
    }
    // That rule supplies overloads which a file may need, without knowing that it does.
    if finding.rule == missing_overload::RULE.name
        || context.source.token_at(finding.span.start).is_some_and(|it| is_discarded(context, it))
    {
        return false;
    }
    // No generated header translates the sources of such a project.
    for fix in finding.fixes.iter_mut().filter(|fix| !fix.translations().is_empty()) {
        fix.sharing = Sharing::AmdOnly;
    }
    if !is_among(finding, OF_MISSING_NAMES) {
        leave_to_person(finding);
    } else if finding.safe_fix().is_some() {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    if is_among(finding, ASKING_FOR_TRIAL) {
        finding.severity = Severity::Hint;
    } else if finding.rule == cuda_name::RULE.name {
        let header = layer.header.file_name().unwrap_or_default().display();
        finding.message += &format!(", and the project's HIP layer in `{header}` lacks it");
    }
    true
}

/// Whether a token is in an argument that a macro drops, as a layer does with one that HIP lacks.
fn is_discarded(context: &Context, token: Token) -> bool {
    let brackets = token.brackets_around();
    let mut calls =
        brackets.take_while(|open| open.is("(")).filter_map(|open| open.previous()?.call());
    calls.any(|call| {
        let position =
            call.arguments.iter().position(|argument| argument.span().covers(token.span()));
        let drops_it = |found: Macro| {
            let parameters = found.parameters.map(|all| all.split_at_commas()).unwrap_or_default();
            let parameter = position.and_then(|position| parameters.get(position)?.only());
            parameter.is_some_and(|it| it.is_identifier() && !found.body.contains(it.text()))
        };
        let name = call.name.text();
        let all = context.files_with(name).flat_map(|file| file.source.macros_named(name));
        let is_for_amd = |found: &Macro| {
            let (source, offset) = (found.name.source(), found.name.span().start);
            !context.configuration.excludes(Vendor::Amd, source, offset)
        };
        let mut all = all.filter(is_for_amd).peekable();
        all.peek().is_some() && all.all(drops_it)
    })
}

/// Without a layer nothing else renames a CUDA name in such a branch, so that much is still done.
fn spare_amd_branches(context: &Context, finding: &mut Finding) {
    let configuration = &context.configuration;
    let is_for_amd = |offset| configuration.is_written_for_amd(context.source, offset);
    let has_layer = configuration.layer().is_some();
    let is_inside = finding.safe_fix().is_some() && is_for_amd(finding.span.start);
    let mut edits = finding.fixes.iter().filter(|fix| fix.safe).flat_map(|fix| &fix.edits);
    if !is_inside && !edits.any(|edit| is_for_amd(edit.span.start))
        // Such a branch was written for an older HIP, and does not build as it stands.
        || !has_layer && finding.rule == size_at_compile_time::RULE.name
        // In a source that is translated, the branches for AMD are cuhip's own.
        || !has_layer && (is_among(finding, OF_MISSING_NAMES) || configuration.is_translated())
    {
        return;
    }
    if !is_inside {
        let safe = finding.fixes.iter_mut().filter(|fix| fix.safe);
        return safe.for_each(|fix| fix.edits.retain(|edit| !is_for_amd(edit.span.start)));
    }
    // The rest of the file follows the port's warp strategy, and this branch does not.
    if !has_layer && finding.rule.starts_with("warp-") {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    leave_to_person(finding);
    finding.message += "; this code was written for AMD, so a port leaves it as it is";
}

fn demote(finding: &mut Finding, cause: &Cause) {
    let clause = match (&cause.switch, cause.reason) {
        (Some(clause), _) => clause,
        (None, Reason::Constant | Reason::Switch) => "a test such as `#if 0` turns it off",
        (None, Reason::Level) => "a test of NVIDIA's own macros turns it off",
        (None, Reason::Vendor) => "a test of the vendor turns it off",
    };
    finding.message += &format!(" (not compiled for AMD: {clause})");
    (finding.severity, finding.blocks) = (Severity::Hint, false);
}

fn leave_to_person(finding: &mut Finding) {
    finding.fixes.iter_mut().for_each(|fix| fix.safe = false);
}

fn needs_person(finding: &Finding) -> bool {
    finding.severity > Severity::Hint && finding.safe_fix().is_none()
}

fn is_among(finding: &Finding, rules: &[Rule]) -> bool {
    rules.iter().any(|rule| rule.name == finding.rule)
}
