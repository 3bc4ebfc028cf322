//! The device functions in nvcc's headers that take and give numbers, and the code that calls each.

use std::collections::BTreeSet;
use std::process::Command;

use regex::Regex;

use super::values::Format;
use crate::support::{stdout_of, test_file, tool};

/// What is no part of the documented interface, or has no result to compare.
const LEFT_OUT: &str = "^(__internal|__nvvm|__float_simpl|__[a-z0-9]+Atomic|__pm|__is[a-zA-Z]|__finite\
    |__signbit|__cluster|__barrier|_*syncthreads|__syncwarp|__threadfence|__ld|__st|__nanosleep|__prof\
    |make_[cusf]|r?normf?$|_*(any|all|ballot)$|fdivide$|cuda)|_impl$|_internal$";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prototype {
    pub name: String,
    pub result: String,
    /// A pointer ends in `*`.
    pub parameters: Vec<String>,
}

/// How a call names its function. Brackets keep it from the port's corrections, and keep the
/// arguments' own namespace out of the search for it.
#[derive(Clone, Copy)]
pub enum Callee {
    Plain,
    Bracketed,
}

pub fn all() -> Vec<Prototype> {
    let mut nvcc = Command::new(tool("CUHIP_NVCC"));
    nvcc.args(["-E", "-x", "cu", "-arch=sm_90"]).arg(test_file("fixtures/sweep/case.h"));
    let pattern = |text: &str| Regex::new(text).unwrap();
    let text = stdout_of(&mut nvcc).replace("__attribute__((device))", "@");
    let text = pattern(r#"(?m)^#.*|"(?:[^"\\\n]|\\.)*""#).replace_all(&text, "");
    let text = pattern(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)").replace_all(&text, "");
    let (head, left_out) = (pattern(r"^([^()]*@[^()]*?)\b(\w+)\s*\(([^()]+)\)"), pattern(LEFT_OUT));
    let noise = pattern(r"@|&|=.*|\b(static|inline|__inline__|extern|constexpr|const)\b");
    let spelled = |words: &str| {
        let words = noise.replace_all(words, " ").replace('*', " * ");
        Vec::from_iter(words.split_whitespace().map(str::to_owned))
    };
    let parameter = |text: &str| {
        let words = spelled(text);
        let is_named = Format::of(&joined(&words)).is_none();
        joined(&words[..words.len().saturating_sub(is_named.into())])
    };
    let read = |statement: &str| {
        let (_, [result, name, parameters]) = head.captures(statement)?.extract();
        let result = joined(&spelled(result));
        let parameters = Vec::from_iter(parameters.split(',').map(parameter));
        let is_numeric = parameters.iter().all(|it| Format::of(it).is_some())
            && (result == "void" || Format::of(&result).is_some() && !result.ends_with('*'));
        let prototype = Prototype { name: name.to_owned(), result, parameters };
        (is_numeric && !left_out.is_match(name)).then_some(prototype)
    };
    BTreeSet::from_iter(text.split([';', '{', '}']).filter_map(read)).into_iter().collect()
}

/// One spelling for each type.
fn joined(words: &[String]) -> String {
    let text = words.join(" ").replace(" *", "*").replace("long int", "long");
    text.replace("short int", "short").replace("unsigned int", "unsigned")
}

impl Prototype {
    /// The statements that call the function for the case `c`. CUDA's result has its declared type.
    pub fn call(&self, callee: Callee, is_reference: bool) -> String {
        let declare = |(at, kind): (usize, &String)| match (kind.as_str(), kind.strip_suffix('*')) {
            _ if at == 0 && self.name.ends_with("_sync") => "unsigned a0 = 0xffffffff; ".to_owned(),
            ("__nv_saturation_t", _) => {
                format!("{kind} a{at} = take<int>(c, {at}) ? __NV_SATFINITE : __NV_NOSAT; ")
            }
            ("__nv_fp8_interpretation_t", _) => {
                format!("{kind} a{at} = take<int>(c, {at}) ? __NV_E4M3 : __NV_E5M2; ")
            }
            (_, Some(element)) => format!("{kind} a{at} = cell<{element}>(c, {at}); "),
            (_, None) => format!("{kind} a{at} = take<{kind}>(c, {at}); "),
        };
        let declarations = String::from_iter(self.parameters.iter().enumerate().map(declare));
        let arguments = Vec::from_iter((0..self.parameters.len()).map(|at| format!("a{at}")));
        let (Prototype { name, result, .. }, arguments) = (self, arguments.join(", "));
        let cast = if is_reference { format!("({result})") } else { String::new() };
        let call = match callee {
            Callee::Plain => format!("{cast}{name}({arguments})"),
            Callee::Bracketed => format!("{cast}({name})({arguments})"),
        };
        let value = if result == "void" { format!("({call}, 0)") } else { call };
        format!("{declarations}give(c, {value});")
    }
}

impl std::fmt::Display for Prototype {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}({})", self.name, self.parameters.join(", "))
    }
}
