//! Finds the names in the code whose meaning depends on the width of a warp.

use rustc_hash::FxHashSet;

use crate::api;
use crate::rules::Context;
use crate::rules::own_names::OwnName;
use crate::semantic::access_path;
use crate::syntax::{DeclarationKind, Run, Token};
use crate::unit::Vendor;

pub(super) const OUR_SIZE: &str = "CUHIP_WARP_SIZE";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OperationKind {
    /// A shuffle that names the lane to read.
    IndexedShuffle,
    /// A shuffle up or down.
    RelativeShuffle,
    /// A shuffle with `xor`, which stays in its half of a wavefront for a step below 32.
    ButterflyShuffle,
    /// It gives one bit for each lane.
    Ballot,
    /// It gives one result for all lanes.
    Vote,
    Barrier,
    /// `warpSize`, and CUB's macros for it.
    Size,
    LaneId,
    /// A class of CUB's, with the position of the width among its template arguments.
    Collective(usize),
    /// The host's `properties.warpSize`.
    Property,
    /// The host's query of the attribute.
    Attribute,
}

/// The toolkit's name, and the compatibility header's where it has one.
const NAMES: &[(&str, &str, OperationKind)] = &[
    ("__shfl_sync", "cuhip_shfl_sync", OperationKind::IndexedShuffle),
    ("__shfl_up_sync", "cuhip_shfl_up_sync", OperationKind::RelativeShuffle),
    ("__shfl_down_sync", "cuhip_shfl_down_sync", OperationKind::RelativeShuffle),
    ("__shfl_xor_sync", "cuhip_shfl_xor_sync", OperationKind::ButterflyShuffle),
    ("__shfl", "cuhip_shfl", OperationKind::IndexedShuffle),
    ("__shfl_up", "cuhip_shfl_up", OperationKind::RelativeShuffle),
    ("__shfl_down", "cuhip_shfl_down", OperationKind::RelativeShuffle),
    ("__shfl_xor", "cuhip_shfl_xor", OperationKind::ButterflyShuffle),
    ("__ballot_sync", "cuhip_ballot_sync", OperationKind::Ballot),
    ("__ballot", "cuhip_ballot", OperationKind::Ballot),
    ("__activemask", "cuhip_activemask", OperationKind::Ballot),
    ("__match_any_sync", "cuhip_match_any_sync", OperationKind::Ballot),
    ("__match_all_sync", "cuhip_match_all_sync", OperationKind::Ballot),
    ("__lanemask_lt", "cuhip_lanemask_lt", OperationKind::Ballot),
    ("__lanemask_gt", "cuhip_lanemask_gt", OperationKind::Ballot),
    ("__lanemask_eq", "cuhip_lanemask_eq", OperationKind::Ballot),
    ("LaneMaskLt", "cuhip_lanemask_lt", OperationKind::Ballot),
    ("LaneMaskLe", "cuhip_lanemask_le", OperationKind::Ballot),
    ("LaneMaskGt", "cuhip_lanemask_gt", OperationKind::Ballot),
    ("LaneMaskGe", "cuhip_lanemask_ge", OperationKind::Ballot),
    ("__any_sync", "cuhip_any_sync", OperationKind::Vote),
    ("__all_sync", "cuhip_all_sync", OperationKind::Vote),
    ("__uni_sync", "cuhip_uni_sync", OperationKind::Vote),
    ("__any", "cuhip_any", OperationKind::Vote),
    ("__all", "cuhip_all", OperationKind::Vote),
    ("__reduce_add_sync", "cuhip_reduce_add_sync", OperationKind::Vote),
    ("__reduce_min_sync", "cuhip_reduce_min_sync", OperationKind::Vote),
    ("__reduce_max_sync", "cuhip_reduce_max_sync", OperationKind::Vote),
    ("__reduce_and_sync", "cuhip_reduce_and_sync", OperationKind::Vote),
    ("__reduce_or_sync", "cuhip_reduce_or_sync", OperationKind::Vote),
    ("__reduce_xor_sync", "cuhip_reduce_xor_sync", OperationKind::Vote),
    ("__syncwarp", "cuhip_syncwarp", OperationKind::Barrier),
    ("__lane_id", "cuhip_lane_id", OperationKind::LaneId),
    ("LaneId", "cuhip_lane_id", OperationKind::LaneId),
    ("warpSize", OUR_SIZE, OperationKind::Size),
    ("CUB_PTX_WARP_THREADS", OUR_SIZE, OperationKind::Size),
    ("C10_WARP_SIZE", OUR_SIZE, OperationKind::Size),
    ("cudaDevAttrWarpSize", "", OperationKind::Attribute),
    ("hipDeviceAttributeWarpSize", "", OperationKind::Attribute),
    ("CU_DEVICE_ATTRIBUTE_WARP_SIZE", "", OperationKind::Attribute),
    ("WarpReduce", "", OperationKind::Collective(1)),
    ("WarpScan", "", OperationKind::Collective(1)),
    ("WarpExchange", "", OperationKind::Collective(2)),
    ("WarpMergeSort", "", OperationKind::Collective(2)),
    ("WarpLoad", "", OperationKind::Collective(3)),
    ("WarpStore", "", OperationKind::Collective(3)),
];

/// One use of such a name.
#[derive(Debug, Clone, Copy)]
pub(super) struct Operation<'a> {
    pub name: Token<'a>,
    pub kind: OperationKind,
    /// The compatibility header's name for it; empty if it has none.
    pub our_name: &'static str,
}

