//! A kernel's figures and its analysis as JSON.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::analysis::Access;
use super::{
    Analysed, Analysis, Hint, Kernel, Launch, Mix, Occupancy, Place, Resources, Target, mix::Detail,
};
use crate::unit::Vendor;

/// One object of `cuhip asm --format json`.
#[derive(Serialize)]
pub struct KernelReport<'a> {
    name: &'a str,
    symbol: &'a str,
    target: &'a Target,
    #[serde(flatten)]
    definition: Option<PlaceReport>,
    resources: Resources,
    #[serde(skip_serializing_if = "Option::is_none")]
    occupancy: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mix: Option<Mix>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mix_detail: Option<Detail>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loops: Option<Vec<LoopReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    peak: Option<PeakReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spills_known: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hints: Option<Vec<HintReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<Vec<InstructionReport<'a>>>,
}

#[derive(Serialize)]
struct InstructionReport<'a> {
    text: &'a str,
    #[serde(flatten)]
    place: Option<PlaceReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inlined_at: Vec<PlaceReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    live: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    live_registers: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    spill: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    access: Option<Access>,
}

#[derive(Serialize)]
struct LoopReport {
    #[serde(flatten)]
    statement: Option<PlaceReport>,
    depth: u32,
    header: usize,
    first: usize,
    last: usize,
    size: usize,
    /// The first and the last instruction of each.
    runs: Vec<[usize; 2]>,
    mix: Mix,
}

#[derive(Serialize)]
struct PeakReport {
    live: u32,
    instruction: usize,
    #[serde(flatten)]
    place: Option<PlaceReport>,
    origins: Vec<OriginReport>,
}

#[derive(Serialize)]
struct OriginReport {
    #[serde(flatten)]
    place: Option<PlaceReport>,
    registers: u32,
}

#[derive(Serialize)]
struct HintReport {
    rule: &'static str,
    #[serde(flatten)]
    place: PlaceReport,
    message: String,
}

#[derive(Serialize)]
struct PlaceReport {
    file: String,
    line: u32,
}

impl Kernel {
    /// `show_path` gives the text for a file. Without `with_code`, the instructions and the mix
    /// are left out.
    pub fn report(
        &self,
        launch: Launch,
        with_code: bool,
        show_path: &dyn Fn(&Path) -> String,
    ) -> KernelReport<'_> {
        let place = |at: &Place| PlaceReport::new(at, show_path);
        let instructions = self.instructions.iter().map(|instruction| InstructionReport {
            text: &instruction.text,
            place: instruction.place().map(place),
            inlined_at: instruction.places.iter().skip(1).map(place).collect(),
            live: None,
            live_registers: None,
            spill: false,
            access: None,
        });
        let mix = with_code.then(|| self.mix());
        KernelReport {
            name: &self.name,
            symbol: &self.symbol,
            target: &self.target,
            definition: self.definition.as_ref().map(place),
            resources: self.resources,
            occupancy: self.occupancy(launch).map(|occupancy| occupancy.to_json()),
            mix_detail: mix.as_ref().map(|mix| mix.detail().clone()),
            mix,
            loops: None,
            peak: None,
            spills_known: None,
            hints: None,
            instructions: with_code.then(|| instructions.collect()),
        }
    }
}

impl KernelReport<'_> {
    /// Adds the analysis of the kernel that the report is of.
    pub(crate) fn add(
        &mut self,
        code: Analysed,
        hints: &[Hint],
        show_path: &dyn Fn(&Path) -> String,
    ) {
        let Analysed { kernel, analysis } = code;
        let Analysis { loops, pressure, .. } = analysis;
        let place = |at: &Place| PlaceReport::new(at, show_path);
        for (index, instruction) in self.instructions.iter_mut().flatten().enumerate() {
            instruction.live = analysis.live(index);
            instruction.spill = analysis.is_spill(index);
            instruction.access = analysis.access(index);
        }
        self.mix = Some(code.mix(code.all()));
        self.loops = loops.as_ref().map(|loops| {
            Vec::from_iter(loops.iter().map(|each| LoopReport {
                statement: each.statement.as_ref().map(place),
                depth: each.depth,
                header: each.header,
                first: each.first(),
                last: each.last(),
                size: each.size(),
                runs: each.runs.iter().map(|run| [run.start, run.end - 1]).collect(),
                mix: code.mix(each.instructions()),
            }))
        });
        self.peak = pressure.as_ref().map(|pressure| PeakReport {
            live: pressure.most(),
            instruction: pressure.peak,
            place: kernel.instructions[pressure.peak].place().map(place),
            origins: (pressure.origins.iter())
                .map(|(at, registers)| OriginReport {
                    place: at.as_ref().map(place),
                    registers: *registers,
                })
                .collect(),
        });
        self.spills_known = Some(analysis.knows_spills());
        let hint = |it: &Hint| HintReport {
            rule: it.kind.name(),
            place: place(&it.place),
            message: it.sentence(),
        };
        self.hints = Some(hints.iter().map(hint).collect());
    }

    /// `names` has one entry for each instruction.
    pub(crate) fn add_live_registers(&mut self, names: Vec<String>) {
        for (instruction, names) in self.instructions.iter_mut().flatten().zip(names) {
            instruction.live_registers = Some(names);
        }
    }
}

impl PlaceReport {
    fn new(place: &Place, show_path: &dyn Fn(&Path) -> String) -> PlaceReport {
        PlaceReport { file: show_path(&place.file), line: place.line }
    }
}

impl Occupancy {
    fn to_json(&self) -> Value {
        let (waves, blocks) = match self.vendor {
            Vendor::Nvidia => ("warps_per_sm", "blocks_per_sm"),
            Vendor::Amd => ("waves_per_simd", "blocks_per_cu"),
        };
        let mut object = json!({
            waves: self.waves,
            format!("max_{waves}"): self.most_waves,
            blocks: self.blocks,
            "percent": self.percent,
            "block_size": self.block_size,
            "block_size_assumed": self.block_size_assumed,
            "limited_by": self.limited_by,
        });
        if let Some(step) = &self.next {
            object["next"] = json!(step);
        }
        object
    }
}
