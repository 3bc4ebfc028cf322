//! Reads a command line of nvcc's or clang's, with its response files.

use std::path::{Path, PathBuf};

use super::Flags;
use crate::flags::{self, Effect, Flag, LLVM_OPTIONS, PTXAS_FLAGS, Search, Value};
use crate::listing::{Isa, Target};
use crate::toolchain::files::tidy;
use crate::toolchain::inputs::is_shell_safe;

const MOST_RESPONSE_FILES: usize = 32;
const LARGEST_RESPONSE_FILE: u64 = 4 << 20;

/// Whom flags were written for, where that changes their meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writer {
    /// It splits values at commas.
    Nvcc,
    /// The host's compiler, behind `-Xcompiler`. A ported build gives these flags to hipcc.
    HostOfNvcc,
    /// The host's compiler in a command of its own, whose `-O` and math flags reach no kernel.
    Host,
}

pub(super) struct Reader<'a> {
    flags: &'a mut Flags,
    directory: &'a Path,
    writer: Option<Writer>,
    /// Whether the user wrote the flags, and no repository.
    is_trusted: bool,
    response_files: usize,
}

impl<'a> Reader<'a> {
    pub fn new(flags: &'a mut Flags, directory: &'a Path, writer: Option<Writer>) -> Reader<'a> {
        Reader { flags, directory, writer, is_trusted: false, response_files: 0 }
    }

    pub fn trusted(self) -> Reader<'a> {
        Reader { is_trusted: true, ..self }
    }

    pub fn read(&mut self, arguments: &[String]) {
        let mut arguments = arguments.iter().map(String::as_str).peekable();
        while let Some(argument) = arguments.next() {
            if let Some(file) = argument.strip_prefix('@') {
                self.read_response_file(file);
            } else if let Some((name, value)) = split(argument) {
                let written = Flag::named(name).filter(|_| value.is_none());
                let next = written.and_then(|flag| arguments.next_if(|it| flag.takes_as_value(it)));
                if next.is_none() && self.is_warning_of_clangs(argument) {
                    self.flags.warnings.push(argument.to_owned());
                }
                if self.take(name, value.or(next)).is_none() {
                    let words: Vec<&str> = [argument].into_iter().chain(next).collect();
                    self.flags.ignored.push(words.join(" "));
                }
            }
        }
    }

    /// A comma makes it a flag for another program, as in `-Wl,`.
    fn is_warning_of_clangs(&self, argument: &str) -> bool {
        let is_plain =
            |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "+-=".contains(c));
        let is_kept = split(argument)
            .and_then(|(name, value)| Flag::find(name, value))
            .is_none_or(|flag| !flag.for_hipcc().is_empty() || argument == "-Werror");
        self.writer != Some(Writer::Host)
            && (argument == "-w" || argument.strip_prefix("-W").is_some_and(is_plain) && is_kept)
    }

    /// `None` if the flag is dropped.
    fn take(&mut self, name: &str, value: Option<&str>) -> Option<()> {
        let flag = Flag::find(name, value)?;
        let has_stray_value = flag.value == Value::None && flag.spellings().all(|it| it.1 != value);
        if has_stray_value || value.is_some_and(|value| value.contains(['\n', '\r', '\0'])) {
            return None;
        }
        let number = || value?.parse::<u16>().ok();
        match flag.effect {
            Effect::Dropped => return None,
            Effect::Implied => {}
            Effect::Code(settings) => self.set(settings, flag.for_hipcc())?,
            Effect::NvccCode(settings) => self.set(settings, Vec::new())?,
            Effect::Folder(search) => self.add_folders(search, value?),
            Effect::ForcedInclude => self.add_forced_includes(value?)?,
            Effect::Macro(action) => self.add_macros(action, value?)?,
            Effect::Standard => self.flags.standard = Some(flags::standard_year(value?)?),
            Effect::Optimisation if self.writer == Some(Writer::Host) => {}
            Effect::Optimisation => {
                let level = value.filter(|level| is_among(level, "0 1 2 3 s z fast"))?;
                self.flags.hipcc.set("O", [format!("-O{level}")]);
            }
            Effect::Targets => self.add_targets(value?)?,
            Effect::RegisterLimit => self.flags.nvcc.set(name, [format!("-{name}={}", number()?)]),
            Effect::BlockSizeLimit => {
                self.flags.hipcc.set(name, [format!("--{name}={}", number()?)])
            }
            Effect::PtxasFlags => self.add_ptxas_flags(value?),
            Effect::LlvmOption => self.add_llvm_option(value?)?,
            Effect::HostFlags if self.writer == Some(Writer::HostOfNvcc) => return None,
            Effect::HostFlags => {
                let items = flags::host_items(value?);
                let writer = self.writer.replace(Writer::HostOfNvcc);
                self.read(&items);
                self.writer = writer;
            }
            Effect::ResponseFiles => value?.split(',').for_each(|it| self.read_response_file(it)),
        }
        Some(())
    }

    fn set(&mut self, settings: &[(&str, &str)], for_hipcc: Vec<String>) -> Option<()> {
        for &(name, for_nvcc) in settings {
            let is_hosts_anyway = for_nvcc.starts_with("-Xcompiler");
            if self.writer == Some(Writer::Host) && !is_hosts_anyway {
                return None;
            }
            if self.writer != Some(Writer::HostOfNvcc) || is_hosts_anyway {
                self.flags.nvcc.set(name, (!for_nvcc.is_empty()).then(|| for_nvcc.to_owned()));
            }
            self.flags.hipcc.set(name, for_hipcc.clone());
        }
        Some(())
    }

    fn add_folders(&mut self, search: Search, value: &str) {
        for folder in self.values(value) {
            let entry = (search, self.absolute(&folder));
            if !self.flags.folders.contains(&entry) {
                self.flags.folders.push(entry);
            }
        }
    }

    fn add_forced_includes(&mut self, value: &str) -> Option<()> {
        for header in self.values(value) {
            let beside = self.absolute(&header);
            // A name that is passed on as it is must not continue the flag, as `-pch` would.
            let is_plain = header.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            let is_found = beside.is_file() || !is_plain;
            self.flags.forced_includes.push(if is_found { beside } else { header.into() });
        }
        (!value.is_empty()).then_some(())
    }

    fn add_macros(&mut self, flag: &str, value: &str) -> Option<()> {
        for definition in self.values(value) {
            let name = definition.split(['=', '(']).next().unwrap_or_default();
            name.chars().next().filter(|first| !first.is_ascii_digit())?;
            name.chars().all(|c| c.is_alphanumeric() || c == '_').then_some(())?;
            self.flags.macros.push(format!("{flag}{definition}"));
        }
        Some(())
    }

    /// Reads `sm_90`, `gfx90a,gfx942` and `arch=compute_90,code=[compute_90,sm_90]`.
    fn add_targets(&mut self, value: &str) -> Option<()> {
        let words = value.split([',', ';', '=', '[', ']', '"', '\\']);
        let named: Vec<Target> = words.filter_map(|word| word.parse().ok()).collect();
        let has_real = named.iter().any(|target| target.isa() != Isa::Ptx);
        for target in named.iter().filter(|target| !has_real || target.isa() != Isa::Ptx) {
            let target = target.with_isa(Isa::Sass);
            if !self.flags.targets.contains(&target) {
                self.flags.targets.push(target);
            }
        }
        (!named.is_empty() || value == "native").then_some(())
    }

    fn add_ptxas_flags(&mut self, list: &str) {
        for flag in flags::items(list) {
            let is_short =
                |value: &str| !value.is_empty() && value.bytes().all(|b| b.is_ascii_alphanumeric());
            match split(&flag) {
                Some((name, Some(value))) if is_among(name, PTXAS_FLAGS) && is_short(value) => {
                    self.flags.nvcc.set(&format!("ptxas {name}"), [format!("-Xptxas={flag}")]);
                }
                Some(("v" | "verbose", _)) => {}
                _ => self.flags.ignored.push(format!("-Xptxas {flag}")),
            }
        }
    }

    fn add_llvm_option(&mut self, option: &str) -> Option<()> {
        let name = option.strip_prefix('-')?.trim_start_matches('-').split('=').next()?;
        // A response file is the repository's, whoever names it.
        let is_allowed =
            self.is_trusted && self.response_files == 0 || is_among(name, LLVM_OPTIONS);
        (is_allowed && option.split('=').all(is_shell_safe) && self.writer != Some(Writer::Host))
            .then(|| self.flags.hipcc.set(name, ["-mllvm", option].map(str::to_owned)))
    }

    fn read_response_file(&mut self, name: &str) {
        let path = self.absolute(name);
        self.response_files += 1;
        let words = match std::fs::metadata(&path) {
            _ if self.response_files > MOST_RESPONSE_FILES + 1 => return,
            _ if self.response_files > MOST_RESPONSE_FILES => Err("too many response files".into()),
            Ok(file) if !file.is_file() || file.len() > LARGEST_RESPONSE_FILE => {
                Err("it is not a small, plain file".to_owned())
            }
            _ => (std::fs::read_to_string(&path).map_err(|error| error.to_string()))
                .and_then(|text| shlex::split(&text).ok_or("a quote is not closed".to_owned())),
        };
        self.flags.note_source(&path, words.as_ref().err().cloned());
        self.read(&words.unwrap_or_default());
    }

    /// nvcc splits a value at each comma that is neither escaped nor quoted.
    fn values(&self, value: &str) -> Vec<String> {
        if self.writer != Some(Writer::Nvcc) {
            return Vec::from_iter((!value.is_empty()).then(|| value.to_owned()));
        }
        let (mut values, mut current, mut is_quoted) = (Vec::new(), String::new(), false);
        let mut characters = value.chars().peekable();
        while let Some(character) = characters.next() {
            is_quoted ^= character == '"';
            match character {
                '\\' if characters.peek() == Some(&',') => current.extend(characters.next()),
                ',' if !is_quoted => values.push(std::mem::take(&mut current)),
                _ => current.push(character),
            }
        }
        values.into_iter().chain([current]).filter(|value| !value.is_empty()).collect()
    }

    fn absolute(&self, path: &str) -> PathBuf {
        let joined = self.directory.join(path);
        let joined = std::path::absolute(&joined).unwrap_or(joined);
        // Behind a link, `..` leads elsewhere than the text says.
        let (tidied, real) = (tidy(&joined), joined.canonicalize().ok());
        real.filter(|real| tidied.canonicalize().ok().as_ref() != Some(real)).unwrap_or(tidied)
    }
}

/// A flag's name, and the value that follows its `=` or is joined to it, as in `-Iinclude`.
fn split(argument: &str) -> Option<(&str, Option<&str>)> {
    let (name, value) = flags::split(argument)?;
    if Flag::named(name).is_some() {
        return Some((name, value));
    }
    let text = argument.trim_start_matches('-');
    let mut joined = ["I", "D", "U", "O", "isystem", "iquote", "include"].into_iter();
    joined.find_map(|name| Some((name, Some(text.strip_prefix(name)?)))).or(Some((name, value)))
}

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|each| each == name)
}
