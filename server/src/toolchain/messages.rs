//! Reads the errors of nvcc's front end, GCC, clang and ptxas, and places them in the user's files.

use std::path::Path;

use super::{CompileError, Message, Rejection, advice};
use crate::listing::Place;
use crate::unit::Vendor;

const MOST_MESSAGES: usize = 50;
const LONGEST_MESSAGE: usize = 1000;

/// The error for a step that failed. `locate` gives the user's place for a compiler's, if any.
pub(super) fn failure(
    vendor: Vendor,
    log: &str,
    locate: &dyn Fn(&Path, u32) -> Option<Place>,
) -> CompileError {
    let messages = read(log, locate);
    let broke = ["PLEASE submit a bug report", "Segmentation fault", "No space left on device"];
    if messages.is_empty()
        || advice::for_set_up(log).is_some()
        || broke.iter().any(|s| log.contains(s))
    {
        return driver_failure(vendor.compiler_name(), log);
    }
    let advice = messages.iter().find_map(|message| advice::missing_header(&message.text));
    Rejection { advice: advice.map(|header| advice::for_header(vendor, header)), messages }.into()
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

fn read(log: &str, locate: &dyn Fn(&Path, u32) -> Option<Place>) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    // The include that leads to the next message, and the file of the last one.
    let (mut includer, mut last_file) = (None, "");
    for line in log.lines() {
        let locate = |file: &str, line| locate(Path::new(file), line);
        let included = line.strip_prefix("In file included from ");
        if let Some(rest) = included.or_else(|| line.trim_start().strip_prefix("from ")) {
            let place = colon_position(rest.trim_end_matches([':', ',']));
            let place = place.and_then(|(file, line, _)| locate(file, line));
            // clang lists the includes from the outside in, and GCC from the inside out.
            includer = if included.is_some() { place.or(includer) } else { includer.or(place) };
        } else if let Some((prefix, text)) = split_error(line) {
            if messages.len() == MOST_MESSAGES {
                break;
            }
            let (file, line, column) = position(prefix).unwrap_or(("", 0, None));
            let place = if line > 0 { locate(file, line) } else { None };
            let mut message =
                Message { column: column.filter(|_| place.is_some()), place, text: tidy(text) };
            // Behind its first line, cuhip's entry file holds only what the user asked to instantiate.
            if line > 1 && matches!(file, "main.cu" | "main.hip") {
                message.text += " (in the requested instantiation)";
            } else if message.place.is_none() && Path::new(file).is_absolute() {
                let name = Path::new(file).file_name().unwrap_or_default().display();
                message.text += &format!(" (in {name}:{line})");
            }
            (message.place, last_file) = (message.place.or(includer.take()), file);
            messages.push(message);
        } else if let Some(message) = messages.last_mut().filter(|last| last.place.is_none()) {
            message.place = context(line, last_file).and_then(|(file, line)| locate(file, line));
        }
    }
    if messages.len() > 1 {
        messages.retain(|message| !message.text.contains("aborted due to errors"));
    }
    messages.dedup();
    messages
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

/// Reads `f.cu(6)`, `f.cu:6:2` or `ptxas f.ptx, line 6`.
fn position(text: &str) -> Option<(&str, u32, Option<u32>)> {
    let bracketed = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let spelled = text.strip_prefix("ptxas ").and_then(|text| text.rsplit_once(", line "));
    match bracketed.or(spelled) {
        Some((file, line)) => Some((file, line.parse().ok()?, None)),
        None => colon_position(text),
    }
}

pub(super) fn colon_position(text: &str) -> Option<(&str, u32, Option<u32>)> {
    let number = |text| {
        let (rest, digits) = str::rsplit_once(text, ':')?;
        Some((rest, digits.parse::<u32>().ok()?))
    };
    let (rest, last) = number(text)?;
    Some(number(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last))))
}

/// The place in a note on where a template was instantiated or a function called.
fn context<'a>(line: &'a str, error_file: &'a str) -> Option<(&'a str, u32)> {
    if let Some((prefix, _)) = line.split_once(": note: ") {
        return colon_position(prefix).map(|(file, line, _)| (file, line));
    }
    let (_, rest) = line.rsplit_once(" at line ").filter(|_| line.starts_with(' '))?;
    let (line, file) = rest.split_once(" of ").unwrap_or((rest, error_file));
    Some((file.trim(), line.trim().parse().ok()?))
}

fn tidy(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").chars().filter(|c| !c.is_control()).take(LONGEST_MESSAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only `a.cu` is the user's.
    fn check(log: &str) -> Vec<String> {
        let locate =
            |file: &Path, line| file.ends_with("a.cu").then(|| Place { file: file.into(), line });
        read(log, &locate).iter().map(Message::to_string).collect()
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
        let included =
            "In file included from a.cu:3,\n     from main.cu:1:\n/usr/x.h:1:2: error: no\n";
        assert_eq!(check(included), ["a.cu:3: no (in x.h:1)"]);
    }
}
