//! Converts a launch between `<<<>>>` and `hipLaunchKernelGGL`.
//!
//! Only what lies between the parts is edited, so the parts keep their comments, their line breaks
//! and any other fixes in them.

use crate::rules::Fix;
use crate::syntax::{Launch, LaunchStyle, Source, Token};
use crate::text::{Edit, Span};

/// `None` if the launch is one already, or is not whole.
pub fn to_ggl(source: &Source, launch: &Launch) -> Option<Fix> {
    let (open, close) = launch.chevrons()?;
    let list = launch.argument_list?;
    // A macro among the parts may stand for several of them.
    let is_list = |token: Token| {
        token.is("__VA_ARGS__")
            || source
                .macros_named(token.text())
                .any(|found| found.body.outermost().any(|t| t.is(",")))
    };
    let is_countable =
        |&part: &Span| !part.is_empty() && !source.tokens_in(part).outermost().any(is_list);
    if !(2..=4).contains(&launch.config.len()) || !launch.config.iter().all(is_countable) {
        return None;
    }
    let mut edits = vec![Edit::insert(launch.kernel.start, "hipLaunchKernelGGL(")];
    let parts = std::iter::once(launch.kernel).chain(launch.config.iter().copied());
    for part in parts.filter(|&part| has_bare_comma(source, part)) {
        edits.extend(if source.text()[part].starts_with('{') {
            let (open, close) =
                (Span::new(part.start, part.start + 1), Span::new(part.end - 1, part.end));
            [Edit::replace(open, "dim3("), Edit::replace(close, ")")]
        } else {
            [Edit::insert(part.start, "("), Edit::insert(part.end, ")")]
        });
    }
    let opening = with_blanks(source, open);
    edits.push(Edit::replace(opening, separator(source, opening.end)));
    let defaults = ", 0".repeat(4 - launch.config.len());
    edits.push(Edit::replace(with_blanks(source, close), defaults));
    let bracket = Span::new(list.start, list.start + 1);
    edits.push(match launch.arguments[..] {
        [] => Edit::delete(bracket),
        [only] if &source.text()[only] == "__VA_ARGS__" => Edit::replace(bracket, ", ##"),
        _ => Edit::replace(bracket, separator(source, bracket.end)),
    });
    move_comma_up(source, Span::new(launch.kernel.end, open.start), &mut edits);
    move_comma_up(source, Span::new(close.end, list.start), &mut edits);
    source.keep_comments(&mut edits);
    Some(Fix::safe("Write the launch as `hipLaunchKernelGGL`", edits))
}

/// `None` if the launch has chevrons already.
pub fn to_chevrons(source: &Source, launch: &Launch) -> Option<Fix> {
    let (LaunchStyle::Ggl, [grid, block, shared, stream]) = (launch.style, &launch.config[..])
    else {
        return None;
    };
    let is_zero = |part: Span| matches!(&source.text()[part], "0" | "NULL" | "nullptr");
    let last = match (is_zero(*shared), is_zero(*stream)) {
        (true, true) => block,
        (false, true) => shared,
        _ => stream,
    };
    let arguments_start = match launch.arguments.first() {
        // `, ##__VA_ARGS__` swallows a comma that is no longer there.
        Some(&first) => source.tokens_in(first).iter().find(|token| !token.is("##"))?.span().start,
        None => launch.span.end - 1,
    };
    let is_postfix = source
        .tokens_in(launch.kernel)
        .first()
        .is_some_and(|first| !first.is_any(&["*", "&", "("]))
        && !source.tokens_in(launch.kernel).outermost().any(|token| token.is("?"));
    let (before, behind) = if is_postfix { ("", "<<<") } else { ("(", ")<<<") };
    let edits = [
        replace_gap(source, Span::new(launch.span.start, launch.kernel.start), before),
        replace_gap(source, Span::new(launch.kernel.end, grid.start), behind),
        replace_gap(source, Span::new(last.end, arguments_start), ">>>("),
    ];
    Some(Fix::safe("Write the launch with `<<<>>>`", edits))
}

/// The preprocessor splits a macro's arguments at every comma outside round brackets.
fn has_bare_comma(source: &Source, part: Span) -> bool {
    let mut depth = 0;
    source.tokens_in(part).iter().any(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0 && token.is(",")
    })
}

/// A span with the blanks on both sides, but for those that indent a line.
fn with_blanks(source: &Source, span: Span) -> Span {
    let text = source.text();
    let before = text[..span.start].trim_end_matches([' ', '\t']);
    let start = if before.ends_with(['\n', '\r']) { span.start } else { before.len() };
    let behind = text[span.end..].trim_start_matches([' ', '\t']);
    Span::new(start, if behind.starts_with('\\') { span.end } else { text.len() - behind.len() })
}

