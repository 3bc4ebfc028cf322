//! How a value depends on the thread that works it out.

use std::ops::BitOr;

use super::Semantics;
use super::expressions::Expression;
use super::walk::{Term, Walk};
use crate::syntax::{Run, Token};

/// A limit that is worked out from `blockDim.x` is tried with this.
const USUAL_BLOCK_SIZE: i64 = 256;
const WIDEST_WAVEFRONT: i64 = 64;

/// Any other call may give all threads the same value, as a reduction does.
const ARITHMETIC: &[&str] = &["min", "max", "abs", "fabs", "fabsf", "__mul24", "__umul24", "__ldg"];

/// The indices and sizes that an expression is made of. A value that is loaded from memory is made
/// of none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Dependence(u8);

impl Dependence {
    pub const NONE: Dependence = Dependence(0);
    /// The thread's index in its block or grid.
    pub const THREAD: Dependence = Dependence(1);
    pub const BLOCK_SIZE: Dependence = Dependence(2);
    /// The real size of a wavefront.
    pub const WARP_SIZE: Dependence = Dependence(4);
    /// A lane, and the index of a warp, that were worked out with a fixed 32.
    pub const LANE_OF_32: Dependence = Dependence(8);
    pub const WARP_OF_32: Dependence = Dependence(16);
    /// The same, of the real wavefront.
    pub const LANE: Dependence = Dependence(32);
    pub const WARP: Dependence = Dependence(64);
    /// It can differ between the lanes of one wavefront. Only this passes through memory.
    const DIVERGENT: Dependence = Dependence(128);

    /// Whether it has any of these.
    pub fn has(self, any: Dependence) -> bool {
        self.0 & any.0 != 0
    }

    fn divergence(self) -> Dependence {
        Dependence(self.0 & Dependence::DIVERGENT.0)
    }

    fn without_divergence(self) -> Dependence {
        Dependence(self.0 & !Dependence::DIVERGENT.0)
    }
}

impl BitOr for Dependence {
    type Output = Dependence;

    fn bitor(self, other: Dependence) -> Dependence {
        Dependence(self.0 | other.0)
    }
}

/// Says what the names for a warp's size and lanes stand for, which depends on how they are ported.
type WarpNames<'f, 'a> = &'f dyn Fn(Token<'a>) -> Option<Dependence>;

impl<'a> Semantics<'a> {
    pub fn dependence(&self, expression: Run<'a>, warp_names: WarpNames<'_, 'a>) -> Dependence {
        let search = Search { walk: self.walk(), warp_names, seeks_divergence: false };
        search.of(&Term::new(expression)).without_divergence()
    }

    /// Whether an expression is known to be able to differ between the lanes of one wavefront.
    pub fn is_divergent(&self, expression: Run<'a>) -> bool {
        let warp_names = &|name: Token| name.is("warpSize").then_some(Dependence::WARP_SIZE);
        let search = Search { walk: self.walk(), warp_names, seeks_divergence: true };
        search.of(&Term::new(expression)).has(Dependence::DIVERGENT)
    }
}

struct Search<'s, 'a> {
    walk: Walk<'s, 'a>,
    warp_names: WarpNames<'s, 'a>,
    /// Without it, what can add nothing but divergence is not read.
    seeks_divergence: bool,
}

