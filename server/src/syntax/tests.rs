use super::*;
use crate::unit::Vendor;

fn check_kernels(text: &str, expected: &[&str]) {
    let source = Source::new(text.to_owned());
    let names: Vec<&str> = source.kernels().iter().map(|k| k.qualified_name.as_str()).collect();
    assert_eq!(names, expected);
}

#[test]
fn kernels_are_found_behind_any_qualifiers() {
    check_kernels(
        "static __global__ void __launch_bounds__(256, 2) a(float* __restrict__ p) {}
         void __global__ b() {}
         extern \"C\" { __global__ void c() {} }
         namespace n::m { namespace { template <class T = int, int N = 2> __global__ void d(T) {} } }
         REGISTER(x)
         extern \"C\" __global__ void e() { k<<<1, 2>>>(3); }
         __device__ int f() { return 1; }
         template <> __global__ void g<float>(float) {}
         #define KERNEL extern \"C\" __global__
         KERNEL void h() {}",
        &["a", "b", "c", "n::m::d", "e", "g", "h"],
    );
}

#[test]
fn branches_that_do_not_balance_hide_no_kernel() {
    check_kernels(
        "#if A\n__global__ void a(int x) {\n#else\n__global__ void a() {\n#endif\n}
         #if 0\nit's { prose\n#endif
         #ifdef B\n__global__ void b() {}\n#else\n__global__ void c() {}\n#endif",
        &["a", "b", "c"],
    );
}

#[test]
fn half_typed_code_hides_no_kernel() {
    for typed in
        ["if (x", "if (x) {", "float y = f(", "int z[", "\"open", "k<<<1,", "for (int i = 0;"]
    {
        let text = format!("__global__ void a() {{\n  {typed}\n}}\n__global__ void b() {{\n}}\n");
        check_kernels(&text, &["a", "b"]);
        let source = Source::new(text.clone());
        assert_eq!(source.kernels()[0].span.end, text.find("\n__global__").unwrap(), "{typed}");
    }
}

#[test]
fn a_function_knows_where_it_runs() {
    let text = "struct S { __host__ __device__ int a() const { return 1; } int b(); };\n__device__ void c() {}";
    let source = Source::new(text.to_owned());
    let found: Vec<_> = source.functions().iter().map(|f| (f.name.as_str(), f.space)).collect();
    assert_eq!(found, [("a", Space::HostDevice), ("b", Space::Host), ("c", Space::Device)]);
    assert_eq!(source.function_at(text.find("return").unwrap()).unwrap().name, "a");
}

fn check_launch(text: &str, expected: Option<(&str, &str, &[&str], &[&str])>) {
    let source = Source::new(text.to_owned());
    let texts = |spans: &[Span]| spans.iter().map(|&span| &text[span]).collect::<Vec<_>>();
    let found = source.launches().first().map(|launch| {
        (
            &text[launch.kernel],
            &text[launch.name_span],
            texts(&launch.config),
            texts(&launch.arguments),
        )
    });
    assert_eq!(found, expected.map(|(k, n, c, a)| (k, n, c.to_vec(), a.to_vec())), "{text}");
}

#[test]
fn launches_are_taken_apart() {
    check_launch(
        "if (x) ::a::k<v<int, 2>><<<dim3(1, 2), n >> 1>>>(f<1, 2>(p), q);",
        Some(("::a::k<v<int, 2>>", "k", &["dim3(1, 2)", "n >> 1"], &["f<1, 2>(p)", "q"])),
    );
    check_launch("k << <1, size<2>>> > ();", Some(("k", "k", &["1", "size<2>"], &[])));
    check_launch("#define M(n) k_##n<<<1, 2>>>\n", Some(("k_##n", "n", &["1", "2"], &[])));
    check_launch(
        "if (x) (*table[i])<<<1, 2>>>(a);",
        Some(("(*table[i])", "table", &["1", "2"], &["a"])),
    );
    check_launch(
        "hipLaunchKernelGGL(HIP_KERNEL_NAME(n::k<A, B>), g, b, 0, 0, x);",
        Some(("n::k<A, B>", "k", &["g", "b", "0", "0"], &["x"])),
    );
    check_launch("friend S& operator<<<T>(S&, v<w<x<T>>>);", None);
    check_launch("<<<<<<< HEAD\na\n>>>>>>> other", None);
}

