//! What a user installs: the crate, the README's plugin spec, and shell completions.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::lsp::assert_has;
use crate::support::{cuhip, folder_with, state_of_tree, stdout_of, tool};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_crate_holds_the_schema_and_every_file_that_the_source_embeds() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline", "--package", "cuhip"]);
    let listed = stdout_of(cargo.current_dir(CHECKOUT));
    let packed = listed.lines().flat_map(|name| Path::new(CHECKOUT).join(name).canonicalize());
    let packed: Vec<_> = packed.collect();

    let embedding = regex::Regex::new(r#"include(?:_str|_bytes)?!\(\s*"([^"]+)""#).unwrap();
    let mut needed = vec![Path::new(CHECKOUT).join("docs/cuhip.schema.json")];
    for (path, (bytes, _)) in state_of_tree(&Path::new(CHECKOUT).join("server/src")) {
        let text = String::from_utf8_lossy(&bytes);
        needed.extend(embedding.captures_iter(&text).map(|found| path.with_file_name(&found[1])));
    }
    assert!(needed.iter().any(|path| path.ends_with("functions.scm")));
    needed.retain(|path| !packed.contains(&path.canonicalize().unwrap()));
    assert!(needed.is_empty(), "`include` in Cargo.toml leaves out {needed:?}");
}

#[test]
fn the_readmes_vim_pack_spec_gives_a_plugin_that_ports_and_hovers() {
    let readme = fs::read_to_string(Path::new(CHECKOUT).join("README.md")).unwrap();
    let spec = readme.split("```").find(|block| block.contains("vim.pack.add")).unwrap();
    let home = tempfile::tempdir().unwrap();
    let (home, origin) = (home.path(), home.path().join("cuhip"));
    // A repository of the working tree's plugin, so that the test sees what is not committed yet.
    let publish = r#"mkdir -p "$0/editors" && cp -r "$1/editors/nvim" "$0/editors" && cd "$0" &&
        git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm plugin"#;
    let mut shell = Command::new("sh");
    stdout_of(shell.args(["-c", publish]).arg(&origin).arg(CHECKOUT).env("HOME", home));

    let spec = spec.trim_start_matches("lua").replace("URL", origin.to_str().unwrap());
    fs::create_dir_all(home.join(".config/nvim")).unwrap();
    let agree = "vim.fn.confirm = function() return 1 end";
    fs::write(home.join(".config/nvim/init.lua"), format!("{agree}\n{spec}")).unwrap();
    fs::write(home.join("cuhip.toml"), "targets = ['sm_80']").unwrap();
    fs::copy(Path::new(CHECKOUT).join("docs/example/example.cu"), home.join("example.cu")).unwrap();

    let server = Path::new(env!("CARGO_BIN_EXE_cuhip")).parent().unwrap();
    let mut nvim = Command::new(tool("CUHIP_TEST_NVIM"));
    nvim.env_clear().env("HOME", home).env("PATH", format!("{}:/usr/bin:/bin", server.display()));
    nvim.env("CUHIP_NVCC", tool("CUHIP_NVCC")).env("CUHIP_HIPCC", "/no/hipcc").current_dir(home);
    nvim.args(["--headless", "-n", "-u", ".config/nvim/init.lua", "-l"]);
    let printed = stdout_of(nvim.arg(Path::new(CHECKOUT).join("editors/nvim/demo/headless.lua")));
    assert_has(&printed, &["hipMalloc", "FFMA"]);
}

#[test]
fn bash_completes_commands_options_values_and_files() {
    let script = stdout_of(cuhip().args(["completions", "bash"]));
    let folder = folder_with(&[("script", &*script), ("old/a.cu", "")]);
    let complete = |words: &str| {
        let ask = r#"source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            read -r function < <(complete -p cuhip | sed 's/.*-F \([^ ]*\).*/\1/')
            $function cuhip "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", ask, "bash", "cuhip"]).args(words.split(' ')).current_dir(&folder);
        stdout_of(&mut bash).trim().to_owned()
    };
    assert_eq!(complete("do"), "doctor");
    assert_eq!(complete("port --wr"), "--write");
    assert_eq!(complete("check --format sa"), "sarif");
    assert_eq!(complete("port --out ol"), "old");
    for shell in ["zsh", "fish"] {
        assert_has(&stdout_of(cuhip().args(["completions", shell])), &["doctor"]);
    }
}
