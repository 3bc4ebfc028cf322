//! Finds the names in the code whose meaning depends on the width of a warp.

use crate::api;
use crate::rules::Context;
use crate::rules::own_names::OwnName;
use crate::syntax::{DeclarationKind, Run, Token};
use crate::unit::Vendor;

pub(super) const OUR_SIZE: &str = "CUHIP_WARP_SIZE";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A shuffle that names the lane to read.
    Pick,
    /// A shuffle up or down.
    Slide,
    /// A shuffle with `xor`, which stays in its half of a wavefront for a step below 32.
    Butterfly,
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
const NAMES: &[(&str, &str, Kind)] = &[
    ("__shfl_sync", "cuhip_shfl_sync", Kind::Pick),
    ("__shfl_up_sync", "cuhip_shfl_up_sync", Kind::Slide),
    ("__shfl_down_sync", "cuhip_shfl_down_sync", Kind::Slide),
    ("__shfl_xor_sync", "cuhip_shfl_xor_sync", Kind::Butterfly),
    ("__shfl", "cuhip_shfl", Kind::Pick),
    ("__shfl_up", "cuhip_shfl_up", Kind::Slide),
    ("__shfl_down", "cuhip_shfl_down", Kind::Slide),
    ("__shfl_xor", "cuhip_shfl_xor", Kind::Butterfly),
    ("__ballot_sync", "cuhip_ballot_sync", Kind::Ballot),
    ("__ballot", "cuhip_ballot", Kind::Ballot),
    ("__activemask", "cuhip_activemask", Kind::Ballot),
    ("__match_any_sync", "cuhip_match_any_sync", Kind::Ballot),
    ("__match_all_sync", "cuhip_match_all_sync", Kind::Ballot),
    ("__lanemask_lt", "cuhip_lanemask_lt", Kind::Ballot),
    ("__lanemask_gt", "cuhip_lanemask_gt", Kind::Ballot),
    ("__lanemask_eq", "cuhip_lanemask_eq", Kind::Ballot),
    ("LaneMaskLt", "cuhip_lanemask_lt", Kind::Ballot),
    ("LaneMaskLe", "cuhip_lanemask_le", Kind::Ballot),
    ("LaneMaskGt", "cuhip_lanemask_gt", Kind::Ballot),
    ("LaneMaskGe", "cuhip_lanemask_ge", Kind::Ballot),
    ("__any_sync", "cuhip_any_sync", Kind::Vote),
    ("__all_sync", "cuhip_all_sync", Kind::Vote),
    ("__uni_sync", "cuhip_uni_sync", Kind::Vote),
    ("__any", "cuhip_any", Kind::Vote),
    ("__all", "cuhip_all", Kind::Vote),
    ("__reduce_add_sync", "cuhip_reduce_add_sync", Kind::Vote),
    ("__reduce_min_sync", "cuhip_reduce_min_sync", Kind::Vote),
    ("__reduce_max_sync", "cuhip_reduce_max_sync", Kind::Vote),
    ("__reduce_and_sync", "cuhip_reduce_and_sync", Kind::Vote),
    ("__reduce_or_sync", "cuhip_reduce_or_sync", Kind::Vote),
    ("__reduce_xor_sync", "cuhip_reduce_xor_sync", Kind::Vote),
    ("__syncwarp", "cuhip_syncwarp", Kind::Barrier),
    ("__lane_id", "cuhip_lane_id", Kind::LaneId),
    ("LaneId", "cuhip_lane_id", Kind::LaneId),
    ("warpSize", OUR_SIZE, Kind::Size),
    ("CUB_PTX_WARP_THREADS", OUR_SIZE, Kind::Size),
    ("C10_WARP_SIZE", OUR_SIZE, Kind::Size),
    ("cudaDevAttrWarpSize", "", Kind::Attribute),
    ("hipDeviceAttributeWarpSize", "", Kind::Attribute),
    ("CU_DEVICE_ATTRIBUTE_WARP_SIZE", "", Kind::Attribute),
    ("WarpReduce", "", Kind::Collective(1)),
    ("WarpScan", "", Kind::Collective(1)),
    ("WarpExchange", "", Kind::Collective(2)),
    ("WarpMergeSort", "", Kind::Collective(2)),
    ("WarpLoad", "", Kind::Collective(3)),
    ("WarpStore", "", Kind::Collective(3)),
];

