//! The parts of CUDA's C++ libraries that the generated headers stand in for.

use super::inline_ptx;
use crate::compat::{self, Piece};
use crate::ptx;
use crate::rules::{Context, Fix, Need};
use crate::syntax::Token;
use crate::unit::Vendor;

/// Headers of the toolkit, and a name of the piece that takes their place.
const HEADERS: &[(&[&str], &str)] = &[
    (&["mma.h", "crt/mma.h"], "nvcuda::wmma"),
    (&["cuda/atomic", "cuda/std/atomic"], "cuda::atomic"),
    (&["cuda/barrier", "cuda_awbarrier.h", "cuda_awbarrier_primitives.h"], "cuda::barrier"),
    (&["cuda/pipeline"], "cuda::pipeline"),
    (&["cuda_pipeline.h", "cuda_pipeline_primitives.h"], "__pipeline_commit"),
    (&["cooperative_groups/memcpy_async.h"], "cooperative_groups::memcpy_async"),
];

/// What only code for warps of 32 lanes has, once it is ported or before.
const OF_32_LANES: &[&str] =
    &["nvcuda", "cuhip_mma", "cuhip_mma_m8n8k4", "cuhip_ldmatrix", "cuhip_ldmatrix_trans"];

/// A file that shows a sign of 32 lanes to [`counts_on_32_lanes`] has one of these in its text.
pub(crate) const SIGNS_OF_32_LANES: &[&str] = &["nvcuda", ".sync", "shfl.", "vote.", "activemask."];

/// The piece that takes the place of one of the toolkit's headers.
pub(in crate::rules) fn for_header(path: &str) -> Option<Piece> {
    compat::piece_for(HEADERS.iter().find(|(paths, _)| paths.contains(&path))?.1)
}

/// What a piece needs of the header: itself, and the warp strategy if it has a use for one.
pub(in crate::rules) fn needs(
    context: &Context,
    piece: Piece,
) -> impl Iterator<Item = Need> + use<> {
    [Need::Compat(piece)].into_iter().chain(piece.has_warps().then(|| Need::Warp(*context.warp)))
}

/// The fix that supplies a name, unless the file has it already.
pub(in crate::rules) fn supply(context: &Context, piece: Piece) -> Option<Fix> {
    Some(context.supply(piece)?.needing(needs(context, piece).skip(1)))
}

/// Whether a file has tensor-core code, or PTX that numbers the lanes of a warp.
pub(crate) fn counts_on_32_lanes(context: &Context) -> bool {
    let source = context.source;
    let is_for_amd =
        |name: Token| !context.configuration.excludes(Vendor::Amd, source, name.span().start);
    OF_32_LANES.iter().flat_map(|name| source.occurrences(name)).any(is_for_amd)
        || inline_ptx::statements_with(context, source, ptx::counts_lanes)
            .into_iter()
            .any(is_for_amd)
}
