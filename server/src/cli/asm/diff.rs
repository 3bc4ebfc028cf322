//! `cuhip asm --diff`: pairs the kernels of two files, two names or two targets.

use std::io::{BufWriter, Write};

use anyhow::{bail, ensure};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::names::is_wanted;
use super::{Arguments, Contents, Format, Found};
use crate::listing::{self, Analysed, Analysis, Comparison, Kernel, Remarks, Target};

pub(super) enum Pair<'a> {
    Both(&'a Found, &'a Found),
    Removed(&'a Found),
    Added(&'a Found),
}

pub(super) fn pairs<'a>(
    older: &'a Contents,
    newer: Option<&'a Contents>,
    arguments: &Arguments,
) -> anyhow::Result<Vec<Pair<'a>>> {
    let all = |contents: &'a Contents| contents.kernels.iter();
    let of_target = |target: &Target| -> Vec<&Found> {
        all(older).filter(|it| it.kernel.target == *target).collect()
    };
    match (newer, &arguments.kernels[..], &older.targets[..]) {
        (Some(newer), ..) => Ok(match_names(all(older).collect(), all(newer).collect(), true)),
        (None, [before, after], targets) => {
            let only = |name: &str, target: &Target| {
                let named = of_target(target).into_iter().filter(|it| is_wanted(&it.kernel, name));
                match named.collect::<Vec<_>>()[..] {
                    [only] => Ok(only),
                    [] => bail!("no kernel is named `{name}` for {target}"),
                    [first, second, ..] if first.kernel.name == second.kernel.name => {
                        bail!("`{name}` is in several members; add `--member '{}'`", first.member)
                    }
                    [first, ..] => {
                        bail!(
                            "`{name}` matches several kernels; name one, such as `{}`",
                            first.kernel.name
                        )
                    }
                }
            };
            // A library need not have every kernel for every target.
            let targets = targets.iter().filter(|target| !of_target(target).is_empty());
            targets.map(|it| Ok(Pair::Both(only(before, it)?, only(after, it)?))).collect()
        }
        (None, _, [before, after]) => Ok(match_names(of_target(before), of_target(after), false)),
        _ => bail!("--diff needs two different targets"),
    }
}

/// Pairs kernels by their full names, and then those whose parameters changed by the rest. Of the
/// copies that a library has of one kernel, the unchanged go first, then those of the same member.
fn match_names<'a>(
    before: Vec<&'a Found>,
    after: Vec<&'a Found>,
    by_target: bool,
) -> Vec<Pair<'a>> {
    let mut partners: Vec<Option<&Found>> = vec![None; before.len()];
    let mut unmatched: Vec<Option<&Found>> = after.into_iter().map(Some).collect();
    type Key<'a> = (&'a str, &'a str, Option<u64>);
    let keys: [fn(&Found) -> Key; 5] = [
        |found| (&found.kernel.name, &found.member, found.fingerprint),
        |found| (&found.kernel.name, "", found.fingerprint),
        |found| (&found.kernel.name, &found.member, None),
        |found| (&found.kernel.name, "", None),
        |found| (found.kernel.name_without_parameters(), "", None),
    ];
    for key in keys {
        let key = |found: &'a Found| (key(found), by_target.then_some(&found.kernel.target));
        let mut waiting: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, found) in unmatched.iter().enumerate().rev() {
            found.iter().for_each(|found| waiting.entry(key(found)).or_default().push(index));
        }
        for (found, partner) in before.iter().zip(&mut partners).filter(|it| it.1.is_none()) {
            let index = waiting.get_mut(&key(found)).and_then(Vec::pop);
            *partner = index.and_then(|index| unmatched[index].take());
        }
    }
    let paired = before.into_iter().zip(partners).map(|(before, after)| match after {
        Some(after) => Pair::Both(before, after),
        None => Pair::Removed(before),
    });
    paired.chain(unmatched.into_iter().flatten().map(Pair::Added)).collect()
}