/// One use of such a name.
#[derive(Debug, Clone, Copy)]
pub(super) struct Operation<'a> {
    pub name: Token<'a>,
    pub kind: Kind,
    /// The compatibility header's name for it; empty if it has none.
    pub our_name: &'static str,
}

/// Every spelling of an operation, for a quick search of a file's bytes.
pub(crate) fn signs() -> impl Iterator<Item = &'static str> {
    ["__shfl", "__ballot", "__any", "__all", "_sync", "__activemask", "__lane", "warpSize", "Warp"]
        .into_iter()
        .chain(["Lane", "WARP", "cuhip_", "%lane"])
}

/// The operations of all files in sight. Those of one file are in order.
pub(super) fn find<'a>(context: &Context<'a>) -> Vec<Operation<'a>> {
    let mut found = Vec::new();
    for (row, &(toolkit_name, our_name, kind)) in NAMES.iter().enumerate() {
        let is_first_row = NAMES[..row].iter().all(|earlier| earlier.1 != our_name);
        for spelling in [toolkit_name, our_name].into_iter().take(1 + usize::from(is_first_row)) {
            let all = context.files().flat_map(|file| file.source.occurrences(spelling));
            let mut all = all.filter(|name| is_seen(context, *name)).peekable();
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

/// The compatibility header's own text is no use of anything.
fn is_seen(context: &Context, name: Token) -> bool {
    let source = name.source();
    let file = context.files().find(|file| std::ptr::eq(&*file.source, source));
    !name.is_pasted()
        && !file.is_some_and(|file| file.is_compat_header())
        && !context.configuration.excludes(Vendor::Amd, source, name.span().start)
}

fn kind_of<'a>(context: &Context<'a>, name: Token<'a>, kind: Kind, own: &OwnName) -> Option<Kind> {
    if name.is_member() {
        return (name.is("warpSize") && is_property(context, name)).then_some(Kind::Property);
    }
    let is_cubs = name.text().starts_with("Lane") || matches!(kind, Kind::Collective(_));
    let is_toolkits = match name.qualifier() {
        _ if is_ours(name) => true,
        Some(namespace) => is_cubs && namespace.is_any(&["cub", "hipcub"]),
        None if is_cubs => {
            !own.covers(name)
                && matches!(name.next_text(), "<" | "(")
                && context.includes_any(|path| path.contains("cub/"))
        }
        None => !own.covers(name) && !is_local_elsewhere(context, name),
    };
    let has_width = matches!(kind, Kind::Collective(position)
        if template_argument_count(name).is_none_or(|count| count > position));
    (is_toolkits && !has_width).then_some(kind)
}

/// [`OwnName`] knows the local declarations of the checked file only.
fn is_local_elsewhere(context: &Context, name: Token) -> bool {
    name.is("warpSize") && !std::ptr::eq(name.source(), context.source) && name.resolve().is_some()
}

/// Whether `x.warpSize` is the member of the device's properties, and not one of the project's.
fn is_property<'a>(context: &Context<'a>, member: Token<'a>) -> bool {
    let object = member.previous().and_then(Token::previous);
    let declared = object.and_then(|object| context.declaration_of(object));
    let type_name = declared.and_then(|(source, found)| source.tokens_in(found.type_span?).last());
    let is_runtimes =
        |name: Token| api::by_cuda(name.text()).or(api::by_hip(name.text())).is_some();
    let mut declarations = context.files().flat_map(|file| file.source.declarations_of("warpSize"));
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
        matches!(self.kind, Kind::Pick | Kind::Slide | Kind::Butterfly)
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