/// Every spelling of an operation, for a quick search of a file's bytes.
pub(crate) fn signs() -> impl Iterator<Item = &'static str> {
    ["__shfl", "__ballot", "__any", "__all", "_sync", "__activemask", "__lane", "warpSize", "Warp"]
        .into_iter()
        .chain(["Lane", "WARP", "cuhip_", "%lane"])
}

/// The operations of all visible files. Those of one file are in order.
pub(super) fn find<'a>(context: &Context<'a>) -> Vec<Operation<'a>> {
    let mut found = Vec::new();
    let mut our_names = FxHashSet::from_iter([""]);
    for &(toolkit_name, our_name, kind) in NAMES {
        let is_first_row = our_names.insert(our_name);
        for spelling in [toolkit_name, our_name].into_iter().take(1 + usize::from(is_first_row)) {
            // The compatibility header's own text is no use of anything.
            let files = context.files_with(spelling).filter(|file| !file.is_compat_header());
            let all = files.flat_map(|file| file.source.occurrences(spelling));
            let is_live = |name: &Token| {
                !context.configuration.excludes(Vendor::Amd, name.source(), name.span().start)
            };
            let mut all = all.filter(|name| !name.is_pasted() && is_live(name)).peekable();
            let Some(own) = all.peek().map(|_| OwnName::find(context, spelling)) else { continue };
            found.extend(all.filter_map(|name| {
                let kind = kind_of(context, name, kind, &own)?;
                Some(Operation { name, kind, our_name })
            }));
        }
    }
    found.sort_by_key(|operation| operation.name.span());
    found
}

fn kind_of<'a>(
    context: &Context<'a>,
    name: Token<'a>,
    kind: OperationKind,
    own: &OwnName,
) -> Option<OperationKind> {
    if name.is_member() {
        return (name.is("warpSize") && is_property(context, name))
            .then_some(OperationKind::Property);
    }
    let is_cubs = name.text().starts_with("Lane") || matches!(kind, OperationKind::Collective(_));
    let is_toolkits = match name.qualifier() {
        _ if is_ours(name) => true,
        // A using-declaration cannot name the header's function, and its calls are found for themselves.
        Some(namespace) if namespace.previous_text() == "using" => false,
        Some(namespace) => is_cubs && namespace.is_any(&["cub", "hipcub"]),
        None if is_cubs => {
            !own.covers(name)
                && matches!(name.next_text(), "<" | "(")
                && context.includes_any(|path| path.contains("cub/"))
        }
        None => !own.covers(name) && !is_local_elsewhere(context, name),
    };
    let has_width = matches!(kind, OperationKind::Collective(position)
        if template_argument_count(name).is_none_or(|count| count > position));
    (is_toolkits && !has_width).then_some(kind)
}

/// [`OwnName`] knows the local declarations of the checked file only.
fn is_local_elsewhere(context: &Context, name: Token) -> bool {
    name.is("warpSize") && !std::ptr::eq(name.source(), context.source) && name.resolve().is_some()
}

/// Whether `x.warpSize` is the member of the device's properties, and not one of the project's.
fn is_property<'a>(context: &Context<'a>, member: Token<'a>) -> bool {
    let object = member.previous().and_then(Token::previous).and_then(access_path);
    let object = object.and_then(|object| context.semantics().type_of(object));
    let type_name = object.and_then(|object| object.base().name());
    let is_runtimes = |name| api::by_cuda(name).or(api::by_hip(name)).is_some();
    let mut declarations =
        context.files_with("warpSize").flat_map(|file| file.source.declarations_of("warpSize"));
    type_name.is_some_and(is_runtimes)
        || !declarations.any(|found| found.kind == DeclarationKind::Field)
            && context.files().any(|file| file.source.names().any(|n| n.contains("DeviceProp")))
}

fn is_ours(name: Token) -> bool {
    name.text().starts_with("cuhip_") || name.is(OUR_SIZE)
}

pub(super) fn template_argument_count(name: Token) -> Option<usize> {
    let open = name.followed_by("<")?;
    // The closing bracket is taken along, since a `>>` also closes the last argument's list.
    Some(open.next()?.through(open.closing_angle()?).split_at_commas().len())
}

impl<'a> Operation<'a> {
    /// Whether it is already the compatibility header's.
    pub fn is_ours(self) -> bool {
        is_ours(self.name)
    }

    /// Whether it is one of the functions that came with CUDA 9, which HIP got late or never.
    pub fn is_synchronising(self) -> bool {
        self.our_name.ends_with("_sync")
            || matches!(self.our_name, "cuhip_syncwarp" | "cuhip_activemask")
    }

    pub fn is_shuffle(self) -> bool {
        matches!(
            self.kind,
            OperationKind::IndexedShuffle
                | OperationKind::RelativeShuffle
                | OperationKind::ButterflyShuffle
        )
    }

    pub fn mask(self) -> Option<Run<'a>> {
        self.name.call().filter(|_| self.is_synchronising())?.arguments.first().copied()
    }

    /// A shuffle's source lane or step.
    pub fn lane(self) -> Option<Run<'a>> {
        self.shuffle_argument(1)
    }

    pub fn width(self) -> Option<Run<'a>> {
        self.shuffle_argument(2)
    }

    fn shuffle_argument(self, position: usize) -> Option<Run<'a>> {
        let call = self.name.call().filter(|_| self.is_shuffle())?;
        call.arguments.get(position + usize::from(self.is_synchronising())).copied()
    }
}
