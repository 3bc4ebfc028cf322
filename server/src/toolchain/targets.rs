//! Chooses targets when the user names none: the project's, else the local GPU's, else a common one.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use super::job::Job;
use super::{Cancel, discover};
use crate::listing::{Target, assumed_targets};
use crate::unit::Vendor;

/// The GPUs of this machine.
pub fn local_gpus() -> &'static [Target] {
    static GPUS: LazyLock<Vec<Target>> = LazyLock::new(|| {
        let mut gpus = [nvidia_gpus(), amd_gpus(Path::new("/sys/class/kfd/kfd/topology"))].concat();
        gpus.dedup();
        gpus
    });
    &GPUS
}

/// A build may name ten architectures, which no hover has room for, so this takes at most two:
/// the local GPU's or else the oldest, and the newest.
pub(super) fn choose(
    vendor: Vendor,
    of_project: &[Target],
    local: &[Target],
    is_supported: &dyn Fn(&Target) -> bool,
) -> Vec<Target> {
    let mut named: Vec<&Target> = of_project.iter().filter(|it| it.vendor() == vendor).collect();
    named.sort_by_key(|target| (target.generation(), target.name()));
    let local = Vec::from_iter(local.iter().filter(|gpu| gpu.vendor() == vendor));
    let is_local =
        |target: &&&Target| local.iter().any(|gpu| gpu.generation() == target.generation());
    let mut usable = named.iter().filter(is_local).chain(&named).filter(|it| is_supported(it));
    if let Some(&first) = usable.next() {
        let newest = named.iter().rev().find(|target| is_supported(target));
        let newest = newest.filter(|&&newest| newest != first);
        return [first].into_iter().chain(newest.copied()).cloned().collect();
    }
    let common = Vec::from_iter(assumed_targets(vendor));
    let mut candidates = local.iter().copied().chain(&common);
    candidates.find(|target| is_supported(target)).or(common.first()).cloned().into_iter().collect()
}

fn nvidia_gpus() -> Vec<Target> {
    let query = || {
        // The second device is that of WSL.
        ["/dev/nvidiactl", "/dev/dxg"].iter().find(|device| Path::new(device).exists())?;
        let (program, cancel) = (discover::on_path("nvidia-smi")?, Cancel::default());
        let job = Job::new(&cancel, Duration::from_secs(10)).ok()?;
        job.run(&program, &["--query-gpu=compute_cap", "--format=csv,noheader"], &[]).ok()
    };
    let capabilities = query().map(|output| output.stdout).unwrap_or_default();
    let target = |line: &str| format!("sm_{}", line.trim().replace('.', "")).parse().ok();
    capabilities.lines().filter_map(target).collect()
}

/// The kernel gives `gfx_target_version 90010` for gfx90a, and 0 for a CPU.
fn amd_gpus(topology: &Path) -> Vec<Target> {
    let nodes = std::fs::read_dir(topology.join("nodes")).into_iter().flatten().flatten();
    let mut nodes: Vec<_> = nodes.map(|node| node.path()).collect();
    nodes.sort();
    let target = |node: &std::path::PathBuf| {
        let properties = std::fs::read_to_string(node.join("properties")).ok()?;
        let line = properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?;
        let number: u32 = line.trim().parse().ok().filter(|&number| number > 0)?;
        format!("gfx{}{:x}{:x}", number / 10000, number / 100 % 100, number % 100).parse().ok()
    };
    nodes.iter().filter_map(target).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The compiler lacks sm_50 and sm_120.
    fn chosen(of_project: &str, local: &str) -> String {
        let parse = |names: &str| names.split(' ').flat_map(str::parse).collect::<Vec<Target>>();
        let is_supported = |target: &Target| !matches!(target.sm(), Some(50 | 120));
        let targets = choose(Vendor::Nvidia, &parse(of_project), &parse(local), &is_supported);
        targets.iter().map(Target::name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_project_wins_over_the_gpu_and_the_gpu_over_the_default() {
        assert_eq!(chosen("sm_86 gfx942", "sm_75"), "sm_86");
        assert_eq!(chosen("sm_120 sm_100 sm_50 sm_75 sm_86", ""), "sm_75 sm_100");
        assert_eq!(chosen("sm_100 sm_75 sm_86", "sm_86"), "sm_86 sm_100");
        assert_eq!(chosen("sm_50", "gfx1100 sm_89"), "sm_89");
        assert_eq!(chosen("", "sm_120"), "sm_90");
    }

    #[test]
    fn amds_gpus_come_from_the_kernels_topology() {
        let topology = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90010, 110000].into_iter().enumerate() {
            let folder = topology.path().join(format!("nodes/{node}"));
            std::fs::create_dir_all(&folder).unwrap();
            let properties = format!("simd_count 4\ngfx_target_version {version}\n");
            std::fs::write(folder.join("properties"), properties).unwrap();
        }
        let gpus = amd_gpus(topology.path());
        assert_eq!(gpus.iter().map(Target::name).collect::<Vec<_>>(), ["gfx90a", "gfx1100"]);
    }
}
