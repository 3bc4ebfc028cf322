//! What a launch tells of its kernel: which instantiation it runs, and in blocks of what size.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{NameParts, lines_of};
use crate::compat::WarpStrategy;
use crate::listing::{self, Kernel};
use crate::lsp::scheduler::Compiled;
use crate::project::Project;
use crate::rules::Context;
use crate::semantic::{Semantics, statement_around};
use crate::syntax::{Launch, Source, Token, integer_literal};
use crate::text::Span;

/// One launch, with its constants worked out.
pub(in crate::lsp) struct LaunchSite {
    pub(in crate::lsp) span: Span,
    pub(in crate::lsp) name_span: Span,
    pub(super) kernel: LaunchedKernel,
    shape: Shape,
}

/// What is known of how a kernel is launched.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::lsp) struct Shape {
    #[serde(with = "StoredLaunch")]
    pub(in crate::lsp) launch: listing::Launch,
    /// Whether there may be more dynamic shared memory than `launch` has. The occupancy is then only
    /// an upper bound.
    pub(in crate::lsp) may_share_more: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "listing::Launch")]
struct StoredLaunch {
    block_size: Option<u32>,
    dynamic_shared_bytes: u32,
}

/// What a launch says of its kernel, as far as tokens show.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::lsp) struct LaunchedKernel {
    pub(super) name: String,
    qualifier: Option<String>,
    template_arguments: Vec<String>,
    /// The type of each argument without its pointers, where that is known.
    argument_types: Option<Vec<Option<String>>>,
}

pub(in crate::lsp) fn launch_sites(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
) -> Vec<LaunchSite> {
    if source.launches().is_empty() {
        return Vec::new();
    }
    let sites = |context: &Context| {
        context.source.launches().iter().map(|launch| site(context, launch)).collect()
    };
    project.with_context(&project.file_with(path, source), || WarpStrategy::Lanes32, sites)
}

/// The launch that the user gave a kernel.
pub(in crate::lsp) fn given_shape(kernel: &Kernel, compiled: &Compiled) -> Option<Shape> {
    let mut given = compiled.given_launches.iter().rev();
    let found = given.find(|(it, _)| it.find(compiled).iter().any(|it| it.symbol == kernel.symbol));
    found.map(|(_, shape)| *shape)
}

/// The user's launch of a kernel, else what those among `sites` agree on, else those of its includer.
pub(in crate::lsp) fn shape_of_launches(
    sites: &[LaunchSite],
    kernel: &Kernel,
    compiled: &Compiled,
) -> Shape {
    let among = |sites| agreed_shape(sites, kernel, &compiled.listing.kernels);
    let known = given_shape(kernel, compiled).or_else(|| among(sites));
    known.or_else(|| among(&compiled.includers_launches)).unwrap_or_else(|| {
        let Compiled { source, path, .. } = compiled;
        let line = kernel.definition.as_ref().filter(|at| *at.file == **path).map(|at| at.line);
        let mut definitions = source.kernels().iter().map(|function| function.span);
        let own =
            definitions.find(|&span| line.is_some_and(|it| lines_of(source, span).contains(&it)));
        let mut marks = own.into_iter().flat_map(|span| source.occurrences_in("__shared__", span));
        let may_share_more = marks.any(|mark| statement_around(mark).contains("extern"));
        Shape { may_share_more, ..Shape::default() }
    })
}

/// `listed` is every kernel of the listing, among which each launch chooses.
fn agreed_shape(sites: &[LaunchSite], kernel: &Kernel, listed: &[Kernel]) -> Option<Shape> {
    let name = kernel.base_name();
    let runs_it = |site: &&LaunchSite| {
        site.kernel.name == name
            && site.kernel.narrow(listed).iter().any(|it| it.symbol == kernel.symbol)
    };
    let agreed = |one: Shape, other: Shape| {
        let (block_size, bytes) = (one.launch.block_size, one.launch.dynamic_shared_bytes);
        let launch = listing::Launch {
            block_size: block_size.filter(|_| block_size == other.launch.block_size),
            dynamic_shared_bytes: bytes.min(other.launch.dynamic_shared_bytes),
        };
        let differs = bytes != other.launch.dynamic_shared_bytes;
        Shape { launch, may_share_more: differs || one.may_share_more || other.may_share_more }
    };
    sites.iter().filter(runs_it).map(|site| site.shape).reduce(agreed)
}

