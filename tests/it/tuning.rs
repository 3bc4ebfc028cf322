//! The analysis of kernels through `cuhip asm`, with the real compilers.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::lsp::{assert_has, assert_lacks};
use crate::support::{compilers, cuhip, folder_with, read, stderr, stdout_of, test_file, tool};

pub const TILE: &str = include_str!("../fixtures/tuning/tile.cu");

fn asm(folder: &Path, arguments: &str) -> Output {
    let mut command = cuhip();
    command.current_dir(folder).envs(compilers()).env("CUHIP_CACHE_DIR", folder.join("cache"));
    command.arg("asm").args(arguments.split(' ')).output().unwrap()
}

fn printed(folder: &Path, arguments: &str) -> String {
    let output = asm(folder, arguments);
    assert!(output.status.success(), "{}", stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

fn kernels(folder: &Path, arguments: &str) -> Vec<Value> {
    serde_json::from_str(&printed(folder, &format!("--format json {arguments}"))).unwrap()
}

fn instructions(kernel: &Value) -> &[Value] {
    kernel["instructions"].as_array().unwrap()
}

/// The bytes for each lane of the marked spills of one kind.
fn spilled(kernel: &Value, kind: &str) -> u64 {
    let marked = instructions(kernel)
        .iter()
        .filter(|it| it["spill"] == true && it["access"]["kind"] == kind);
    marked.map(|it| it["access"]["bits"].as_u64().unwrap() / 8).sum()
}

/// What must be the same however a kernel's code was come by.
fn essence(kernel: &Value) -> Value {
    json!([
        kernel["mix"]["spill"],
        kernel["peak"]["live"],
        kernel["peak"]["line"],
        kernel["loops"][0]["line"]
    ])
}

#[test]
fn a_spilling_kernel_is_explained_on_both_vendors() {
    let folder = folder_with(&[("tile.cu", TILE)]);
    let all = kernels(folder.path(), "tile.cu -t sm_90,gfx90a,compute_90");
    let [sass, gcn, ptx] = &all[..] else { panic!("{all:?}") };
    for kernel in &all {
        let [only] = &kernel["loops"].as_array().unwrap()[..] else {
            panic!("{}", kernel["loops"])
        };
        assert_eq!(
            (&only["file"], &only["line"], &only["depth"]),
            (&json!("tile.cu"), &json!(7), &json!(1))
        );
        let body = &instructions(kernel)
            [only["first"].as_u64().unwrap() as usize..=only["last"].as_u64().unwrap() as usize];
        let load = json!({"space": "global", "kind": "load", "bits": 32});
        assert_eq!(body.iter().filter(|it| it["access"] == load).count(), 24);
        let counted: u64 =
            kernel["mix"].as_object().unwrap().values().flat_map(Value::as_u64).sum();
        assert_eq!(counted as usize, instructions(kernel).len());
    }
    assert_eq!(sass["resources"]["spill_store_bytes"], spilled(sass, "store"));
    assert_eq!(sass["resources"]["spill_load_bytes"], spilled(sass, "load"));
    assert_eq!(gcn["resources"]["vgpr_spills"], spilled(gcn, "store") / 4);
    // The loop's 24 loads and the 144 stores behind it are all the global memory that there is.
    assert_eq!([&sass["mix"]["global"], &gcn["mix"]["vmem"]], [168, 168]);
    assert!(instructions(ptx).iter().all(|it| it["live"].is_null()));
    for (kernel, allocated) in [(sass, 64), (gcn, 128)] {
        let peak = &kernel["peak"];
        assert!(
            (allocated * 9 / 10..=allocated).contains(&peak["live"].as_u64().unwrap()),
            "{peak}"
        );
        assert_eq!(peak["origins"][0]["line"], 15, "the sums fill the registers: {peak}");
        assert_eq!(
            (&kernel["hints"][0]["rule"], &kernel["hints"][0]["line"]),
            (&json!("bound-forces-spills"), &json!(3))
        );
    }

    let text = printed(folder.path(), "tile.cu -t sm_90,gfx90a");
    assert_has(
        &text,
        &["// ┌ loop at tile.cu:7, depth 1, ", "144 FFMA, 24 LDG, ", "; peak of ", "█ spill\n"],
    );
    assert_has(&text, &["; spill instructions: ", " (loop depth 1), "]);
    let page = printed(folder.path(), "tile.cu -t sm_90,gfx90a --format html");
    assert_has(
        &page,
        &["loop at tile.cu:7: 144 FFMA", "≤ 96: 63%", "class=\"spill\"", "class=\"bar peak\""],
    );
    // The source is text, and each link has its line.
    assert_has(&page, &["k &#60; n"]);
    assert_lacks(&page, &["k < n", "<script"]);
    for link in page.split("href=\"#").skip(1) {
        assert_has(&page, &[&format!("id=\"{}\"", link.split('"').next().unwrap())]);
    }

    // A cache that cannot be written costs only time.
    let mut uncached = cuhip();
    uncached
        .current_dir(&folder)
        .envs(compilers())
        .env("CUHIP_CACHE_DIR", folder.path().join("tile.cu/cache"));
    let uncached = stdout_of(uncached.args("asm tile.cu -t sm_90,gfx90a --format json".split(' ')));
    assert_eq!(serde_json::from_str::<Vec<Value>>(&uncached).unwrap(), all[..2]);

    let build = |compiler: &str, flags: &str| {
        let mut command = Command::new(tool(compiler));
        stdout_of(command.current_dir(&folder).env("HIP_PLATFORM", "amd").args(flags.split(' ')))
    };
    build("CUHIP_NVCC", "-cubin -lineinfo -arch=sm_90 tile.cu -o tile.cubin");
    build(
        "CUHIP_HIPCC",
        "-x hip -include hip/hip_runtime.h -S --cuda-device-only -gline-tables-only --offload-arch=gfx90a tile.cu -o tile.s",
    );
    std::fs::remove_dir_all(folder.path().join("cache")).unwrap();
    assert_eq!(essence(&kernels(folder.path(), "tile.cubin")[0]), essence(sass));
    assert_eq!(essence(&kernels(folder.path(), "tile.s")[0]), essence(gcn));

    let mut nvdisasm = Command::new(tool("CUHIP_NVCC").with_file_name("nvdisasm"));
    let counted =
        stdout_of(nvdisasm.current_dir(&folder).args("-c -plr -lrm count tile.cubin".split(' ')));
    let rows = counted.lines().filter(|line| line.trim_start().starts_with("/*"));
    let counts = rows.map(|row| row.split('|').nth(1).unwrap().trim().parse::<u64>().ok());
    assert!(
        instructions(sass)
            .iter()
            .map(|it| it["live"].as_u64())
            .eq(counts.take(instructions(sass).len()))
    );
}

#[test]
fn a_kernel_of_255_registers_has_live_counts_with_either_nvcc() {
    let folder =
        folder_with(&[("tile.cu", TILE.replace("TILE 12", "TILE 16").replace("1024", "128"))]);
    for (compiler, target) in [("CUHIP_NVCC", "sm_80"), ("CUHIP_TEST_NVCC13", "sm_90")] {
        let mut command = cuhip();
        command
            .current_dir(&folder)
            .env("CUHIP_NVCC", tool(compiler))
            .env("CUHIP_CACHE_DIR", folder.path().join("cache"));
        let all: Value = serde_json::from_str(&stdout_of(command.args([
            "asm",
            "tile.cu",
            "--format=json",
            "-t",
            target,
        ])))
        .unwrap();
        assert_eq!(all[0]["resources"]["registers"], 255);
        assert!(all[0]["peak"]["live"].as_u64() > Some(240), "{compiler}: {}", all[0]["peak"]);
        assert_eq!(all[0]["resources"]["spill_store_bytes"], spilled(&all[0], "store"));
    }
}

#[test]
fn each_hint_stands_on_its_line_and_on_no_other() {
    let source = std::fs::read_to_string(test_file("fixtures/tuning/hints.cu")).unwrap();
    let mut wanted = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let mut words = text.split_once("; // ").map_or("", |it| it.1).split(' ');
        let rule = words.next().unwrap();
        wanted.extend(words.map(|target| format!("{line} \"{rule}\" \"{target}\"")));
    }
    let folder = folder_with(&[("hints.cu", &source)]);
    let mut found = Vec::new();
    for kernel in kernels(folder.path(), "hints.cu -t sm_90,gfx90a") {
        let hints = kernel["hints"].as_array().unwrap().iter();
        found.extend(
            hints.map(|hint| format!("{} {} {}", hint["line"], hint["rule"], kernel["target"])),
        );
    }
    wanted.sort();
    found.sort();
    assert_eq!(found, wanted);
}

#[test]
fn a_sweep_takes_template_parameters_macros_and_constants() {
    let source = "#include \"sizes.h\"\n\
        template <class T, int ROWS, bool TWICE = false> __global__ void k(T *p) {\n\
            __shared__ T tile[ROWS][COLUMNS + PAD];\n\
            tile[threadIdx.y][threadIdx.x] = *p; __syncthreads(); *p = tile[threadIdx.x][threadIdx.y];\n\
        }\n\
        void run(double *p) { k<double, 1><<<1, 1>>>(p); }\n";
    let sizes = "#define COLUMNS 8\nconstexpr int PAD = 0;\n";
    let folder = folder_with(&[("a.cu", source), ("sizes.h", sizes)]);
    let shared = |arguments: &str| {
        let rows = kernels(folder.path(), arguments);
        Vec::from_iter(rows.iter().map(|row| {
            format!("{} {}", row["sweep"], row["resources"]["shared_bytes"]).replace('"', "")
        }))
    };
    // The type is that of the code's own instantiation, and `1+1` is not how the compiler spells it.
    assert_eq!(
        shared("a.cu -t gfx90a --sweep ROWS=1+1,4 --sweep PAD=2"),
        ["{PAD:2,ROWS:1+1} 160", "{PAD:2,ROWS:4} 320"]
    );
    assert_eq!(
        shared("a.cu -t sm_90 -k k<float,2> --sweep COLUMNS=4,16"),
        ["{COLUMNS:4} 32", "{COLUMNS:16} 128"]
    );
    assert_eq!(read(&folder, "sizes.h"), sizes);
    // The launch passes a constant of the parameter's name, and another argument follows from that.
    let passed = source.replace("k<double, 1>", "const int ROWS = 1; k<double, ROWS, (ROWS > 1)>");
    std::fs::write(folder.path().join("b.cu"), passed).unwrap();
    assert_eq!(
        kernels(folder.path(), "b.cu -t sm_90 --sweep ROWS=2")[0]["name"],
        "k<double, 2, true>(double*)"
    );

    let output = asm(folder.path(), "a.cu -t sm_90 --sweep COLUMNS=4,oops");
    let table = String::from_utf8_lossy(&output.stdout);
    assert_has(
        &table,
        &[
            "COLUMNS  │  registers  spills  occupancy  inner loop",
            "oops     │  failed",
            "COLUMNS=oops on sm_90: a.cu:3: ",
        ],
    );
    assert_eq!(output.status.code(), Some(1));
    let unknown = asm(folder.path(), "a.cu --sweep COLS=1");
    assert_has(&stderr(&unknown), &["`COLS` is no template parameter, macro or constant"]);
    assert_eq!(unknown.status.code(), Some(2));
}

#[test]
fn a_comparison_can_be_of_one_loop() {
    let old = TILE.replace("TILE 12", "TILE 2");
    let new = format!(
        "\n{}",
        old.replace("+= x[i] *", "+= x[i] +").replace("= sums[i][j];", "= sqrtf(sums[i][j]);")
    );
    let folder = folder_with(&[("old.cu", old), ("new.cu", new)]);
    let diff = printed(folder.path(), "old.cu new.cu --diff -t sm_90 --loop 7,8");
    assert_has(
        &diff,
        &[
            "--- the loop on line 7 of outer(",
            "+++ the loop on line 8 of outer(",
            "-    FFMA",
            "+    FADD",
        ],
    );
    assert_lacks(&diff, &["MUFU", "STG"]);
    assert_has(
        &stderr(&asm(folder.path(), "old.cu --diff -t sm_90,compute_90 --loop 9")),
        &["unrolled away"],
    );
}

#[test]
fn a_baseline_holds_a_kernel_to_its_resources() {
    let folder = folder_with(&[("tile.cu", TILE.replace("TILE 12", "TILE 2"))]);
    let verdict = |source: Option<String>, more: &str| {
        source
            .into_iter()
            .for_each(|text| std::fs::write(folder.path().join("tile.cu"), text).unwrap());
        let output = asm(folder.path(), format!("tile.cu --baseline kept.json {more}").trim_end());
        (output.status.code().unwrap(), stderr(&output))
    };
    assert_eq!(verdict(None, "").0, 2);
    assert_eq!(
        verdict(None, "--update-baseline -t sm_90"),
        (0, "kept.json now has 1 record.\n".to_owned())
    );
    assert_eq!(
        verdict(Some(format!("\n\n{}", TILE.replace("TILE 12", "TILE 2"))), ""),
        (0, String::new())
    );

    let (status, said) = verdict(Some(TILE.to_owned()), "");
    assert_has(
        &said,
        &[
            "worse: outer(",
            "[sm_90]: spills ",
            "(before: no spills)",
            "occupancy fell from 100% to 50%",
        ],
    );
    assert_eq!(status, 1);
    assert_eq!(verdict(None, "--fail-on shared").0, 0);
    assert_has(&verdict(None, "--fail-on registers").1, &["the registers grew from "]);
    // A target with no record cannot pass for checked.
    assert_has(&verdict(None, "-t compute_90").1, &["the baseline has nothing to check"]);
    assert_eq!(verdict(None, "--update-baseline -t sm_90").0, 0);
    assert_eq!(verdict(None, ""), (0, String::new()));
}

#[test]
fn a_callee_that_the_figures_leave_out_is_named() {
    let text = "#include <assert.h>\n__device__ int table[9];\n\
        __device__ __noinline__ void work(float* p) { *p *= 2; }\n\
        __global__ void calls(float* p, int i) { p[1] = table[i]; work(p); }\n\
        __global__ void asserts(int i) { assert(table[i]); }\n";
    let folder = folder_with(&[("a.cu", text)]);
    let listing = |arguments: &str| printed(folder.path(), &format!("a.cu {arguments}"));
    let lacking = "calls work out of line; the figures lack a callee's spills";
    assert_has(&listing("--kernel calls --target gfx90a"), &[lacking]);
    assert_has(&listing("--kernel calls --target sm_80 -- -rdc=true"), &[lacking, "its registers"]);
    assert_lacks(&listing("--kernel calls --target sm_80"), &["out of line"]);
    assert_lacks(
        &listing("--kernel asserts --target sm_80 --target gfx90a -- -rdc=true"),
        &["out of line"],
    );
}
