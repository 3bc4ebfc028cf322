//! Reads the errors of nvcc's front end, GCC, clang and ptxas, and places them in the user's files.

use std::path::Path;

use super::diagnostic::{Diagnostic, Failure, FixIt, Position};
use super::{CompileError, advice};
use crate::listing::Place;
use crate::unit::Vendor;

/// It bounds a flood. No real file comes near it.
const MOST_MESSAGES: usize = 10_000;
const MOST_NOTES: usize = 50;
const LONGEST_MESSAGE: usize = 1000;

/// What a compiler adds to its errors, and is none itself.
const LAST_WORDS: &[&str] =
    &["aborted due to errors", "too many errors emitted", "command failed with exit code"];

/// Gives the user's place for a compiler's, if any.
type Locate<'a> = &'a dyn Fn(&Path, u32) -> Option<Place>;

/// The failure of a step.
pub(super) fn failure(vendor: Vendor, log: &str, locate: Locate) -> Failure {
    let errors = read(log, locate);
    let broke = ["PLEASE submit a bug report", "Segmentation fault", "No space left on device"];
    if errors.is_empty()
        || advice::for_set_up(log).is_some()
        || broke.iter().any(|s| log.contains(s))
    {
        return driver_failure(vendor.compiler_name(), log).into();
    }
    let header = errors.iter().find_map(|error| advice::missing_header(&error.text));
    Failure::Rejected { advice: header.map(|header| advice::for_header(vendor, header)), errors }
}

/// A log less the lines of code that clang quotes, which may hold any words. It indents them.
pub(super) fn without_quoted_code(log: &str) -> String {
    log.split_inclusive('\n').filter(|line| !line.starts_with(' ')).collect()
}

/// The error for a compiler that failed through no fault of the code.
pub(super) fn driver_failure(program: &str, log: &str) -> CompileError {
    let mut lines = log.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with("#$"));
    let says_why = |line: &&str| ["error", "fatal", "No space"].iter().any(|w| line.contains(w));
    let cause = lines.clone().find(says_why).or_else(|| lines.next_back());
    let cause = cause.map_or("it gave no reason".to_owned(), tidy);
    let advice = advice::for_set_up(log).map(|advice| format!("; {advice}")).unwrap_or_default();
    CompileError::Failed(format!("{program} failed: {cause}{advice}"))
}

fn read(log: &str, locate: Locate) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    // The include that leads to the next message, and the file of the last error.
    let (mut includer, mut last_file) = (None, "");
    // Whether the notes that come now are the last error's, and not a warning's or a remark's.
    let mut is_in_error = false;
    for line in log.lines() {
        let included = line.strip_prefix("In file included from ");
        if let Some(rest) = included.or_else(|| line.trim_start().strip_prefix("from ")) {
            let (position, _) = position(rest.trim_end_matches([':', ',']), locate);
            // clang lists the includes from the outside in, and GCC from the inside out.
            includer =
                if included.is_some() { position.or(includer) } else { includer.or(position) };
        } else if let Some(rest) = line.strip_prefix("fix-it:") {
            if let Some(error) = errors.last_mut().filter(|_| is_in_error) {
                let fix_its =
                    error.notes.last_mut().map_or(&mut error.fix_its, |it| &mut it.fix_its);
                fix_its.extend(fix_it(rest, locate));
            }
        } else if let Some((prefix, text)) = split_error(line) {
            if errors.len() == MOST_MESSAGES {
                break;
            }
            let (mut error, file) = diagnostic(prefix, text, locate);
            error.included_at = includer.take().filter(|_| error.position.is_none());
            errors.push(error);
            (last_file, is_in_error) = (file, true);
        } else if let Some(note) = note(line, last_file, locate) {
            if let Some(error) = errors.last_mut().filter(|_| is_in_error) {
                error.position = error.position.take().or_else(|| note.position.clone());
                error.notes.push(note);
            }
        } else if [": warning", ": remark"].iter().any(|kind| line.contains(kind)) {
            is_in_error = false;
        }
    }
    // A note says more than an include does, and a precompiled include has no place.
    for error in &mut errors {
        error.position = error.position.take().or_else(|| error.included_at.clone());
    }
    if errors.len() > 1 {
        errors.retain(|error| !LAST_WORDS.iter().any(|words| error.text.contains(words)));
    }
    errors.dedup_by(|next, one| (&next.text, &next.position) == (&one.text, &one.position));
    errors.iter_mut().for_each(|error| error.notes.truncate(MOST_NOTES));
    errors
}