fn site(context: &Context, launch: &Launch) -> LaunchSite {
    let (semantics, source) = (context.semantics(), context.source);
    let part = |index: usize| Some(source.tokens_in(*launch.config.get(index)?));
    let threads = part(1).and_then(|block| semantics.threads(block)?.try_into().ok());
    let bytes = part(2).and_then(|bytes| semantics.evaluate(bytes)?.try_into().ok());
    let known = listing::Launch {
        block_size: threads.filter(|&size| size > 0),
        dynamic_shared_bytes: bytes.unwrap_or(0),
    };
    LaunchSite {
        span: launch.span,
        name_span: launch.name_span,
        kernel: LaunchedKernel::new(semantics, source, launch),
        shape: Shape { launch: known, may_share_more: part(2).is_some() && bytes.is_none() },
    }
}

impl Shape {
    pub(in crate::lsp) const CAVEAT: &str =
        "its dynamic shared memory is unknown, and may lower the occupancy";

    /// What stands before its occupancy.
    pub(in crate::lsp) fn bound(self, kernel: &Kernel) -> &'static str {
        if self.may_share_more || kernel.has_uncounted_registers() { "at most " } else { "" }
    }
}

impl LaunchedKernel {
    fn new<'a>(semantics: &Semantics<'a>, source: &'a Source, launch: &Launch) -> LaunchedKernel {
        let name = source.token_at(launch.name_span.start);
        let arguments = name.map(|name| semantics.instantiation(name)).unwrap_or_default();
        let type_of = |&argument| {
            Some(normalised(&semantics.base_type_of_argument(source.tokens_in(argument))?))
        };
        LaunchedKernel {
            name: source.text()[launch.name_span].to_owned(),
            qualifier: name.and_then(Token::qualifier).map(|token| token.text().to_owned()),
            template_arguments: arguments.iter().map(|argument| normalised(argument)).collect(),
            argument_types: (launch.argument_list)
                .map(|_| launch.arguments.iter().map(type_of).collect()),
        }
    }

    /// Keeps the kernels of this name, and of those the ones that fit each clue that any fits.
    pub(super) fn narrow<'a>(&self, kernels: &'a [Kernel]) -> Vec<&'a Kernel> {
        let named = kernels.iter().map(|kernel| (kernel, NameParts::of(&kernel.name)));
        let mut left: Vec<_> = named
            .filter(|(_, parts)| parts.qualified.rsplit("::").next() == Some(&self.name))
            .collect();
        let mut prefer = |fits: &dyn Fn(&NameParts) -> bool| {
            if left.iter().any(|(_, parts)| fits(parts)) {
                left.retain(|(_, parts)| fits(parts));
            }
        };
        if let Some(qualifier) = &self.qualifier {
            prefer(&|parts| parts.qualified.rsplit("::").nth(1) == Some(qualifier));
        }
        let is_at = |list: &[&str], index: usize, wanted: &str| {
            list.get(index).is_some_and(|item| normalised(item) == wanted)
        };
        for (index, argument) in self.template_arguments.iter().enumerate() {
            prefer(&|parts| is_at(&parts.template_arguments, index, argument));
        }
        if let Some(types) = &self.argument_types {
            prefer(&|parts| parts.parameters.as_ref().is_some_and(|all| all.len() == types.len()));
            for (index, known) in types.iter().enumerate() {
                let Some(known) = known else { continue };
                prefer(&|parts| {
                    let parameter = parts.parameters.as_ref().and_then(|all| all.get(index));
                    parameter.is_some_and(|text| normalised(&text.replace('*', " ")) == *known)
                });
            }
        }
        left.into_iter().map(|(kernel, _)| kernel).collect()
    }
}

