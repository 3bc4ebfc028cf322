//! `cuhip port` as a user runs it: what it writes, and what it must not touch.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::support::{cuhip, folder_with, stderr, stdout_of, tool, tools};

const CUDA: &str = "#include <cuda_runtime.h>\nvoid f(void* p) { cudaFree(p); }\n";
const HIP: &str = "#include <hip/hip_runtime.h>\nvoid f(void* p) { hipFree(p); }\n";
const WARP: &str =
    "__global__ void k(int* x) { x[threadIdx.x % 32] = __shfl_down_sync(0xffffffff, *x, 16); }\n";

fn port(folder: &Path, arguments: &[&str]) -> Output {
    cuhip().arg("port").args(arguments).current_dir(folder).output().unwrap()
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

fn piped(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?}");
    output.stdout
}

fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let with = |comment: &str, encoding: &'static encoding_rs::Encoding| {
        encoding.encode(&format!("// {comment}\n{text}")).0.into_owned()
    };
    let utf16 = format!("\u{feff}// é\n{text}").replace('\n', "\r\n");
    vec![
        ("latin1.cu", with("Größe in µm", encoding_rs::WINDOWS_1252)),
        ("gbk.cu", with("释放显存", encoding_rs::GBK)),
        ("shift jis.cu", with("結果の一覧表", encoding_rs::SHIFT_JIS)),
        ("utf16le.cu", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("utf16be.cu", utf16.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("märk\"ed.CU", format!("\u{feff}{text}").replace('\n', "\r\n").into_bytes()),
        ("no last newline.cu", text.trim_end().replace(' ', "\t").into_bytes()),
        ("old mac.cu", text.replace('\n', "\r").into_bytes()),
    ]
}

#[test]
fn every_byte_outside_an_edit_is_kept_in_place_and_by_the_diff() {
    let (written, patched) = (folder_with(&encodings(CUDA)), folder_with(&encodings(CUDA)));
    assert!(port(written.path(), &[".", "--write"]).status.success());
    let diff = port(patched.path(), &["."]).stdout;
    assert_eq!(fs::read(patched.path().join("gbk.cu")).unwrap(), encodings(CUDA)[1].1);
    piped(Command::new("git").args(["apply", "--whitespace=nowarn"]).current_dir(&patched), &diff);
    for (name, expected) in encodings(HIP) {
        assert_eq!(fs::read(written.path().join(name)).unwrap(), expected, "{name}");
        assert_eq!(fs::read(patched.path().join(name)).unwrap(), expected, "{name}");
    }
    assert_eq!(port(written.path(), &["."]).stdout, b"");
}

#[test]
fn modes_stay_and_nothing_else_is_touched() {
    let outside = folder_with(&[("far.cu", CUDA)]);
    let folder = folder_with(&[
        ("a.cu", CUDA),
        ("binary.cu", "cudaFree\0"),
        ("build/made.cu", CUDA),
        ("vendor/theirs.cu", CUDA),
        ("notes.txt", CUDA),
        (".gitignore", "build/"),
        ("cuhip.toml", "exclude = ['vendor']"),
    ]);
    let folder = folder.path();
    fs::set_permissions(folder.join("a.cu"), fs::Permissions::from_mode(0o751)).unwrap();
    symlink(outside.path(), folder.join("linked")).unwrap();
    symlink(outside.path().join("far.cu"), folder.join("link.cu")).unwrap();

    let output = port(folder, &[".", "--write"]);
    assert!(output.status.success());
    assert!(
        stderr(&output).contains("skipped binary.cu: it is a binary file"),
        "{}",
        stderr(&output)
    );
    assert_eq!(read(folder, "a.cu"), HIP);
    assert_eq!(folder.join("a.cu").metadata().unwrap().permissions().mode() & 0o777, 0o751);
    for untouched in ["build/made.cu", "vendor/theirs.cu", "notes.txt", "link.cu"] {
        assert_eq!(read(folder, untouched), CUDA, "{untouched}");
    }
}

#[test]
fn a_write_that_fails_leaves_the_file_whole() {
    let large = format!("{CUDA}{}", "// filler\n".repeat(20_000));
    let folder = folder_with(&[("a.cu", &large)]);
    // The limit on file size stands in for a full disk.
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" port . --write --hip-version 7.0";
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_cuhip")]).env("CUHIP_HIPCC", "/no/hipcc");
    let output = command.current_dir(&folder).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("File too large"), "{}", stderr(&output));
    assert_eq!(read(folder.path(), "a.cu"), large);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_copy_is_whole_and_may_lie_inside_its_source() {
    let folder =
        folder_with(&[("src/a.cu", CUDA), ("src/deep/w.cu", WARP), ("src/.clang-format", "x")]);
    let folder = folder.path();
    for _ in 0..2 {
        assert!(port(folder, &["src", "--out", "src/hip"]).status.success());
    }
    assert_eq!(read(folder, "src/a.cu"), CUDA);
    assert_eq!(read(folder, "src/hip/a.cu"), HIP);
    assert_eq!(read(folder, "src/hip/.clang-format"), "x");
    assert!(read(folder, "src/hip/deep/w.cu").contains("#include \"../cuhip_compat.h\"\n"));
    assert!(read(folder, "src/hip/cuhip_compat.h").contains("cuhip_shfl_down_sync"));
    assert!(!folder.join("src/hip/hip").exists() && !folder.join("src/cuhip_compat.h").exists());

    let onto_itself = port(folder, &["src", "--out", "src"]);
    assert_eq!(onto_itself.status.code(), Some(2));
    assert_eq!(read(folder, "src/a.cu"), CUDA);
}

#[test]
fn a_later_port_extends_the_header() {
    let vote = "__global__ void v(int* x) { *x = __any_sync(0xffffffff, *x); }\n";
    let folder = folder_with(&[("cuhip.toml", ""), ("a/w.cu", WARP), ("b/v.cu", vote)]);
    for file in ["a/w.cu", "b/v.cu"] {
        assert!(port(folder.path(), &[file, "--write"]).status.success());
    }
    let header = read(folder.path(), "cuhip_compat.h");
    assert!(header.contains("cuhip_shfl_down_sync") && header.contains("cuhip_any_sync"));
}

#[test]
fn the_filter_gives_a_file_that_compiles_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let filter = |input: &[u8]| {
        piped(cuhip().envs(tools(["CUHIP_HIPCC"])).args(["port", "-"]).current_dir(&folder), input)
    };
    assert_eq!(filter(b"  cudaFree(p);\n"), b"  hipFree(p);\n");

    let ported = filter(WARP.as_bytes());
    assert_eq!(filter(&ported), ported);
    fs::write(folder.path().join("w.hip"), ported).unwrap();
    let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
    stdout_of(hipcc.args(["--offload-arch=gfx90a", "-c", "w.hip"]).current_dir(&folder));
}