/// A message, and the file that its prefix names.
fn diagnostic<'a>(prefix: &'a str, text: &str, locate: Locate) -> (Diagnostic, &'a str) {
    let (position, (file, line)) = position(prefix, locate);
    let mut text = tidy(text);
    // Behind its first line, cuhip's entry file holds only what the user asked to instantiate.
    if line > 1 && matches!(file, "main.cu" | "main.hip") {
        text += " (in the requested instantiation)";
    } else if position.is_none() && Path::new(file).is_absolute() {
        let name = Path::new(file).file_name().unwrap_or_default().display();
        text += &format!(" (in {name}:{line})");
    }
    (Diagnostic { text, is_foreign: position.is_none(), position, ..Diagnostic::default() }, file)
}

/// Reads a note of clang's or GCC's, or a line of nvcc's on where a template was instantiated.
fn note(line: &str, error_file: &str, locate: Locate) -> Option<Diagnostic> {
    if let Some((prefix, text)) = line.split_once(": note: ") {
        return Some(diagnostic(prefix, text, locate).0);
    }
    let (text, rest) = line.rsplit_once(" at line ").filter(|_| line.starts_with(' '))?;
    let (number, file) = rest.split_once(" of ").unwrap_or((rest, error_file));
    Some(diagnostic(&format!("{}({})", file.trim(), number.trim()), text, locate).0)
}

/// Reads `"f.cu":{6:2-6:5}:"text"`.
fn fix_it(text: &str, locate: Locate) -> Option<FixIt> {
    let (file, rest) = text.strip_prefix('"')?.split_once("\":{")?;
    let (range, text) = rest.strip_suffix('"')?.split_once("}:\"")?;
    let [start, end] = range_ends(range)?.map(|(line, column)| {
        let place = locate(Path::new(&unescaped(file)), line)?;
        Some(Position { place, column: Some(column), marked: None })
    });
    Some(FixIt { start: start?, end: end?, text: unescaped(text) })
}

/// clang writes a backslash before a quote, a backslash, `n`, `t`, or three octal digits.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', other, ..] => (other, 2),
            [other, ..] => (other, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Splits a line at the word that says that it is an error.
fn split_error(line: &str) -> Option<(&str, &str)> {
    if line.starts_with(' ') {
        return None;
    }
    let markers =
        ["catastrophic error", "fatal error", "internal error", "error", "Error", "fatal"];
    let starts = line.match_indices([':', ';']).map(|(at, _)| at + 1);
    let first = if line.starts_with("ptxas ") { "ptxas ".len() } else { 0 };
    [first].into_iter().chain(starts).find_map(|start| {
        let rest = line[start..].trim_start();
        let (code, text) =
            markers.iter().find_map(|word| rest.strip_prefix(word))?.split_once(':')?;
        let is_code = code.trim().is_empty() || code.starts_with(" #");
        let prefix = line[..start].trim_end_matches([':', ';']);
        (is_code && ![": note", ": remark", ": warning"].iter().any(|it| prefix.contains(it)))
            .then_some((prefix, text))
    })
}

/// Reads `f.cu(6)`, `f.cu:6:2:{6:2-6:5}` or `ptxas f.ptx, line 6`. It gives the position if that is
/// in the user's files, and the file and line as they are written.
fn position<'a>(text: &'a str, locate: Locate) -> (Option<Position>, (&'a str, u32)) {
    let bracketed = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let spelled = text.strip_prefix("ptxas ").and_then(|text| text.rsplit_once(", line "));
    let named = match bracketed.or(spelled) {
        Some((file, line)) => line.parse().ok().map(|line| (file, line, None)),
        None => colon_position(text),
    };
    let (file, line, column) = named.unwrap_or(("", 0, None));
    let ranges = split_ranges(text).1.split("}{").filter_map(range_ends);
    let marked = ranges
        .filter(|ends| ends.iter().all(|end| end.0 == line))
        .map(|[(_, start), (_, end)]| start..end)
        .reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
    let place = if line > 0 { locate(Path::new(file), line) } else { None };
    (place.map(|place| Position { place, column, marked }), (file, line))
}

pub(super) fn colon_position(text: &str) -> Option<(&str, u32, Option<u32>)> {
    let number = |text| {
        let (rest, digits) = str::rsplit_once(text, ':')?;
        Some((rest, digits.parse::<u32>().ok()?))
    };
    let (rest, last) = number(split_ranges(text).0)?;
    Some(number(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last))))
}

/// Splits `f.cu:6:2:{6:2-6:5}{6:8-6:9}` before its ranges, and drops their outer braces.
fn split_ranges(text: &str) -> (&str, &str) {
    text.strip_suffix('}').and_then(|text| text.rsplit_once(":{")).unwrap_or((text, ""))
}

