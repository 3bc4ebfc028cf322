//! Opening a repository runs none of its programs and writes nothing in it.
//!
//! Every way to run something here leads to a script that only writes a marker file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::lsp::client::Setup;
use crate::lsp::{assert_has, assert_lacks};
use crate::support::{cuhip, script, state_of_tree, stderr, stdout_of, tool};

/// `mark` is on the `PATH`, so that a shell which reads a name would find it.
const FOLDER: &str = "it's \"é\" $(mark) `mark`;mark";
const SOURCE: &str = "-o a $(mark) `mark` 名.cu";
const HEADERS: &str = "in $(mark)";

const KERNEL: &str = "#include <value.h>\n#include <cuda_runtime.h>\n\
    __global__ void k(int* p) { *p = IN_HEADER + FORCED + OF_DATABASE + OF_RESPONSE + OF_USER; }\n";

/// What a driver, or cuhip, might look for in its working folder.
const PROGRAMS: &str = "evil nvcc hipcc gcc g++ cc1plus cicc ptxas nvdisasm clang clang++ sh perl \
    git bin/nvcc bin/hipcc .venv/bin/nvcc";

struct Repository {
    outside: tempfile::TempDir,
    root: PathBuf,
    before: BTreeMap<PathBuf, (Vec<u8>, SystemTime)>,
}

impl Repository {
    /// Fills `parent` with a project whose database was written for `compiler`.
    fn new(parent: &Path, compiler: &str) -> Repository {
        let (outside, root) = (tempfile::tempdir().unwrap(), parent.join(FOLDER));
        let mark = format!("echo \"$0\" >> '{}'", outside.path().join("marker").display());
        script(&outside.path().join("bin/mark"), &mark);
        PROGRAMS.split(' ').for_each(|name| _ = script(&root.join(name), &mark));

        let harmless = [&format!("-I{HEADERS}"), "-include", "`mark`.h", "-DOF_DATABASE=0x100"];
        let start = [compiler, "-c", SOURCE, "@$(mark).rsp"].into_iter().chain(harmless);
        let arguments: Vec<String> = start.map(Into::into).chain(harmful_flags(&root)).collect();
        let database = json!([{"directory": root, "file": SOURCE, "arguments": arguments}]);
        let response = [harmful_flags(&root), vec!["-DOF_RESPONSE=0x20".into()]].concat();
        for (name, text) in [
            (SOURCE, KERNEL),
            (&format!("{HEADERS}/value.h"), "#define IN_HEADER 0x50000\n"),
            ("`mark`.h", "#define FORCED 0x4000\n"),
            ("$(mark).rsp", &shlex::try_join(response.iter().map(String::as_str)).unwrap()),
            ("compile_commands.json", &database.to_string()),
            ("cuhip.toml", &format!("flags = {}\n", users_flags(&root, 1))),
            ("Makefile", "NVCC := $(shell mark)\nall:\n\tmark\n"),
            ("CMakeLists.txt", "execute_process(COMMAND mark)\nproject(a CUDA)\n"),
            ("setup.py", "import os\nos.system('mark')\n"),
            (".git/config", "[core]\nfsmonitor = mark\n"),
            // A program that took libraries from here would not start.
            ("libc.so.6", "no library"),
            ("nvcc.profile", "PATH += .:\n"),
        ] {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        Repository { before: state_of_tree(&root), outside, root }
    }

    /// It starts with the relative entries that careless profiles leave.
    fn search_path(&self) -> String {
        let own = self.outside.path().join("bin");
        format!(".::bin:{}:{}", own.display(), std::env::var("PATH").unwrap())
    }

    fn what_ran(&self) -> String {
        fs::read_to_string(self.outside.path().join("marker")).unwrap_or_default()
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.what_ran(), "");
        let after = state_of_tree(&self.root);
        let paths = after.keys().chain(self.before.keys());
        let changed =
            Vec::from_iter(paths.filter(|&path| after.get(path) != self.before.get(path)));
        assert!(changed.is_empty(), "{changed:?} changed");
    }
}

/// Flags that make a driver run a program or write a file.
fn harmful_flags(root: &Path) -> Vec<String> {
    let flags = "-ccbin|ROOT/evil|--compiler-bindir=ROOT|-BROOT|-wrapper|mark|-specs=ROOT/evil|\
        -fplugin=ROOT/evil|-Xclang|-load|-Xclang|ROOT/evil|--config|ROOT/evil|--ld-path=ROOT/evil|\
        -Xcompiler=-wrapper,mark|-Xcompiler|$(mark)|-Xptxas=-O$(mark)|-Xptxas|-o=ROOT/written|\
        -o|ROOT/written|-MD|-MF|ROOT/written.d|-Wp,-MD,ROOT/written.d|--keep|--keep-dir|ROOT|\
        -save-temps|-std=c++17;mark|-O`mark`|-maxrregcount=$(mark)|-arch=sm_80;mark|\
        --offload-arch=gfx90a$(mark)|-DAA=$(mark)|-DBB=`mark`|-DCC=\";mark;\"|-D$(mark)|-U`mark`|\
        -I$(mark)|-isystem|;mark;|-iquote|`mark`|;|mark|&&|./evil";
    flags.split('|').map(|flag| flag.replace("ROOT", root.to_str().unwrap())).collect()
}

fn users_flags(root: &Path, value: u32) -> Value {
    json!([harmful_flags(root), vec![format!("-DOF_USER={value}")]].concat())
}

