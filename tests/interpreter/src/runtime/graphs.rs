//! Work that is done at once, or kept in a graph.
//!
//! A node's dependencies exist before it does, so a graph runs its nodes in the order they came.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::copies::{Rows, copy, fill};
use super::kernels::{Dim3, launch};
use super::{Status, give, status};
use crate::stop::unsupported;

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(super) struct Stream(pub usize);

impl Stream {
    pub const DEFAULT: Self = Self(0);
}

#[derive(Clone)]
pub(super) struct Work(Arc<dyn Fn() + Send + Sync>);

impl Work {
    pub fn new(run: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(run))
    }
}

/// A graph, or an instance of one. A node's handle is its place, counted from one.
#[derive(Clone, Default)]
struct Graph(Vec<Work>);

/// The graph that is being captured. It takes the work of all streams but the default one.
fn captured() -> MutexGuard<'static, Option<Graph>> {
    static CAPTURED: Mutex<Option<Graph>> = Mutex::new(None);
    CAPTURED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn submit(stream: Stream, work: Result<Work, Status>) -> Status {
    status(work.map(|work| {
        if let Some(graph) = captured().as_mut().filter(|_| stream != Stream::DEFAULT) {
            return graph.0.push(work);
        }
        work.0();
    }))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamBeginCapture() -> Status {
    if captured().replace(Graph::default()).is_some() {
        unsupported("two captures at once").exit();
    }
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamIsCapturing(stream: Stream, out: Option<&mut u32>) -> Status {
    give(out, u32::from(captured().is_some() && stream != Stream::DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamEndCapture(_: Stream, out: Option<&mut *mut Graph>) -> Status {
    let Some(graph) = captured().take() else { return status(Err(Status::InvalidValue)) };
    give(out, Box::into_raw(Box::new(graph)))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphCreate(out: Option<&mut *mut Graph>) -> Status {
    give(out, Box::into_raw(Box::default()))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphInstantiate(out: Option<&mut *mut Graph>, graph: &Graph) -> Status {
    give(out, Box::into_raw(Box::new(graph.clone())))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphLaunch(graph: &Graph, stream: Stream) -> Status {
    let nodes = graph.0.clone();
    submit(stream, Ok(Work::new(move || nodes.iter().for_each(|node| node.0()))))
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphDestroy(_: Option<Box<Graph>>) -> Status {
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphExecDestroy(_: Option<Box<Graph>>) -> Status {
    Status::Success
}

fn add(node: &mut usize, graph: &mut Graph, work: Result<Work, Status>) -> Status {
    status(work.map(|work| {
        graph.0.push(work);
        *node = graph.0.len();
    }))
}

#[repr(C)]
struct KernelNode {
    block: Dim3,
    extra: u64,
    function: u64,
    grid: Dim3,
    arguments: *const *const u8,
    dynamic_lds: u32,
}

impl KernelNode {
    fn work(&self) -> Result<Work, Status> {
        launch(
            self.function,
            [self.grid, self.block],
            self.arguments,
            self.dynamic_lds.into(),
            false,
        )
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphAddKernelNode(
    node: &mut usize,
    graph: &mut Graph,
    _: u64,
    _: u64,
    kernel: &KernelNode,
) -> Status {
    add(node, graph, kernel.work())
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphExecKernelNodeSetParams(
    graph: &mut Graph,
    node: usize,
    kernel: &KernelNode,
) -> Status {
    status(kernel.work().map(|work| graph.0[node - 1] = work))
}

#[repr(C)]
struct FillNode {
    address: u64,
    element_size: u32,
    height: u64,
    pitch: u64,
    value: u32,
    width: u64,
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphAddMemsetNode(
    node: &mut usize,
    graph: &mut Graph,
    _: u64,
    _: u64,
    it: &FillNode,
) -> Status {
    let element = it.value.to_le_bytes()[..it.element_size as usize].to_vec();
    let rows = Rows { address: it.address, pitch: it.pitch };
    add(node, graph, fill(rows, element, it.width * u64::from(it.element_size), it.height))
}

#[repr(C)]
struct CopyEnd {
    array: u64,
    position: [u64; 3],
    address: u64,
    pitch: u64,
    size: [u64; 2],
}

#[repr(C)]
struct CopyNode {
    ends: [CopyEnd; 2],
    extent: [u64; 3],
}

#[unsafe(no_mangle)]
extern "C" fn hipGraphAddMemcpyNode(
    node: &mut usize,
    graph: &mut Graph,
    _: u64,
    _: u64,
    it: &CopyNode,
) -> Status {
    let [width, height, depth] = it.extent;
    if depth != 1 || it.ends.iter().any(|end| end.array != 0 || end.position != [0; 3]) {
        unsupported("a copy of an array, or of a part of a volume").exit();
    }
    let [from, to] = it.ends.each_ref().map(|end| Rows { address: end.address, pitch: end.pitch });
    add(node, graph, copy(to, from, width, height))
}
