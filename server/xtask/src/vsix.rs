//! `cargo xtask vsix`: the VS Code extension, packed with the server for this machine.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::{root, server, setup, shell, wheel};

pub(crate) fn run() -> Result<()> {
    let vsix = root().join("target/cuhip.vsix");
    // The wheel's program also starts on the old systems that Remote SSH leads to.
    let program = if OS == "linux" { wheel::build()?.program } else { server::build("release")? };
    pack(&program, &vsix)?;
    println!("{}", vsix.display());
    Ok(())
}

/// Packs from a folder that holds just what ships, so that nothing else can slip in.
pub(crate) fn pack(server: &Path, vsix: &Path) -> Result<()> {
    let stage = tempfile::tempdir()?;
    let stage = stage.path();
    install_packages()?;
    let bundle = format!("--outfile={}", stage.join("extension.js").display());
    shell::run(npm()?.args(["run", "--silent", "bundle", "--", &bundle]))?;

    fs::copy(server, stage.join(format!("cuhip{EXE_SUFFIX}")))?;
    for folder in ["syntaxes", "media"] {
        fs::create_dir(stage.join(folder))?;
        for entry in fs::read_dir(sources().join(folder))? {
            let entry = entry?;
            fs::copy(entry.path(), stage.join(folder).join(entry.file_name()))?;
        }
    }
    for name in ["screenshot.png", "example/example.cu"] {
        let original = root().join("docs").join(name);
        fs::copy(&original, stage.join("media").join(original.file_name().unwrap_or_default()))?;
    }
    // VS Code loads the page's pictures over HTTPS alone, so the walkthrough has them.
    for name in ["package.json", "README.md"] {
        fs::copy(sources().join(name), stage.join(name))?;
    }
    fs::copy(root().join("docs/cuhip.schema.json"), stage.join("cuhip.schema.json"))?;
    fs::write(stage.join("LICENSE.txt"), licences()?)?;
    fs::write(stage.join(".vscodeignore"), "")?;

    fs::create_dir_all(vsix.parent().context("the .vsix has no folder")?)?;
    let mut vsce = Command::new(sources().join("node_modules/.bin/vsce"));
    vsce.current_dir(stage).env("PATH", setup::search_path_with(setup::node()?)?);
    vsce.args(["package", "--no-dependencies", "--allow-missing-repository"]);
    shell::run(vsce.args(["--target", &platform()?, "--out"]).arg(vsix))
}

/// `npm`, in the extension's folder.
pub(crate) fn npm() -> Result<Command> {
    let node = setup::node()?;
    let mut npm = Command::new(node.join("npm"));
    npm.current_dir(sources()).env("PATH", setup::search_path_with(node)?);
    Ok(npm)
}

/// Runs `npm ci`, unless it has finished for this lock file.
pub(crate) fn install_packages() -> Result<()> {
    let lock = fs::read(sources().join("package-lock.json"))?;
    let stamp = sources().join("node_modules/.installed");
    if fs::read(&stamp).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    shell::run(npm()?.args(["ci", "--no-audit", "--no-fund"]))?;
    Ok(fs::write(stamp, lock)?)
}

/// Our licences, and those of the npm packages in the bundle.
fn licences() -> Result<String> {
    let mut text = String::from("cuhip is under either of the next two licences, as you choose.\n");
    for name in ["LICENSE-MIT", "LICENSE-APACHE"] {
        text += &format!("\n{}", fs::read_to_string(root().join(name))?);
    }
    let packages = shell::probe(npm()?.args(["ls", "--omit=dev", "--all", "--parseable"]));
    for package in packages.context("npm cannot list the packages")?.lines().skip(1).map(Path::new)
    {
        for entry in fs::read_dir(package)? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().to_lowercase().starts_with("licen") {
                let name = package.file_name().unwrap_or_default().display();
                text += &format!("\n---- {name}\n\n{}", fs::read_to_string(entry.path())?);
            }
        }
    }
    Ok(text)
}

/// VS Code's name for this platform. It refuses a .vsix whose server it could not run.
fn platform() -> Result<String> {
    let system = match OS {
        "linux" => "linux",
        "macos" => "darwin",
        "windows" => "win32",
        _ => bail!("VS Code does not run on {OS}"),
    };
    let processor = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        _ => bail!("VS Code does not run on {ARCH}"),
    };
    Ok(format!("{system}-{processor}"))
}

fn sources() -> PathBuf {
    root().join("editors/vscode")
}