/// One spelling for what source and demanglers write in several: `(bool)1`, `true` and `1u`. A
/// closing `>` is dropped, as a launch's `>>` is one token that also ends its list.
pub(super) fn normalised(text: &str) -> String {
    let uncast = text.strip_prefix('(').and_then(|rest| rest.rsplit_once(')'));
    let text = uncast.map_or(text, |(_, value)| value).trim();
    match text {
        "true" => "1".to_owned(),
        "false" => "0".to_owned(),
        _ => integer_literal(text).map(|value| value.to_string()).unwrap_or_else(|| {
            let words = text.split_whitespace().filter(|word| *word != "const");
            words.collect::<String>().trim_end_matches('>').to_owned()
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernels(names: &[&str]) -> Vec<Kernel> {
        names.iter().map(|name| Kernel::new(name, "sm_80".parse().unwrap())).collect()
    }

    fn sites(body: &str) -> Vec<LaunchSite> {
        let text = format!("#define N 4\ntypedef double real;\nvoid f(int given) {{ {body} }}");
        let root = std::path::absolute("no-such-folder").unwrap();
        let project = Project::new(root.clone(), Default::default(), Default::default());
        launch_sites(&project, &root.join("a.cu"), &Arc::new(Source::new(text)))
    }

    fn check_choice(body: &str, expected: &[&str]) {
        let all = kernels(&[
            "k<float, 4>(float*)",
            "k<float, (int)8>(float*)",
            "k<double, 4>(double*)",
            "a::k(int, int)",
            "other(float*)",
        ]);
        let chosen = sites(body)[0].kernel.narrow(&all);
        assert_eq!(
            chosen.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(),
            expected,
            "{body}"
        );
    }

    #[test]
    fn a_launch_picks_its_own_instantiation() {
        check_choice("k<float, N * 2><<<1, 1>>>(p);", &["k<float, (int)8>(float*)"]);
        check_choice("k<real, 4u><<<1, 1>>>(p);", &["k<double, 4>(double*)"]);
        check_choice("real *p; k<<<1, 1>>>(p);", &["k<double, 4>(double*)"]);
        check_choice("k<T, N><<<1, 1>>>(p);", &["k<float, 4>(float*)", "k<double, 4>(double*)"]);
        check_choice("k<<<1, 1>>>(1, 2);", &["a::k(int, int)"]);
        check_choice(
            "hipLaunchKernelGGL((k<real, 4>), 1, 1, 0, 0, p);",
            &["k<double, 4>(double*)"],
        );
    }

    fn check_block_size(body: &str, expected: Option<u32>) {
        let all = kernels(&["k()"]);
        let shape = agreed_shape(&sites(body), &all[0], &all).unwrap().launch;
        assert_eq!(shape.block_size, expected, "{body}");
    }

    #[test]
    fn a_block_size_is_followed_through_constants() {
        check_block_size("k<<<1, N * 16>>>();", Some(64));
        check_block_size("k<<<1, dim3(N, 8)>>>();", Some(32));
        check_block_size("int t = 256; printf(\"%d\", t); k<<<n / t, t>>>();", Some(256));
        check_block_size("const int t = N * N; dim3 b(t, t); k<<<1, b>>>();", Some(256));
        check_block_size("dim3 b = {8, 4, 2}; k<<<1, b>>>(); k<<<2, 64>>>();", Some(64));
    }

    #[test]
    fn dynamic_shared_memory_is_followed_through_sizes() {
        let all = kernels(&["k()"]);
        let bytes = |body| {
            let shape = agreed_shape(&sites(body), &all[0], &all).unwrap();
            (shape.launch.dynamic_shared_bytes, shape.may_share_more)
        };
        assert_eq!(bytes("dim3 b(N, 8); k<<<1, b, b.x * b.y * sizeof(real)>>>();"), (256, false));
        assert_eq!(bytes("k<<<1, 1, given>>>();"), (0, true));
        assert_eq!(bytes("k<<<1, 1, 8>>>(); k<<<1, 1, 16>>>();"), (8, true));
    }

    #[test]
    fn a_block_size_that_may_vary_is_unknown() {
        check_block_size("k<<<1, given>>>();", None);
        check_block_size("int t = 256; t *= 2; k<<<1, t>>>();", None);
        check_block_size("dim3 b(8); b.y = 4; k<<<1, b>>>();", None);
        check_block_size("k<<<1, 32>>>(); k<<<1, 64>>>();", None);
    }
}