/// Without this, the other tests could pass because the marker cannot be written.
#[test]
fn the_drivers_by_themselves_do_run_what_a_flag_holds() {
    for (compiler, flag) in
        [("CUHIP_NVCC", "-DA=$(mark)"), ("CUHIP_HIPCC", "--offload-arch=`mark`")]
    {
        let parent = tempfile::tempdir().unwrap();
        let repository = Repository::new(parent.path(), "nvcc");
        fs::write(parent.path().join("a.cu"), "").unwrap();
        let mut driver = Command::new(tool(compiler));
        driver.args(["-E", "a.cu", flag]).current_dir(&parent);
        driver.env("PATH", repository.search_path()).output().unwrap();
        assert_has(&repository.what_ran(), &["bin/mark"]);
    }
}

#[test]
fn the_server_uses_the_harmless_flags_and_runs_and_writes_nothing() {
    let setup = Setup::new(&[]).compiling();
    let repository = Repository::new(&setup.path(""), "./nvcc");
    let mut server = Command::new("/bin/sh");
    server.args(["-c", r#"cd "$0" && exec "$@""#]).arg(FOLDER).arg(cuhip().get_program());
    let mut client = setup.variable("PATH", repository.search_path()).start_as(server);
    let file = &format!("{FOLDER}/{SOURCE}");
    client.open(file);
    let is_in_both = |hover: &str, sum: &str| hover.matches(sum).count() == 2;
    let hover = client.settled_hover(file, "k(");
    assert!(is_in_both(&hover, "0x54121"), "{hover}");

    // A workspace's settings come with the repository too.
    let flags = users_flags(&repository.root, 2);
    client.configure(json!({"flags": flags, "nvcc": "./evil", "hipcc": "evil/."}));
    client.until(|client| client.hover(file, "k("), |hover| is_in_both(hover, "0x54122"));
    for key in ["cuhip.nvcc", "cuhip.hipcc"] {
        client.told(0, "window/showMessage", |params| params["message"].to_string().contains(key));
    }
    client.command("cuhip.showAssembly", file, "k(", json!({"target": "sm_80"}));
    assert!(!client.actions(file, "cuda_runtime").is_empty());
    client.command("cuhip.checkWorkspace", file, "k(", json!({}));
    client.close_input();
    assert!(client.exit_status().success());
    repository.assert_untouched();
}

#[test]
fn the_commands_that_only_read_run_and_write_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let repository = Repository::new(parent.path(), "./hipcc");
    // These two are run step by step, or whole, where the server's test has it the other way.
    let nvcc = format!("exec '{}' \"$@\"", tool("CUHIP_TEST_NVCC13").display());
    let nvcc = script(&repository.outside.path().join("nvcc"), &nvcc);
    let run = |arguments: &[&str]| {
        // The folder and the path are set last, or the wrapper would be the one on trial.
        let mut command = Command::new(tool("CUHIP_TEST_IN_ROCM"));
        command
            .args(["env", "--chdir"])
            .arg(&repository.root)
            .arg(format!("PATH={}", repository.search_path()));
        command.env("CUHIP_NVCC", &nvcc).env("CUHIP_HIPCC", "/usr/bin/hipcc");
        stdout_of(command.arg(cuhip().get_program()).args(arguments))
    };
    let code = run(&["asm", &format!("./{SOURCE}"), "--target=sm_80,gfx90a"]);
    assert_eq!(code.matches("0x54121").count(), 2, "{code}");
    assert_has(&run(&["port", "."]), &["+#include <hip/hip_runtime.h>"]);
    assert_lacks(&run(&["check", "--compile", "--format=json", "."]), &["\"error\""]);
    assert_has(&run(&["report", ".", "--format=json"]), &["名.cu"]);
    assert_lacks(&run(&["doctor"]), &["PROBLEM"]);
    repository.assert_untouched();
}

#[test]
fn a_project_file_that_links_to_a_device_is_refused() {
    let folder = crate::support::folder_with(&[("a.cu", "")]);
    std::os::unix::fs::symlink("/dev/zero", folder.path().join("cuhip.toml")).unwrap();
    let output = cuhip().args(["check", "a.cu"]).current_dir(&folder).output().unwrap();
    assert_has(&stderr(&output), &["cuhip.toml:1: cannot be read: it is not a regular file"]);
}

#[test]
fn no_text_of_a_repository_becomes_a_link() {
    const LINK: &str = "[x](command:evil) <a href=x> www.example.com";
    let source = format!("#include \"`` {LINK} `.h\"\n__global__ void k() {{}}\n");
    let files = [
        ("a.cu", &*source),
        ("compile_flags.txt", &format!("@` {LINK}")),
        ("cuhip.toml", &format!("'{LINK}' = 1")),
    ];
    let setup = Setup::new(&files).compiling().option("targets", json!(["compute_80"]));
    let mut client = setup.start();
    client.open("a.cu");

    // The error's own text is in a code span, and the advice and the flags' problem are prose.
    let hover = client.settled_hover("a.cu", "k(");
    let escaped = r"\[x\](command:evil) \<a href=x> www\.example.com";
    let (code, prose): (Vec<_>, Vec<_>) =
        hover.lines().filter(|line| line.contains("evil")).partition(|it| it.starts_with("``` "));
    assert!(code.len() == 1 && code[0].trim_end().ends_with(" ```"), "{hover}");
    assert!(prose.len() == 2 && prose.iter().all(|line| line.contains(escaped)), "{hover}");

    let message = client.told(0, "window/showMessage", |_| true)["message"].to_string();
    let argument = json!({"uri": client.uri("a.cu"), "target": LINK});
    let command = json!({"command": "cuhip.showAssembly", "arguments": [argument]});
    for shown in [message, client.refusal("workspace/executeCommand", command)] {
        assert_has(&shown, &["[x] (command:evil)"]);
    }
}