/// A comma, with a blank unless one or a line end follows.
fn separator(source: &Source, offset: usize) -> &'static str {
    if source.text()[offset..].starts_with(char::is_whitespace) { "," } else { ", " }
}

/// Where a line ends in the gap, the comma behind the gap goes before it, as people write it.
fn move_comma_up(source: &Source, gap: Span, edits: &mut Vec<Edit>) {
    let comma =
        edits.iter_mut().find(|edit| edit.span.contains(gap.end) && edit.text.starts_with(','));
    let Some(comma) = comma.filter(|_| source.text()[gap].contains(['\n', '\r'])) else { return };
    comma.text = comma.text.trim_start_matches([',', ' ']).to_owned();
    match edits.iter_mut().find(|edit| edit.span.start < gap.start && gap.start <= edit.span.end) {
        Some(before) => before.text.push(','),
        None => edits.push(Edit::insert(gap.start, ",")),
    }
}

/// Replaces the tokens of a gap, and keeps its comments and its line break.
fn replace_gap(source: &Source, gap: Span, text: &str) -> Edit {
    let has_comment = source.comments_in(gap).next().is_some();
    if !has_comment && !source.text()[gap].contains(['\n', '\r']) {
        return Edit::replace(gap, text);
    }
    let mut kept = String::new();
    let mut copied = gap.start;
    for token in source
        .tokens_in(gap)
        .iter()
        .filter(|token| !token.in_directive() || source.macro_at(gap.start).is_some())
    {
        let between = &source.text()[copied..token.span().start];
        kept.push_str(if between.trim_matches([' ', '\t']).is_empty() { "" } else { between });
        copied = token.span().end;
    }
    kept.push_str(&source.text()[copied..gap.end]);
    Edit::replace(gap, format!("{text}{kept}"))
}

#[cfg(test)]
mod tests {
    use crate::port::Options;
    use crate::rules::testing::case;
    use crate::unit::Vendor;

    fn check_to_ggl(chevrons: &str, ggl: &str) {
        case(chevrons).with(Options { ggl: true, ..Options::default() }).check_port(ggl);
    }

    fn check_to_chevrons(ggl: &str, chevrons: &str) {
        case(ggl).towards(Vendor::Nvidia).check_port(chevrons);
    }

    fn check_both(chevrons: &str, ggl: &str) {
        check_to_ggl(chevrons, ggl);
        check_to_chevrons(ggl, chevrons);
    }

    #[test]
    fn defaults_come_and_go() {
        check_both("k<<<g, b>>>(x, y);", "hipLaunchKernelGGL(k, g, b, 0, 0, x, y);");
        check_both("k<<<g, b, n>>>();", "hipLaunchKernelGGL(k, g, b, n, 0);");
        check_both("k<<<g, b, 0, s>>>(x);", "hipLaunchKernelGGL(k, g, b, 0, s, x);");
    }

    #[test]
    fn commas_are_kept_from_the_preprocessor() {
        check_both(
            "n::k<T, 4><<<dim3(1, 2), b>>>(x);",
            "hipLaunchKernelGGL((n::k<T, 4>), dim3(1, 2), b, 0, 0, x);",
        );
        check_to_ggl(
            "k<<<{1, 2}, size<A, B>()>>>(x);",
            "hipLaunchKernelGGL(k, dim3(1, 2), (size<A, B>()), 0, 0, x);",
        );
        check_to_chevrons(
            "hipLaunchKernelGGL(HIP_KERNEL_NAME(k<A, B>), g, b, 0, 0, x);",
            "k<A, B><<<g, b>>>(x);",
        );
    }

    #[test]
    fn a_macros_arguments_may_be_none() {
        check_both(
            "#define RUN(k, ...) k<<<1, 2>>>(__VA_ARGS__)\n",
            "#define RUN(k, ...) hipLaunchKernelGGL(k, 1, 2, 0, 0, ##__VA_ARGS__)\n",
        );
    }

    #[test]
    fn comments_and_line_breaks_stay() {
        check_both(
            "k<<<g, /* wide */ b>>>( // all\n  x);",
            "hipLaunchKernelGGL(k, g, /* wide */ b, 0, 0, // all\n  x);",
        );
        check_to_ggl("k\n  <<<g, b>>>\n  (x);", "hipLaunchKernelGGL(k,\n  g, b, 0, 0,\n  x);");
        check_to_ggl(
            "k << <g, b >> > (cudaSuccess);",
            "hipLaunchKernelGGL(k, g, b, 0, 0, hipSuccess);",
        );
    }

    #[test]
    fn what_cannot_be_counted_stays() {
        check_to_ggl("k<<<CONFIG>>>(x);", "k<<<CONFIG>>>(x);");
        check_to_ggl("#define GO(k) k<<<1, 2>>>\n", "#define GO(k) k<<<1, 2>>>\n");
    }
}
