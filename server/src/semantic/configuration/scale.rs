//! The macros by which code asks how recent NVIDIA's GPU or toolkit is, or whether nvcc reads it.

use crate::syntax::{Conditional, Meaning, Token};

const ARCHITECTURE: &str = "__CUDA_ARCH__";

pub(crate) const VERSION_MACROS: &[&str] = &[
    "CUDART_VERSION",
    "CUDA_VERSION",
    "__CUDART_API_VERSION",
    "__CUDACC_VER_MAJOR__",
    "__CUDACC_VER_MINOR__",
    "__CUDACC_VER_BUILD__",
    "CUBLAS_VERSION",
    "CUBLAS_VER_MAJOR",
    "CUBLAS_VER_MINOR",
    "CUSPARSE_VERSION",
    "CUSPARSE_VER_MAJOR",
    "CUSPARSE_VER_MINOR",
    "CUFFT_VERSION",
    "CURAND_VERSION",
    "CUSOLVER_VERSION",
    "CUB_VERSION",
];

/// The choice on one scale may depend on the choices on those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scale {
    /// Comparisons of `__CUDA_ARCH__`.
    Architecture,
    /// Its levels are toolkits, as `CUDART_VERSION` counts them.
    Version,
    /// Tests for nvcc or for its device pass. It has one level, at which they ask for hipcc's.
    Compiler,
}

impl Scale {
    /// The scale of a name in one of a conditional's tests.
    pub fn of(name: Token, conditional: &Conditional) -> Option<Scale> {
        let compares = || {
            conditional.tested_names(name.source()).any(|it| it.is(ARCHITECTURE) && is_compared(it))
        };
        match name.text() {
            ARCHITECTURE if compares() => Some(Scale::Architecture),
            text => [Scale::Version, Scale::Compiler].into_iter().find(|scale| scale.has(text)),
        }
    }

    pub fn has(self, name: &str) -> bool {
        match self {
            Scale::Architecture => name == ARCHITECTURE,
            Scale::Version => VERSION_MACROS.contains(&name),
            Scale::Compiler => matches!(name, ARCHITECTURE | "__CUDACC__" | "__NVCC__"),
        }
    }

    /// The newest first.
    pub fn levels(self) -> &'static [i64] {
        match self {
            Scale::Architecture => &[900, 800, 750, 700, 610, 600, 530, 350, 300, 200],
            Scale::Version => &[12090, 12000, 11080, 11020, 11000, 10020, 9000, 8000],
            Scale::Compiler => &[1],
        }
    }

    /// What one of its macros means at a level. With no level it is undefined, as it is under HIP.
    pub fn meaning(self, name: &str, level: Option<i64>) -> Meaning {
        match (self, level) {
            (_, None) => Meaning::Undefined,
            (Scale::Architecture, Some(level)) => Meaning::Value(level),
            (Scale::Version, Some(level)) => Meaning::Value(version(name, level)),
            // The host pass and the host compiler read the other branch.
            (Scale::Compiler, Some(_)) => Meaning::Unknown,
        }
    }
}

/// Whether a macro's value matters here, and not only whether it has one.
pub(crate) fn is_compared(name: Token) -> bool {
    let mut run = name.through(name);
    while let Some(open) = run.first().and_then(|first| first.preceded_by("("))
        && let Some(close) = run.last().and_then(|last| last.followed_by(")"))
    {
        run = open.through(close);
    }
    let beside = [run.first().map(Token::previous_text), run.last().map(Token::next_text)];
    let operators = ["<", ">", "<=", ">=", "==", "!=", "/", "*", "+", "-", "%"];
    beside.iter().flatten().any(|text| operators.contains(text))
}

/// The libraries' numbers are close enough to the toolkit's to tell old from new.
fn version(name: &str, level: i64) -> i64 {
    let (major, minor) = (level / 1000, level % 1000 / 10);
    match name {
        "__CUDACC_VER_BUILD__" => 0,
        "CUBLAS_VERSION" if major >= 12 => major * 10_000 + minor * 100,
        "CUB_VERSION" if major >= 12 => 200_000 + minor * 100,
        "CUB_VERSION" => 100_900 + minor * 100,
        _ if name.contains("MAJOR") => major,
        _ if name.contains("MINOR") => minor,
        "CUDART_VERSION" | "CUDA_VERSION" | "__CUDART_API_VERSION" => level,
        _ => major * 1000 + minor * 100,
    }
}
