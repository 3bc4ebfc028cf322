//! Asks both preprocessors which branches of the project's conditionals they take.
//!
//! Each gets the unit's directives alone, with a mark in every branch and the tested macros before
//! every conditional. So an edit of the code leaves the question, and its cached answer, as it was.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use crate::syntax::{Conditional, Source};
use crate::toolchain::{ANSWER_MARK, Cancel, Language, Request, Toolchains};
use crate::unit::{Unit, UnitFile};

/// What the compilers see of one translation unit.
#[derive(Debug, Default)]
pub(crate) struct Comparison {
    pub main: PathBuf,
    pub nvidia: View,
    pub amd: View,
}

#[derive(Debug, Default)]
pub(crate) struct View {
    /// The project's files that the compiler reads.
    pub files: BTreeSet<PathBuf>,
    /// The conditionals that it reaches, by their file and the user's line of the `#if`.
    pub conditionals: BTreeMap<(PathBuf, u32), Decision>,
    /// Its flags that change the GPU's code.
    pub arguments: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Decision {
    /// A header that is included twice may take two branches.
    pub taken: BTreeSet<usize>,
    /// The names in its tests, as this compiler has them, and the expansion of each that is a macro.
    pub macros: BTreeMap<String, Option<String>>,
}

const QUOTING: &str = "#define CUHIP_QUOTE(...) #__VA_ARGS__\n\
    #define CUHIP_EXPANSION(...) CUHIP_QUOTE(__VA_ARGS__)\n";

/// These may stand in a test, and no directive may ask whether they are macros.
const OPERATORS: &[&str] =
    &["defined", "and", "or", "not", "not_eq", "bitand", "bitor", "xor", "compl"];

impl Comparison {
    /// The requests are NVIDIA's and AMD's. `None` if a compiler is missing or gives no answer.
    pub(super) fn new(
        toolchains: &Toolchains,
        requests: [Request; 2],
        language: Language,
        cancel: &Cancel,
    ) -> Option<Comparison> {
        let [nvidia, amd] = requests;
        let view = |request| View::new(toolchains, request, language, cancel);
        let main = amd.unit.main().path.clone();
        Some(Comparison { main, nvidia: view(nvidia)?, amd: view(amd)? })
    }
}

impl View {
    fn new(
        toolchains: &Toolchains,
        request: Request,
        language: Language,
        cancel: &Cancel,
    ) -> Option<View> {
        let arguments = request.flags.for_driver(request.target.vendor());
        let mut view = View { arguments, ..View::default() };
        let files = &request.unit.files;
        let sources = Vec::from_iter(files.iter().map(|file| Source::new(file.text.to_string())));
        let asked = Vec::from_iter(files.iter().zip(&sources).map(|(it, text)| tested(it, text)));
        if asked.iter().all(Vec::is_empty) {
            return Some(view);
        }
        let question = |index: usize| UnitFile {
            text: question(index, &sources[index], &asked[index]).into(),
            ..files[index].clone()
        };
        let unit = &Unit {
            files: (0..files.len()).map(question).collect(),
            include_dirs: request.unit.include_dirs.clone(),
        };
        for answer in toolchains.preprocess(Request { unit, ..request }, language, cancel).ok()? {
            let mut words = answer.splitn(5, ' ');
            let (kind, index) = (words.next()?, words.next()?.parse::<usize>().ok()?);
            let path = files.get(index)?.path.clone();
            if kind == "file" {
                view.files.insert(path);
                continue;
            }
            let &(line, conditional) = asked[index].get(words.next()?.parse::<usize>().ok()?)?;
            let decision = view.conditionals.entry((path, line)).or_insert_with(|| {
                let names = names_in(&sources[index], conditional).into_iter();
                let macros = names.map(|name| (name.to_owned(), None)).collect();
                Decision { taken: BTreeSet::new(), macros }
            });
            let mut unquoted = || Some(words.next()?.trim().trim_matches('"').to_owned());
            match kind {
                "branch" => _ = decision.taken.insert(unquoted()?.parse().ok()?),
                "macro" => _ = decision.macros.insert(unquoted()?, unquoted()),
                _ => {}
            }
        }
        Some(view)
    }
}

/// The conditionals that stand for the user's, each with the user's line. What a port puts in
/// belongs to the line behind it, so of several for one line the last is the user's.
fn tested<'a>(file: &UnitFile, source: &'a Source) -> Vec<(u32, &'a Conditional)> {
    let all = source.conditionals().iter().filter(|it| !it.is_include_guard && !file.generated);
    BTreeMap::from_iter(all.map(|it| (file.lines.original(it.line(source)), it)))
        .into_iter()
        .collect()
}

fn names_in<'a>(source: &'a Source, conditional: &Conditional) -> BTreeSet<&'a str> {
    let names = conditional.tested_names(source).map(|name| name.text());
    names.filter(|name| !OPERATORS.contains(name) && !name.starts_with("__has_")).collect()
}

fn question(file: usize, source: &Source, conditionals: &[(u32, &Conditional)]) -> String {
    let answer = |text: String| format!("{ANSWER_MARK} {text} {ANSWER_MARK}\n");
    let (mut before, mut behind) = (BTreeMap::new(), BTreeMap::new());
    for (index, (_, conditional)) in conditionals.iter().enumerate() {
        let mut text = answer(format!("reached {file} {index}"));
        for name in names_in(source, conditional) {
            let value = answer(format!("macro {file} {index} \"{name}\" CUHIP_EXPANSION({name})"));
            _ = write!(text, "#ifdef {name}\n{value}#endif\n");
        }
        before.insert(conditional.branches[0].directive.span, text);
        for (number, branch) in conditional.branches.iter().enumerate() {
            behind.insert(branch.directive.span, answer(format!("branch {file} {index} {number}")));
        }
    }
    let mut text = QUOTING.to_owned() + &answer(format!("file {file}"));
    for directive in source.directives() {
        text.extend(before.remove(&directive.span));
        text.extend([directive.tokens(source).text(), "\n"]);
        text.extend(behind.remove(&directive.span));
    }
    text
}
