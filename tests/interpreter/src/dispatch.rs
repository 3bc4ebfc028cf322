//! Runs a kernel's grid on the calling thread, the same way on every run.
//!
//! Workgroups start in order, and most end before the next one starts. A wavefront runs until it
//! meets a barrier, sleeps or has had its turn. A workgroup that is not done by then stays resident
//! while the next starts, so workgroups can wait for each other.

use std::collections::HashSet;
use std::sync::Arc;

use crate::code_object::Kernel;
use crate::hostcall::Hostcalls;
use crate::isa::Flow;
use crate::memory::{Memory, Side};
use crate::stop::{self, Reason, Result, unsupported};
use crate::wave::{ALL_LANES, EXEC, LANES, Lanes, Surroundings, Wave};
use crate::wave::{PRIVATE_APERTURE, SHARED_APERTURE};

/// A small GPU keeps the grids small that programs size by it.
pub(crate) const COMPUTE_UNITS: u32 = 4;
pub(crate) const MOST_GROUPS_IN_UNIT: u32 = 32;
pub(crate) const LDS_SIZE: u32 = 65536;

const INSTRUCTIONS_IN_TURN: u64 = 20_000;
/// The scratch for each lane of a kernel that recurses or calls through pointers.
const DYNAMIC_STACK: u32 = 16384;

/// Where the parts of a launch lie in its area of device memory.
const PACKET: u64 = 0;
const GRID_BARRIER: u64 = 64;
const ARGUMENTS: u64 = 256;
const AREA_SIZE: u64 = 1 << 16;

#[derive(Clone)]
pub(crate) struct Launch {
    pub kernel: Arc<Kernel>,
    pub shape: Shape,
    /// The argument segment, without the hidden arguments.
    pub arguments: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds: u32,
    pub is_cooperative: bool,
}

impl Shape {
    pub fn groups(&self) -> u64 {
        self.grid.iter().fold(1, |count, &size| count.saturating_mul(size.into()))
    }

    pub fn threads(&self) -> u32 {
        self.block.iter().fold(1, |count, &size| count.saturating_mul(size))
    }
}

pub(crate) struct Device {
    pub memory: Memory,
    hostcalls: Hostcalls,
    area: u64,
    instructions: u64,
    budget: u64,
    spare_waves: Vec<Wave>,
    /// The launches that have run, and changed nothing, since memory last changed.
    settled: HashSet<(usize, Shape, Vec<u8>)>,
    /// The kernels that were reported to read an undefined lane.
    reported: HashSet<String>,
}

struct Group {
    running: Vec<Wave>,
    at_barrier: Vec<Wave>,
    lds: Vec<u8>,
}

impl Device {
    pub fn new() -> Result<Self> {
        let mut memory = Memory::new()?;
        Ok(Self {
            hostcalls: Hostcalls::new(&mut memory)?,
            area: memory.allocate(AREA_SIZE, Side::Device)?,
            memory,
            instructions: 0,
            budget: stop::limit("INTERPRETER_MAX_INSTRUCTIONS"),
            spare_waves: Vec::new(),
            settled: HashSet::new(),
            reported: HashSet::new(),
        })
    }

    /// Benchmarks repeat a launch to time it. Once it changes nothing, it need not run again.
    pub fn launch(&mut self, launch: &Launch) -> Result<()> {
        if std::mem::take(&mut self.memory.has_changed) {
            self.settled.clear();
        }
        let kernel = Arc::as_ptr(&launch.kernel) as usize;
        if !self.settled.insert((kernel, launch.shape, launch.arguments.clone())) {
            return Ok(());
        }
        let outcome = self.write_area(launch).and_then(|()| self.run_grid(launch));
        outcome.map_err(|stop| stop.within(&launch.kernel.metadata.name))
    }

