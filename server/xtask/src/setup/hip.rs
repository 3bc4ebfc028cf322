//! hipcc in each version that is tested, from Debian's packages, in a root of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{apt, cache};
use crate::shell;

/// A HIP release, and the Debian suites that package it.
struct Release {
    /// The folder in the cache of tools.
    name: &'static str,
    /// How the version of HIP's runtime starts, or none for the newest that the suites serve.
    version: Option<&'static str>,
    /// The root is made from the first suite. HIP comes from the one that has its newest version.
    suites: &'static [&'static str],
    packages: &'static [&'static str],
    /// These are only unpacked: they depend on gigabytes of GPU code that compiling and
    /// linking do not need.
    libraries: &'static [&'static str],
}

const COMPILER: &[&str] = &["hipcc", "libamdhip64-dev", "g++"];

/// What the tests' projects and the corpora build with.
const BUILD_TOOLS: &[&str] = &["cmake", "make", "libgl-dev", "libglu1-mesa-dev", "libegl-dev"];

/// `hip_root.sh` adds the shared library behind each of the hip* ones.
const LIBRARIES: &[&str] = &[
    "libhipblas-dev",
    "libhipcub-dev",
    "libhipfft-dev",
    "libhiprand-dev",
    "libhipsolver-dev",
    "libhipsparse-dev",
    "librccl-dev",
    "librocblas-dev",
    "librocfft-dev",
    "librocprim-dev",
    "librocrand-dev",
    "librocsolver-dev",
    "librocsparse-dev",
    "librocthrust-dev",
    "libroctx-dev",
];

const HIP_5_2: Release = Release {
    name: "hip-5.2",
    version: Some("5.2."),
    suites: &["bookworm"],
    packages: &[],
    libraries: &[],
};

const HIP_5_7: Release = Release {
    name: "hip-5.7",
    version: Some("5.7."),
    suites: &["trixie"],
    packages: BUILD_TOOLS,
    libraries: LIBRARIES,
};

const HIP_6_4: Release = Release {
    name: "hip-6.4",
    version: Some("6.4."),
    suites: &["sid"],
    packages: BUILD_TOOLS,
    libraries: LIBRARIES,
};

const HIP_NEWEST: Release =
    Release { name: "hip-newest", version: None, suites: &["sid", "experimental"], ..HIP_6_4 };

const SYSTEM_HIPCC: &str = "/usr/bin/hipcc";

/// The tests were written against this HIP, so an older one is a fault of the set-up.
const OLDEST_MAIN_MAJOR: u32 = 7;

/// A HIP that comes with its libraries' headers, CMake and make.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Rocm {
    /// The newest of Debian's unstable and experimental suites
    #[value(name = "7")]
    Newest,
    /// That of Debian's unstable suite
    #[value(name = "6.4")]
    Hip64,
    /// That of Debian 13
    #[value(name = "5.7")]
    Hip57,
}

impl Rocm {
    pub(crate) fn hipcc(self) -> Result<PathBuf> {
        Ok(self.release().install_root()?.join("hipcc"))
    }

    /// A program that runs the command after it in the root, where hipcc is directly installed.
    pub(crate) fn enter(self) -> Result<PathBuf> {
        Ok(self.release().install_root()?.join("enter"))
    }

    fn release(self) -> Release {
        match self {
            Rocm::Newest => HIP_NEWEST,
            Rocm::Hip64 => HIP_6_4,
            Rocm::Hip57 => HIP_5_7,
        }
    }
}

/// It needs no libraries, which would bring their GPU code, so the distribution's will do.
pub(super) fn hipcc_5_2() -> Result<PathBuf> {
    // The runtime's package carries HIP's version; that of `hipcc` can be LLVM's.
    let offered = apt::candidate("libamdhip64-dev")?;
    if offered.is_some_and(|version| HIP_5_2.check_version(&version).is_ok()) {
        apt::install(COMPILER)?;
        return Ok(SYSTEM_HIPCC.into());
    }
    Ok(HIP_5_2.install_root()?.join("hipcc"))
}