#[test]
fn a_port_and_its_way_back_compile() {
    let launch = "template <class T, int N> __global__ void t(T*) {}\n\
                  void run(int* x) { t<int, 2><<<dim3(1, 2), 64>>>(x); k<<<1, 64>>>(x); cudaDeviceSynchronize(); }\n";
    let original = format!("#include <cuda_runtime.h>\n{WARP}{launch}");
    let folder = folder_with(&[("a.cu", &original)]);
    assert!(port(folder.path(), &[".", "--write", "--launch", "ggl"]).status.success());
    assert!(
        read(folder.path(), "a.cu")
            .contains("hipLaunchKernelGGL((t<int, 2>), dim3(1, 2), 64, 0, 0, x);")
    );
    let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
    stdout_of(
        hipcc.args(["--offload-arch=gfx90a", "-c", "-x", "hip", "a.cu"]).current_dir(&folder),
    );

    assert!(port(folder.path(), &[".", "--write", "--to", "cuda"]).status.success());
    assert_eq!(read(folder.path(), "a.cu"), original);
    stdout_of(
        Command::new(tool("CUHIP_NVCC")).args(["-arch=sm_80", "-ptx", "a.cu"]).current_dir(&folder),
    );
}

#[test]
fn what_is_left_is_summed_up_at_its_new_lines() {
    let folder = folder_with(&[
        ("a.cu", "#include <cudnn.h>\nint a;\n"),
        ("b.cu", "#include <cudnn.h>\nint b;\n"),
    ]);
    let output = port(folder.path(), &[".", "--write", "--hip-version", "6.3"]);
    assert!(output.status.success());
    let expected = "Ported 2 of 2 files.\nThe port is for HIP 6.3. Nothing was compiled; \
        --compile runs hipcc, and repairs the errors that it can.\n\n\
        Left for a person (`cuhip check` shows each place):\n  \
        unsupported-header: 2 places in 2 files, stops the build\n    a.cu:2: HIP 6.3 has no `cudnn.h`; use MIOpen\n";
    assert_eq!(stderr(&output), expected);
}