/// The loops of the pairs that have one on these lines. `None` if there are no lines.
pub(super) fn loops(pairs: &[Pair], lines: &[u32]) -> anyhow::Result<Option<Vec<[Found; 2]>>> {
    let (&[old_line, new_line] | &[old_line @ new_line]) = lines else {
        ensure!(lines.is_empty(), "--loop takes one line, or one for each side");
        return Ok(None);
    };
    let sources = super::print::saved_sources();
    let loop_at = |Found { kernel, member, .. }: &Found, line: u32| {
        let analysis = &Analysis::of(kernel, &Remarks::default(), &sources);
        let code = Analysed { kernel, analysis };
        let found = *code.loops_of(|statement| statement.line == line).first()?;
        let kernel = code.part(&format!("the loop on line {line}"), found.instructions());
        Some(Found { kernel, member: member.clone(), fingerprint: None, unread: None })
    };
    let of_pair = |pair: &Pair| match pair {
        Pair::Both(before, after) => Some([loop_at(before, old_line)?, loop_at(after, new_line)?]),
        _ => None,
    };
    let loops = Vec::from_iter(pairs.iter().filter_map(of_pair));
    ensure!(
        !loops.is_empty(),
        "no kernel has a loop on that line on both sides; it may be unrolled away"
    );
    Ok(Some(loops))
}

pub(super) fn print(pairs: &[Pair], arguments: &Arguments) -> anyhow::Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    let (mut objects, mut same) = (Vec::new(), 0);
    for pair in pairs {
        let (status, found, comparison) = match *pair {
            Pair::Both(before, after) => {
                let comparison = compare(before, after, arguments);
                (if comparison.is_same() { "same" } else { "changed" }, after, Some(comparison))
            }
            Pair::Removed(found) => ("removed", found, None),
            Pair::Added(found) => ("added", found, None),
        };
        match (arguments.format, comparison) {
            (Format::Json, comparison) => objects.push(object(status, found, comparison)),
            (_, Some(comparison)) if comparison.is_same() && pairs.len() > 1 => same += 1,
            (_, Some(comparison)) if status == "changed" && found.unread.is_some() => {
                writeln!(output, "# changed: {}: {}\n", found.title(), summary(&comparison))?;
            }
            (_, Some(comparison)) => writeln!(output, "{comparison}")?,
            (_, None) => {
                writeln!(output, "# {status}: {}: {}\n", found.title(), found.kernel.resources)?;
            }
        }
    }
    if arguments.format == Format::Json {
        writeln!(output, "{:#}", serde_json::Value::Array(objects))?;
    } else if same > 0 {
        let total = pairs.len();
        writeln!(
            output,
            "# {same} of {total} are the same, apart from how registers and labels are numbered."
        )?;
    }
    Ok(output.flush()?)
}

fn compare(before: &Found, after: &Found, arguments: &Arguments) -> Comparison {
    let mut comparison =
        listing::compare_launches(&before.kernel, &after.kernel, arguments.launch());
    (comparison.before, comparison.after) = (before.title(), after.title());
    // Instructions that were not read are not known to be the same.
    if after.unread.is_some() && before.fingerprint != after.fingerprint {
        comparison.hunks = None;
    }
    comparison
}

/// For kernels that were not disassembled.
fn summary(comparison: &Comparison) -> String {
    let show = |value: Option<u32>| value.map_or("-".to_owned(), |value| value.to_string());
    let changes = comparison.figures.iter();
    let changes =
        changes.map(|it| format!("{} {} -> {}", it.name, show(it.before), show(it.after)));
    let all = changes.reduce(|all, change| format!("{all}, {change}"));
    all.unwrap_or_else(|| "other machine code, with the same resources".to_owned())
}

fn object(status: &str, found: &Found, comparison: Option<Comparison>) -> serde_json::Value {
    let Kernel { name, target, resources, .. } = &found.kernel;
    let mut object = comparison.map_or_else(|| json!({}), |comparison| json!(comparison));
    object["name"] = json!(name);
    object["target"] = json!(target);
    object["status"] = json!(status);
    object["resources"] = json!(resources);
    if !found.member.is_empty() {
        object["member"] = json!(found.member);
    }
    object
}
