//! A change as a unified diff that `git apply` and `patch -p1` take, whatever the file's encoding.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use similar::DiffTag;

use super::FileChange;
use super::rename::Relink;

const CONTEXT_LINES: usize = 3;

/// `name` is the file's path from the folder in which the diff is to be applied.
pub fn write(out: &mut impl Write, change: &FileChange, name: &Path) -> io::Result<()> {
    write_hunks(out, change, name, name)
}

/// The same in git's own format, which alone can say that a file gets a new name. git counts these
/// paths from the top of its repository.
pub(crate) fn write_for_git(
    out: &mut impl Write,
    change: Option<&FileChange>,
    name: &Path,
    new_name: &Path,
) -> io::Result<()> {
    let named = |side, name| header_name(side, name).trim_end_matches('\t').to_owned();
    writeln!(out, "diff --git {} {}", named("a/", name), named("b/", new_name))?;
    if name != new_name {
        writeln!(out, "rename from {}\nrename to {}", named("", name), named("", new_name))?;
    } else if change.is_some_and(|change| change.old.is_none()) {
        writeln!(out, "new file mode 100644")?;
    }
    change.map_or(Ok(()), |change| write_hunks(out, change, name, new_name))
}

/// The same for a link, whose text in git is its target.
pub(crate) fn write_link_for_git(
    out: &mut impl Write,
    link: &Relink,
    name: &Path,
    new_name: &Path,
) -> io::Result<()> {
    let [old, new] = [&link.old, &link.new].map(|it| it.as_os_str().as_encoded_bytes().to_vec());
    write_for_git(out, None, name, new_name)?;
    writeln!(out, "index 0000000..0000000 120000")?;
    write_hunks(out, &FileChange { path: link.path.clone(), old: Some(old), new }, name, new_name)
}

fn write_hunks(
    out: &mut impl Write,
    change: &FileChange,
    name: &Path,
    new_name: &Path,
) -> io::Result<()> {
    let ([old, new], steps) = change.line_diff();
    let old_name =
        if change.old.is_some() { header_name("a/", name) } else { "/dev/null".to_owned() };
    writeln!(out, "--- {old_name}\n+++ {}", header_name("b/", new_name))?;

    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let before = lines(first.old_range().start..last.old_range().end);
        let after = lines(first.new_range().start..last.new_range().end);
        writeln!(out, "@@ -{before} +{after} @@")?;
        for step in &hunk {
            if step.tag() == DiffTag::Equal {
                write_lines(out, b' ', &old[step.old_range()])?;
            } else {
                write_lines(out, b'-', &old[step.old_range()])?;
                write_lines(out, b'+', &new[step.new_range()])?;
            }
        }
    }
    Ok(())
}

fn lines(range: Range<usize>) -> String {
    format!("{},{}", range.start + usize::from(!range.is_empty()), range.len())
}

fn write_lines(out: &mut impl Write, mark: u8, lines: &[&[u8]]) -> io::Result<()> {
    for line in lines {
        out.write_all(&[mark])?;
        out.write_all(line)?;
        if !line.ends_with(b"\n") {
            out.write_all(b"\n\\ No newline at end of file\n")?;
        }
    }
    Ok(())
}

/// As git writes it: quoted if it has odd bytes, and ended by a tab if it has blanks.
fn header_name(side: &str, name: &Path) -> String {
    let parts: Vec<&[u8]> = name.iter().map(|part| part.as_encoded_bytes()).collect();
    let bytes = parts.join(&b'/');
    let is_odd = |byte: u8| !(b' '..=b'~').contains(&byte) || byte == b'"' || byte == b'\\';
    let spelled = bytes
        .iter()
        .map(|&byte| if is_odd(byte) { format!("\\{byte:03o}") } else { char::from(byte).into() });
    let spelled: String = spelled.collect();
    if bytes.iter().any(|&byte| is_odd(byte)) {
        format!("\"{side}{spelled}\"")
    } else {
        format!("{side}{spelled}{}", if spelled.contains(' ') { "\t" } else { "" })
    }
}