#[test]
fn a_use_means_the_innermost_declaration() {
    let text = "const int n = 1;\nvoid f(int m) { a(n); { int n = 2; b(n, m); } c(n); }";
    let source = Source::new(text.to_owned());
    let value = |after: &str| {
        let name = source.token_at(text.find(after).unwrap() + after.len()).unwrap();
        name.resolve().map(|found| (found.kind, found.value.map(|value| &text[value])))
    };
    assert_eq!(value("a("), Some((DeclarationKind::Variable, Some("1"))));
    assert_eq!(value("b("), Some((DeclarationKind::Variable, Some("2"))));
    assert_eq!(value("b(n, "), Some((DeclarationKind::Parameter, None)));
    assert_eq!(value("c("), Some((DeclarationKind::Variable, Some("1"))));
}

#[test]
fn a_macro_on_a_line_of_its_own_spoils_no_declaration() {
    let text = "struct S {\n MY_HOST_DEVICE\n S(int a) : b(a) {\n UNROLL\n for (int i = 0; i < a; i++) {}\n\
                CHECK_LAUNCH\n f(a);\n }\n int b;\n};";
    let source = Source::new(text.to_owned());
    let found = source.declarations_around(0).map(|it| format!("{:?} {}", it.kind, &text[it.name]));
    assert_eq!(
        Vec::from_iter(found),
        ["Type S", "Function S", "Parameter a", "Variable i", "Field b"]
    );
}

#[test]
fn a_very_deep_expression_is_read() {
    let sum = "a + ".repeat(20_000);
    check_kernels(&format!("__global__ void k(int a) {{ a = {sum} a; }}"), &["k"]);
}

#[test]
fn an_edit_parses_only_its_own_item() {
    let old = Source::new("__global__ void a() { x(); }\n__global__ void b() { y(); }".to_owned());
    assert_eq!(old.kernels().len(), 2);
    let new = old.edited(old.text().replace("x()", "longer()"));
    let same = |i: usize| std::ptr::eq(old.items()[i].parsed(&old), new.items()[i].parsed(&new));
    assert_eq!((same(0), same(1)), (false, true));
    assert_eq!(new.kernels(), Source::new(new.text().to_owned()).kernels());
}

#[test]
fn vendor_guards_are_told_from_tests_for_a_gpu_compiler() {
    let guarded = |text: &str| {
        Source::new(text.to_owned()).is_guarded_from(Vendor::Amd, text.find("HERE").unwrap())
    };
    assert!(guarded("#ifdef __HIP_PLATFORM_AMD__\n#else\nHERE\n#endif"));
    assert!(guarded("#if !defined(MY_USE_ROCM) && X\nHERE\n#endif"));
    assert!(guarded("#if defined(__CUDACC__)\nHERE\n#elif defined(__HIPCC__)\n#endif"));
    assert!(guarded("#ifdef __NVCC__\nHERE\n#endif"));
    assert!(!guarded("#ifdef __NVCC__\n#define HERE __device__\n#endif"));
    assert!(!guarded("#ifdef __CUDACC__\nHERE\n#endif"));
    assert!(!guarded("#if defined(__CUDACC__) || defined(__HIPCC__)\nHERE\n#endif"));
}

#[test]
fn the_dialect_comes_from_content() {
    let dialect = |text: &str| Source::new(text.to_owned()).dialect();
    assert_eq!(dialect("int cub; // cudaFree"), Dialect::Plain);
    assert_eq!(dialect("__global__ void k() {}"), Dialect::Cuda);
    assert_eq!(dialect("void f() { hipMalloc(&p, 1); cudaFree(p); }"), Dialect::Mixed);
    assert_eq!(dialect("#include <hip/hip_runtime.h>\nvoid f() { cudaFree(p); }"), Dialect::Mixed);
    assert_eq!(dialect(&("hipFree(p);".repeat(4) + "cudaFree(p);")), Dialect::Hip);
}