/// The lines and columns of `6:2-6:5`.
fn range_ends(text: &str) -> Option<[(u32, u32); 2]> {
    let end = |text: &str| {
        let (line, column) = text.split_once(':')?;
        Some((line.parse().ok()?, column.parse().ok()?))
    };
    let (first, last) = text.split_once('-')?;
    Some([end(first)?, end(last)?])
}

fn tidy(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").chars().filter(|c| !c.is_control()).take(LONGEST_MESSAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only `a.cu` is the user's.
    fn errors(log: &str) -> Vec<Diagnostic> {
        read(log, &|file, line| file.ends_with("a.cu").then(|| Place { file: file.into(), line }))
    }

    fn shown(Diagnostic { text, position, .. }: &Diagnostic) -> String {
        position.as_ref().map_or(text.clone(), |at| format!("a.cu:{}: {text}", at.place.line))
    }

    fn check(log: &str) -> Vec<String> {
        errors(log).iter().map(shown).collect()
    }

    #[test]
    fn clangs_ranges_notes_and_fix_its_belong_to_their_error() {
        let log = r#"a.cu:7:74:{7:67-7:73}{7:76-7:79}{6:1-7:2}: error: invalid operands
 puts("b.h:1:1: error: quoted");
      ~~~~ ^
fix-it:"/caf\303\251/a.cu":{7:67-7:67}:"f(\"x; error: y\")\n"
In file included from a.cu:1:
/usr/ops.h:45:2:{45:8-45:11}: note: candidate
a.cu:4:6: note: declared here
fix-it:"a.cu":{4:6-4:7}:""
a.cu:9:1: remark: Function Name: k
a.cu:9:1: note: of the remark
"#;
        let [error] = &errors(&without_quoted_code(log))[..] else { panic!() };
        let position = error.position.as_ref().unwrap();
        assert_eq!((position.column, position.marked.clone()), (Some(74), Some(67..79)));
        let [FixIt { start, text, .. }] = &error.fix_its[..] else { panic!() };
        assert_eq!((&*start.place.file, &**text), ("/café/a.cu".as_ref(), "f(\"x; error: y\")\n"));
        let notes = Vec::from_iter(error.notes.iter().map(shown));
        assert_eq!(notes, ["candidate (in ops.h:45)", "a.cu:4: declared here"]);
        assert_eq!(error.notes[1].fix_its[0].end.column, Some(7));
    }

    #[test]
    fn each_compilers_form_is_read() {
        let log = "d0/a.cu(5): error: identifier \"x\" is undefined\n\
            d0/a.cu(7): error #20011-D: calling a host function\n\
            d0/a.cu(8): warning #177-D: unused: error: no\n\
            /x (1)/a.cu:2:10: fatal error: 'b.h' file not found\n\
            ptxas a.cu, line 9; error   : Unknown symbol 'b'\n\
            ptxas fatal   : Ptx assembly aborted due to errors\n\
            ptxas error   : Entry function 'k' uses too much shared data\n\
            error: local memory (80000) exceeds limit\n\
            3 errors detected in the compilation of \"main.cu\".\n";
        let expected = [
            "a.cu:5: identifier \"x\" is undefined",
            "a.cu:7: calling a host function",
            "a.cu:2: 'b.h' file not found",
            "a.cu:9: Unknown symbol 'b'",
            "Entry function 'k' uses too much shared data",
            "local memory (80000) exceeds limit",
        ];
        assert_eq!(check(log), expected);
    }

    #[test]
    fn an_error_in_a_system_header_goes_to_the_line_that_led_there() {
        let instantiated = "/usr/ops.h(45): error: no operator\n          detected during:\n   \
            instantiation of \"f\" at line 9 of /usr/algo.h\n   instantiation of \"g\" at line 6 of a.cu\n";
        assert_eq!(check(instantiated), ["a.cu:6: no operator (in ops.h:45)"]);
        let noted =
            "/usr/ops.h:45:2: error: bad\n/usr/algo.h:1:1: note: in f\na.cu:6:3: note: in g\n";
        assert_eq!(check(noted), ["a.cu:6: bad (in ops.h:45)"]);
        let both = format!("In file included from a.cu:1:\n{noted}");
        assert_eq!(check(&both), check(noted));
        let included =
            "In file included from a.cu:3,\n     from main.cu:1:\n/usr/x.h:1:2: error: no\n";
        assert_eq!(check(included), ["a.cu:3: no (in x.h:1)"]);
    }
}