    /// Writes the dispatch packet, the state of the grid's barrier, and the arguments.
    fn write_area(&mut self, Launch { kernel, shape, arguments }: &Launch) -> Result<()> {
        let area = self.memory.bytes(self.area, ARGUMENTS as usize + arguments.len())?;
        area.fill(0);
        area[ARGUMENTS as usize..].copy_from_slice(arguments);
        let mut put = |offset: u64, size: usize, value: u64| {
            area[offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        };
        for (axis, (groups, threads)) in (0..).zip(shape.grid.into_iter().zip(shape.block)) {
            put(PACKET + 4 + 2 * axis, 2, threads.into());
            put(PACKET + 12 + 4 * axis, 4, (groups * threads).into());
        }
        put(PACKET + 28, 4, (kernel.descriptor.lds_size + shape.dynamic_lds).into());
        put(GRID_BARRIER + 12, 4, 1);
        put(GRID_BARRIER + 24, 8, shape.groups().saturating_mul(shape.threads().into()));
        put(GRID_BARRIER + 40, 4, shape.groups());
        for argument in &kernel.metadata.arguments {
            let Some(kind) = argument.kind.strip_prefix("hidden_") else { continue };
            let axis = || usize::from(kind.as_bytes()[kind.len() - 1] - b'x');
            let value = match kind {
                "block_count_x" | "block_count_y" | "block_count_z" => shape.grid[axis()].into(),
                "group_size_x" | "group_size_y" | "group_size_z" => shape.block[axis()].into(),
                "grid_dims" => 3,
                "dynamic_lds_size" => shape.dynamic_lds.into(),
                "hostcall_buffer" => self.hostcalls.buffer,
                "heap_v1" => self.hostcalls.heap,
                "multigrid_sync_arg" if shape.is_cooperative => self.area + GRID_BARRIER,
                "shared_base" => SHARED_APERTURE >> 32,
                "private_base" => PRIVATE_APERTURE >> 32,
                "remainder_x" | "remainder_y" | "remainder_z" => 0,
                "global_offset_x" | "global_offset_y" | "global_offset_z" => 0,
                // A kernel that calls through pointers asks for all of these. To use one faults.
                "multigrid_sync_arg" | "default_queue" | "completion_action" => 0,
                "queue_ptr" | "none" => 0,
                _ => return Err(unsupported(format_args!("the argument {}", argument.kind))),
            };
            put(ARGUMENTS + argument.offset as u64, argument.size, value);
        }
        Ok(())
    }

    fn run_grid(&mut self, launch: &Launch) -> Result<()> {
        let (count, before) = (launch.shape.groups(), self.instructions);
        let (mut resident, mut started) = (Vec::new(), 0);
        while started < count || !resident.is_empty() {
            if started < count && resident.len() < (COMPUTE_UNITS * MOST_GROUPS_IN_UNIT) as usize {
                resident.push(self.start_group(launch, started));
                started += 1;
            }
            for group in &mut resident {
                self.run_group(&launch.kernel, group)?;
            }
            resident.retain(|group| !group.running.is_empty());
            // A grid that is on course for four times the budget is not worth the wait.
            let expected = ((self.instructions - before) / started).saturating_mul(count);
            if self.instructions > self.budget || (started >= 64 && expected / 4 > self.budget) {
                let message = format!("more than {} instructions", self.budget);
                return Err(Reason::OverBudget.because(message));
            }
        }
        Ok(())
    }

    fn start_group(&mut self, Launch { kernel, shape, .. }: &Launch, index: u64) -> Group {
        let descriptor = &kernel.descriptor;
        let is_set = |bits: u32, bit: u32| bits >> bit & 1 == 1;
        let [columns, rows, _] = shape.grid.map(u64::from);
        let position = [index % columns, index / columns % rows, index / columns / rows];
        let mut scalars = [0; 128];
        // The descriptor asks for some of these, which then fill the first registers in this order.
        let offered = [(4, 0), (2, self.area + PACKET), (2, 0), (2, self.area + ARGUMENTS)];
        let mut next = 0;
        for (bit, (words, value)) in (0..).zip(offered) {
            if is_set(descriptor.properties, bit) {
                scalars[next..next + 2].copy_from_slice(&[value as u32, (value >> 32) as u32]);
                next += words;
            }
        }
        let axes = (0..3).filter(|&axis| is_set(descriptor.resources_2, 7 + axis));
        for (register, axis) in ((descriptor.resources_2 >> 1 & 31) as usize..).zip(axes) {
            scalars[register] = position[axis as usize] as u32;
        }
        let stack = if is_set(descriptor.properties, 11) { DYNAMIC_STACK } else { 0 };
        let [width, height, _] = shape.block;
        let start_wave = |first: u32| {
            let mut wave = self.spare_waves.pop().unwrap_or_else(Wave::new);
            (wave.next, wave.scalars) = (kernel.entry, scalars);
            wave.flushes = descriptor.resources_1 >> 16 & 3 == 0;
            wave.set_pair(EXEC, ALL_LANES >> (first + 64).saturating_sub(shape.threads()));
            let (mut x, mut y, mut z) =
                (first % width, first / width % height, first / width / height);
            for packed in &mut wave.vectors[0].0 {
                *packed = x | y << 10 | z << 20;
                (x, y) = if x + 1 == width { (0, y + 1) } else { (x + 1, y) };
                (y, z) = if y == height { (0, z + 1) } else { (y, z) };
            }
            wave.scratch.resize((descriptor.scratch_size + stack) as usize * LANES, 0);
            wave
        };
        Group {
            running: (0..shape.threads()).step_by(LANES).map(start_wave).collect(),
            at_barrier: Vec::new(),
            lds: vec![0; (descriptor.lds_size + shape.dynamic_lds).next_multiple_of(512) as usize],
        }
    }

    /// Runs the wavefronts from barrier to barrier, until all have ended or one has to wait.
    fn run_group(&mut self, kernel: &Kernel, group: &mut Group) -> Result<()> {
        let end_of_turn = self.instructions + INSTRUCTIONS_IN_TURN * group.running.len() as u64;
        loop {
            for mut wave in std::mem::take(&mut group.running) {
                match self.run_wave(kernel, &mut wave, &mut group.lds)? {
                    Flow::End => self.spare_waves.push(wave),
                    Flow::Barrier => group.at_barrier.push(wave),
                    _ => group.running.push(wave),
                }
            }
            if !group.running.is_empty() || group.at_barrier.is_empty() {
                return Ok(());
            }
            std::mem::swap(&mut group.running, &mut group.at_barrier);
            // A loop around a barrier may be waiting for another workgroup.
            if self.instructions > end_of_turn {
                return Ok(());
            }
        }
    }

    fn run_wave(&mut self, kernel: &Kernel, wave: &mut Wave, lds: &mut [u8]) -> Result<Flow> {
        let mut surroundings = Surroundings {
            memory: &mut self.memory,
            lds,
            clock: self.instructions,
            read_undefined_lane: false,
            results: [Lanes::ZERO; 3],
        };
        let flow = kernel.program.run(wave, &mut surroundings, INSTRUCTIONS_IN_TURN)?;
        self.instructions = surroundings.clock;
        let name = &kernel.metadata.name;
        if surroundings.read_undefined_lane && self.reported.insert(name.clone()) {
            eprintln!("interpreter: undefined lane: a shuffle reads an inactive lane, in {name}");
        }
        if let Flow::Sleep = flow {
            self.hostcalls.serve(&mut self.memory)?;
        }
        Ok(flow)
    }
}