impl<'a> Search<'_, 'a> {
    fn of(&self, term: &Term<'a>) -> Dependence {
        let Some(expression) = self.walk.read(term) else { return Dependence::NONE };
        if let Expression::Name(name)
        | Expression::Member { name, .. }
        | Expression::Call { name, .. } = expression
            && let Some(known) = self.built_in(name)
        {
            return known;
        }
        let of = |run| self.of(&term.part(run));
        let through = |runs: &[Run<'a>]| self.divergence(runs.iter().map(|&run| term.part(run)));
        match expression {
            Expression::Literal(_) | Expression::SizeOf(_) => Dependence::NONE,
            Expression::Name(name) => self.of_name(term, name),
            Expression::Member { object, .. } => of(object),
            Expression::Subscript { array, index } => through(&[index, array]),
            Expression::Call { callee, name, .. } if name.is_member() => through(&[callee]),
            Expression::Call { name, arguments, .. } if name.is_any(ARITHMETIC) => {
                through(&arguments.split_at_commas())
            }
            Expression::Call { name, .. } => {
                self.of_all(self.walk.results(term, name).unwrap_or_default())
            }
            Expression::Unary(sign, operand) if sign.is_any(&["*", "&"]) => through(&[operand]),
            Expression::Cast { operand, .. } | Expression::Unary(_, operand) => of(operand),
            Expression::Conditional { condition, then, otherwise } => {
                of(then) | of(otherwise) | through(&[condition])
            }
            Expression::Binary(left, sign, right) => match sign.text() {
                "%" | "/" | "&" | ">>" => self.divided(of(left), sign, &term.part(right)),
                "<" | ">=" if self.splits_between_wavefronts(term, left, right) => Dependence::NONE,
                ">" | "<=" if self.splits_between_wavefronts(term, right, left) => Dependence::NONE,
                _ => self.of_all([left, right].map(|side| term.part(side))),
            },
        }
    }

    fn built_in(&self, name: Token<'a>) -> Option<Dependence> {
        match name.text() {
            "threadIdx" | "hipThreadIdx_x" | "hipThreadIdx_y" | "hipThreadIdx_z"
            | "thread_rank" => Some(Dependence::THREAD | Dependence::DIVERGENT),
            "blockDim" | "hipBlockDim_x" => Some(Dependence::BLOCK_SIZE),
            "blockIdx" | "gridDim" => Some(Dependence::NONE),
            _ => (self.warp_names)(name),
        }
    }

    fn of_name(&self, term: &Term<'a>, name: Token<'a>) -> Dependence {
        if let Some(bodies) = self.walk.substitutes(term, name) {
            return self.of_all(bodies);
        }
        let Some(variable) = self.walk.symbol(term, name) else { return Dependence::NONE };
        let values = self.walk.values(term, name, variable);
        let [assigned, updates] = [values.assigned, values.updates]
            .map(|all| all.into_iter().map(|run| term.elsewhere(run)));
        let held = match variable.declaration.is_indirect {
            true => self.divergence(assigned),
            false => self.of_all(assigned),
        };
        match variable.has_specifier(&["__shared__"]) {
            true => held.without_divergence(),
            false => held | self.divergence(updates),
        }
    }

    fn of_all(&self, terms: impl IntoIterator<Item = Term<'a>>) -> Dependence {
        let mut all = Dependence::NONE;
        for term in terms {
            all = all | self.of(&term);
            if self.seeks_divergence
                && all.has(Dependence::THREAD)
                && all.has(Dependence::DIVERGENT)
            {
                break;
            }
        }
        all
    }

    fn divergence(&self, terms: impl IntoIterator<Item = Term<'a>>) -> Dependence {
        if self.seeks_divergence { self.of_all(terms).divergence() } else { Dependence::NONE }
    }

    fn divided(&self, dividend: Dependence, operator: Token<'a>, divisor: &Term<'a>) -> Dependence {
        if !dividend.has(Dependence::THREAD) {
            return dividend.divergence() | self.divergence([divisor.clone()]);
        }
        let is_remainder = operator.is_any(&["%", "&"]);
        match self.of(divisor) {
            Dependence::WARP_SIZE if is_remainder => {
                return Dependence::LANE | dividend.divergence();
            }
            Dependence::WARP_SIZE => return Dependence::WARP,
            Dependence::BLOCK_SIZE if !is_remainder => return Dependence::NONE,
            _ => {}
        }
        match (operator.text(), self.walk.value(divisor, None)) {
            ("%", Some(32)) | ("&", Some(31)) => Dependence::LANE_OF_32 | dividend.divergence(),
            ("/", Some(32)) | (">>", Some(5)) => Dependence::WARP_OF_32 | dividend.divergence(),
            ("/", Some(threads)) if threads % WIDEST_WAVEFRONT == 0 => Dependence::NONE,
            (">>", Some(6..)) => Dependence::NONE,
            _ => dividend.divergence(),
        }
    }

    /// Whether `index < limit` is `threadIdx.x` against a whole number of wavefronts.
    fn splits_between_wavefronts(&self, term: &Term<'a>, index: Run<'a>, limit: Run<'a>) -> bool {
        let assumed = |name| is_x_of("blockDim", name).then_some(USUAL_BLOCK_SIZE);
        // These are questions of their own, which must leave the search its steps.
        let limit = || self.walk.semantics.walk().value(&term.part(limit), Some(&assumed));
        self.seeks_divergence
            && is_thread_x(&self.walk.semantics.walk(), &term.part(index))
            && limit().is_some_and(|limit| limit % WIDEST_WAVEFRONT == 0)
    }
}