/// The machine's own hipcc, else the distribution's of whatever version, else one in a root.
pub(super) fn any_hipcc() -> Result<PathBuf> {
    if let Ok(hipcc) = which::which("hipcc").or_else(|_| which::which("/opt/rocm/bin/hipcc")) {
        return Ok(hipcc);
    }
    if apt::candidate("hipcc")?.is_none() {
        return Rocm::Newest.hipcc();
    }
    apt::install(COMPILER)?;
    Ok(SYSTEM_HIPCC.into())
}

/// The version of HIP that a hipcc compiles for, such as "7.2.53211".
pub(crate) fn version_of(hipcc: &mut Command) -> Result<String> {
    // Without a target, hipcc looks for a GPU.
    hipcc.args(["--version", "--offload-arch=gfx90a"]).env("HIP_PLATFORM", "amd");
    let banner = shell::probe(hipcc);
    let program = hipcc.get_program().display();
    let banner = banner.with_context(|| format!("{program} does not start"))?;
    let version = banner.lines().find_map(|line| line.strip_prefix("HIP version: "));
    let version = version.with_context(|| format!("{program} names no HIP version"))?;
    Ok(version.split('-').next().unwrap_or(version).to_owned())
}

impl Release {
    /// Gives the folder of the wrappers.
    fn install_root(&self) -> Result<PathBuf> {
        apt::require(&[("bwrap", "bubblewrap")])?;
        let lists = [self.suites, self.packages, self.libraries].map(|words| words.join(" "));
        cache::install_once(self.name, &lists.join("\n"), |folder| {
            apt::install(&["debootstrap", "debian-archive-keyring"])?;
            fs::create_dir_all(folder)?;
            let root = folder.join("root");
            let purpose = format!("make a Debian root with hipcc in {}", root.display());
            // The mounts of a private namespace end with it, however it is interrupted.
            let mut command = shell::as_root(&purpose, "unshare")?;
            command.args(["--mount", "sh", "-c", include_str!("hip_root.sh"), "sh"]).arg(&root);
            shell::run_installer(command.args(&lists).args(apt::debian_mirror()))?;
            write_wrappers(folder, &root)?;
            self.check_version(&version_of(&mut Command::new(folder.join("hipcc")))?)
        })
    }

    /// Debian's unstable suite moves on, and a figure must not stand under the wrong version.
    fn check_version(&self, found: &str) -> Result<()> {
        let major = found.split('.').next().and_then(|major| major.parse::<u32>().ok());
        let is_right = match self.version {
            Some(prefix) => found.starts_with(prefix),
            None => major >= Some(OLDEST_MAIN_MAJOR),
        };
        let suites = self.suites.join(" and ");
        ensure!(is_right, "Debian {suites} now has HIP {found}, which is not {}", self.name);
        Ok(())
    }
}

/// Writes `enter`, which runs any command with the root's /usr and /etc, `hipcc`, and the
/// `llvm-objdump` that cuhip looks for beside it.
fn write_wrappers(folder: &Path, root: &Path) -> Result<()> {
    let Some(root) = root.to_str() else { bail!("{} is not UTF-8", root.display()) };
    let root = shell::quote(root);
    let bwrap = format!(
        "bwrap --dev-bind / / --bind {root}/usr /usr --bind {root}/etc /etc --die-with-parent \
         --setenv HIP_PLATFORM amd"
    );
    let objdump = r#"sh -c 'exec "$(ls -v /usr/bin/llvm-objdump-* | tail -n 1)" "$@"' sh"#;
    let programs = [("enter", "/usr/bin/env"), ("hipcc", SYSTEM_HIPCC), ("llvm-objdump", objdump)];
    for (name, program) in programs {
        shell::write_script(&folder.join(name), &format!("{bwrap} {program}"))?;
    }
    let works = shell::run_installer(Command::new(folder.join("enter")).arg("true")).is_ok();
    ensure!(
        works,
        "bwrap cannot run here: it needs root, or user namespaces, which Ubuntu 24.04 gives only to \
         a program with an AppArmor profile"
    );
    Ok(())
}
