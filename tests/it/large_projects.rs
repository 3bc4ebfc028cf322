//! What is found out about a project as a whole holds for each of its files, however many they are.

use crate::support::{folder_with, port, read};

const SUM: &str = "__device__ float sum(float v) {
  for (int s = warpSize / 2; s; s /= 2) v += __shfl_down_sync(0xffffffff, v, s);
  return v;
}\n";

#[test]
fn a_caller_with_no_word_of_warps_decides_their_width() {
    let caller = |start: &str, lane: &str| {
        format!(
            "{start}\n__global__ void k(float* v) {{ if (threadIdx.x % {lane} == 0) *v = sum(*v); }}\n"
        )
    };
    for (defining, start) in
        [("sum.cuh", "#include \"all.h\""), ("sum.cu", "__device__ float sum(float);")]
    {
        for (lane, mark) in [("32", "CUHIP_WARPS_OF_32"), ("blockDim.x", "CUHIP_NATIVE_WARPS")] {
            let files = [
                (defining, SUM),
                ("all.h", "#include \"sum.cuh\"\n"),
                ("k.cu", &caller(start, lane)),
            ];
            let folder = folder_with(&files);
            port(&folder, ". --write");
            assert!(read(&folder, "cuhip_compat.h").contains(mark), "{defining} {lane}");
        }
    }
}

#[test]
fn a_name_of_the_projects_own_is_known_through_many_headers() {
    const OWN: &str = "int cudaFree(int);\n";
    const USE: &str = "int f() { cudaDeviceReset(); return cudaFree(1); }\n";
    let include = |number: usize| format!("#include \"h{number}.h\"\n");
    let chain = |at: usize| if at == 59 { OWN.into() } else { include(at + 1) + USE };
    let cycle = |at: usize| include((at + 1) % 60) + if at == 30 { OWN } else { USE };
    let siblings = |at: usize| (if at == 0 { OWN } else { USE }).to_owned();
    let shapes: [(&dyn Fn(usize) -> String, usize); 3] =
        [(&chain, 1), (&cycle, 1), (&siblings, 60)];
    for (text, listed) in shapes {
        let mut files = Vec::from_iter((0..60).map(|at| (format!("h{at}.h"), text(at))));
        files.push(("main.cu".into(), (0..listed).map(include).collect()));
        files.push(("apart.h".into(), USE.into()));
        let folder = folder_with(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, text))));
        port(&folder, ". --write");
        assert!(read(&folder, "h7.h").ends_with("{ hipDeviceReset(); return cudaFree(1); }\n"));
        assert!(read(&folder, "apart.h").ends_with("return hipFree(1); }\n"));
    }
}

#[test]
fn each_of_many_headers_of_one_name_sees_its_own_includer() {
    let files = (0..60).flat_map(|at| {
        let own = if at % 3 == 0 { "int cudaFree(int);\n" } else { "" };
        let place = if at % 2 == 0 { "" } else { "include/" };
        [
            (format!("f{at}/{place}common.h"), "int a = cudaFree(0);\n".to_owned()),
            (format!("f{at}/main.cu"), format!("{own}#include \"common.h\"\n")),
        ]
    });
    let files = Vec::from_iter(files);
    let folder = folder_with(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, text))));
    port(&folder, ". --write");
    for (at, (name, _)) in files.iter().step_by(2).enumerate() {
        assert_eq!(read(&folder, name).contains("cudaFree"), at % 3 == 0, "{name}");
    }
}