fn is_thread_x<'a>(walk: &Walk<'_, 'a>, term: &Term<'a>) -> bool {
    match walk.read(term) {
        Some(Expression::Member { name, .. }) => is_x_of("threadIdx", name),
        Some(Expression::Cast { operand, .. }) => is_thread_x(walk, &term.part(operand)),
        Some(Expression::Name(name)) => {
            let all = walk.definitions(term, name, false).unwrap_or_default();
            name.is("hipThreadIdx_x")
                || !all.is_empty() && all.iter().all(|it| is_thread_x(walk, it))
        }
        _ => false,
    }
}

fn is_x_of(vector: &str, member: Token) -> bool {
    member.is("x") && member.preceded_by(".").is_some_and(|dot| dot.previous_text() == vector)
}

#[cfg(test)]
mod tests {
    use super::super::testing::ask;
    use super::*;

    const HELPERS: &str = "#define TID threadIdx.x\n#define REST(a, b) ((a) % (b))
        __device__ int flat(int row) { return row * blockDim.x + TID; }\n";

    fn kernel(body: &str) -> String {
        format!("{HELPERS}__global__ void k(int* v, int n) {{ {body}; }}")
    }

    #[test]
    fn an_index_is_followed_through_macros_functions_and_assignments() {
        for (body, expected) in [
            ("probe(REST(TID, 32))", Dependence::LANE_OF_32),
            ("probe(flat(n) >> BITS)", Dependence::WARP_OF_32),
            ("probe(flat(n))", Dependence::THREAD | Dependence::BLOCK_SIZE),
            ("int i = TID; i = i & 31; probe(i)", Dependence::LANE_OF_32),
            ("int i = TID; if (n) i = 0; probe(i)", Dependence::THREAD),
            ("probe(v[TID] % 32)", Dependence::NONE),
            ("probe(TID < 5 ? n : 0)", Dependence::NONE),
        ] {
            let found =
                ask(&kernel(body), |semantics, probe| semantics.dependence(probe, &|_| None));
            assert_eq!(found, expected, "{body}");
        }
    }

    #[test]
    fn divergence_passes_through_memory_and_ends_at_whole_wavefronts() {
        let is_divergent =
            |body| ask(&kernel(body), |semantics, probe| semantics.is_divergent(probe));
        for body in [
            "probe(v[TID] / 64)",
            "int* own = v + TID; probe(*own)",
            "int i = n; i += min(TID, n); probe(i)",
            "probe(TID / 32)",
            "probe(TID < 96)",
            "probe(TID < 128 && v[TID])",
        ] {
            assert!(is_divergent(body), "{body}");
        }
        for body in [
            "probe(v[blockIdx.x])",
            "int i = TID; i = n; probe(i)",
            "probe(flat(n) / 128)",
            "int t = TID; probe(t >= 2 * 64)",
            "probe(sum(TID))",
        ] {
            assert!(!is_divergent(body), "{body}");
        }
    }
}