#[test]
fn the_way_back_lists_every_place_that_is_left() {
    let folder = folder_with(&[(
        "a.h",
        "void f(hipDeviceProp_t p) {\ng(p.gcnArchName);\ng(p.gcnArchName); }\n",
    )]);
    let said = stderr(&port(folder.path(), &[".", "--write", "--to", "cuda"]));
    let line = |number| format!("    a.h:{number}: `cudaDeviceProp` has no `gcnArchName`\n");
    let head = "Left for a person:\n  hip-field: 2 places in 1 file, stops the build\n";
    assert!(said.ends_with(&format!("{head}{}{}", line(2), line(3))), "{said}");
}

#[test]
fn the_summary_names_the_projects_own_layer_and_only_its_real_switch() {
    let layer = "#ifdef RED\n#define IS_RED\n#endif\n#ifdef RED\n#include <hip/hip_runtime.h>\n\
        #define cudaFree hipFree\n#else\n#include <cuda_runtime.h>\n#endif\n\
        #ifdef IS_RED\n#include <hip/hip_fp16.h>\n#else\n#include <cuda_fp16.h>\n#endif\n";
    let main = "#include \"gpu.h\"\nvoid f(void* p) { cudaFree(p); }\n";
    let folder = folder_with(&[("gpu.h", layer), ("a.cu", main)]);
    let output = port(folder.path(), &["."]);
    assert_eq!(
        stderr(&output),
        "Nothing to change in 2 files.\n\
         The project has a HIP layer of its own in gpu.h, for 2 files. In those files only what \
         the layer lacks is ported, under an `#if`, so that they still build for NVIDIA.\n\
         The project has HIP branches of its own; build with -DRED.\n\
         The port is for HIP 7.2. Nothing was compiled; --compile runs hipcc, and repairs the \
         errors that it can.\n"
    );
}

#[test]
fn the_projects_own_switch_is_named() {
    let folder = folder_with(&[("a.h", "#ifndef USE_ROCM\n#include <cuda.h>\n#endif\n")]);
    let output = port(folder.path(), &["."]);
    assert_eq!(output.stdout, b"");
    assert!(stderr(&output).contains("build with -DUSE_ROCM"), "{}", stderr(&output));
}

#[test]
fn bad_input_is_named() {
    let folder = folder_with(&[("a.cu", CUDA), ("cuhip.toml", "\nwrap = 32")]);
    for (arguments, cause) in [
        (["missing.cu"], "cannot read missing.cu"),
        (["a.cu"], "cuhip.toml:2: unknown key `wrap`; the nearest is `warp`"),
    ] {
        let output = port(folder.path(), &arguments);
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains(cause), "{}", stderr(&output));
    }
}
