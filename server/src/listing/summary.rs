//! A kernel's figures as text.

use std::fmt;

use super::Resources;

impl Resources {
    /// Such as `32 registers` or `12 VGPRs, 18 SGPRs`. PTX has none.
    pub fn describe_registers(&self) -> Option<String> {
        let agprs = self.agprs.filter(|&count| count > 0);
        join([
            (self.registers, "registers"),
            (self.vgprs, "VGPRs"),
            (agprs, "AGPRs"),
            (self.sgprs, "SGPRs"),
        ])
    }

    /// Such as `no spills`, `spills 16 B stored, 24 B loaded` or `spills 3 VGPRs`.
    pub fn describe_spills(&self) -> Option<String> {
        let counts = [
            (self.spill_store_bytes, "B stored"),
            (self.spill_load_bytes, "B loaded"),
            (self.vgpr_spills, "VGPRs"),
            (self.sgpr_spills, "SGPRs"),
        ];
        match join(counts.map(|(count, what)| (count.filter(|&count| count > 0), what))) {
            Some(spills) => Some(format!("spills {spills}")),
            None => join(counts).map(|_| "no spills".to_owned()),
        }
    }
}

fn join<const N: usize>(counts: [(Option<u32>, &str); N]) -> Option<String> {
    let parts = counts.into_iter().filter_map(|(count, what)| Some(format!("{} {what}", count?)));
    parts.reduce(|all, part| format!("{all}, {part}"))
}

impl fmt::Display for Resources {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.describe_registers(),
            self.shared_bytes.map(|bytes| format!("{} shared", Bytes(bytes))),
            self.stack_bytes.map(|bytes| format!("{} stack", Bytes(bytes))),
            self.describe_spills(),
        ];
        formatter.pad(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// An exact size: `4,256 B`.
pub struct Bytes(pub u32);

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut digits = self.0.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        formatter.pad(&format!("{digits} B"))
    }
}
