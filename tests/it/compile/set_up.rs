//! Finding compilers, `cuhip doctor`, `cuhip toolchain install` and `cuhip cache`.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::script;
use crate::support::{compilers, cuhip, stderr, stdout_of, tools};

/// cuhip on a machine where the user has nothing but this folder.
fn bare(home: &Path) -> Command {
    let mut command = cuhip();
    command.env_clear().env("HOME", home).env("PATH", home.join("bin")).current_dir(home);
    command.env("CUHIP_HIPCC", "/no/hipcc");
    command
}

#[test]
fn the_doctor_tries_both_compilers() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cuhip.toml"), "targets = [\"sm_80\", \"gfx908\"]").unwrap();
    let report = stdout_of(cuhip().envs(compilers()).arg("doctor").current_dir(&folder));
    assert!(!report.contains("PROBLEM"), "{report}");
    for expected in ["nvcc     12.", "hipcc    7.", "to SASS for sm_80", "to GCN for gfx908"] {
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
fn the_doctor_names_the_command_that_mends_what_is_missing() {
    let home = tempfile::tempdir().unwrap();
    let report = stdout_of(bare(home.path()).arg("doctor").env("CUHIP_NVCC", "~/nvcc"));
    assert!(report.contains("`cuhip toolchain install cuda`"), "{report}");
    assert!(report.contains("PROBLEM  hipcc    hipcc was not found at /no/hipcc"), "{report}");
}

#[test]
fn each_place_wins_over_those_after_it_and_the_project_is_none_of_them() {
    let home = tempfile::tempdir().unwrap();
    let places = [
        "bin",
        "home-of-cuda/bin",
        "path-of-cuda/bin",
        ".local/share/cuhip/cuda/nvidia/cu13/bin",
        "active/bin",
        "venv/lib/python3.12/site-packages/nvidia/cu13/bin",
        "miniforge3/envs/gpu/bin",
    ];
    let paths = places.map(|place| script(&home.path().join(place).join("nvcc"), "exit 1"));
    script(&home.path().join("nvcc"), "exit 1");
    for (index, path) in paths.iter().enumerate() {
        let mut command = bare(home.path());
        command.env("PATH", format!(".::{}/bin", home.path().display()));
        let variables = [("CUDA_HOME", "home-of-cuda"), ("CUDA_PATH", "path-of-cuda")];
        let variables =
            variables.into_iter().chain([("CONDA_PREFIX", "active"), ("VIRTUAL_ENV", "venv")]);
        command.envs(variables.map(|(name, folder)| (name, home.path().join(folder))));
        let report = stdout_of(command.arg("doctor"));
        // A toolkit that this machine has in a usual place comes before the last four.
        let is_shadowed = index >= 3 && report.contains("(from its usual place");
        assert!(is_shadowed || report.contains(&format!(" at {} ", path.display())), "{report}");
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn an_install_asks_first_says_what_it_needs_and_leaves_nothing_half_done() {
    let home = tempfile::tempdir().unwrap();
    let install = |arguments: &[&str]| {
        let output =
            bare(home.path()).args(["toolchain", "install", "cuda"]).args(arguments).output();
        output.map(|output| (output.status.code().unwrap(), stderr(&output))).unwrap()
    };
    let (status, said) = install(&[]);
    assert!(
        status == 2 && ["350 MB", "NVIDIA's licence", "--yes"].iter().all(|it| said.contains(it))
    );
    let python = home.path().join("bin/python3");
    script(&python, "exit 1");
    let (status, said) = install(&["--yes"]);
    assert!(status == 2 && said.contains("`sudo apt install python3-pip g++`"), "{said}");

    // This pip makes the file that the wheel would, and then ends as it is told to.
    let pip = |status| {
        let unpack = r#"[ "$3" = install ] || exit 0; PATH=/usr/bin:/bin; bin="$7/nvidia/cu13/bin"
            mkdir -p "$bin"; cp /bin/true "$bin/nvcc""#;
        script(&python, &format!("{unpack}\nexit {status}"));
    };
    let installed = home.path().join(".local/share/cuhip/cuda/nvidia/cu13/bin/nvcc");
    pip(1);
    assert_eq!((install(&["--yes"]).0, installed.exists()), (2, false));
    pip(0);
    assert_eq!((install(&["--yes"]).0, installed.exists()), (0, true));
    pip(1);
    assert_eq!(
        (install(&[]).0, install(&["--yes", "--force"]).0, installed.exists()),
        (0, 2, true)
    );
}

#[test]
fn cleaning_the_cache_removes_only_what_cuhip_wrote() {
    let folder = crate::support::folder_with(&[("a.cu", "__global__ void k() {}\n")]);
    let run = |arguments: &[&str]| {
        let mut command = cuhip();
        command.envs(tools(["CUHIP_NVCC"])).env("CUHIP_CACHE_DIR", ".");
        stdout_of(command.args(arguments).current_dir(&folder))
    };
    let count = || fs::read_dir(folder.path().join("compiled")).unwrap().count();
    run(&["asm", "a.cu", "--target", "compute_80"]);
    assert!(count() > 0);
    assert!(run(&["cache", "clean"]).starts_with("removed 1 MB"));
    assert!(count() == 0 && folder.path().join("a.cu").exists());
}
