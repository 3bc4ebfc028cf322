//! The rules whose findings come from the compilers. `crate::compiled` makes those findings.

use crate::rules::Rule;

pub(crate) const HIPCC_ERROR: Rule = Rule {
    name: "hipcc-error",
    summary: "An error that hipcc reports for the ported code",
    page: "\
The file and its headers were ported in memory and compiled, and hipcc refused this line. The message
is hipcc's own, so it has the HIP names. An error that another rule explains is left out.

```cpp
__global__ void k(float *p) { *p = __frcp_rn(*p, 1); }  // no matching function
```

Where nvcc takes the code and only clang does not, the fix is a repair, which keeps the meaning and
which a compile has shown to help. `cuhip port --compile` and the editor's ports make these.

A header that was not found is a warning, as the fault is more likely in the flags: add its folder to
`flags` in `cuhip.toml`. The editor reports this rule when compiling is on, and `cuhip check` with
`--compile`.",
    check: |_, _| {},
};

pub(crate) const EMPTY_KERNEL: Rule = Rule {
    name: "empty-kernel",
    summary: "A kernel that writes to memory on NVIDIA but compiles to nothing on AMD",
    page: "\
nvcc's code for this kernel writes to memory, and hipcc's code for its port touches none. It will
build, launch and do nothing. Most often its body stands under a test of a macro that only nvcc
defines, or it has undefined behaviour that clang has removed.

```cpp
__global__ void k(int *p) {
#ifdef __NVCC__
    *p = 1;
#endif
}
```

Give the test a branch for AMD. This rule needs both compilers. The editor reports it when compiling
is on, and `cuhip check` with `--compile`.",
    check: |_, _| {},
};

pub(crate) const ONE_SIDED_SPILLS: Rule = Rule {
    name: "one-sided-spills",
    summary: "A kernel that spills registers on one vendor's GPUs only",
    page: "\
The kernel fits in the registers of one vendor and spills on the other's, where it will be slower.
Without launch bounds, hipcc allows for blocks of 1,024 threads, which leaves a kernel 128 VGPRs at
most on CDNA. State the block size that you use:

```cpp
__global__ void __launch_bounds__(256) k(float *p);
```

AMD's SGPR spills do not count, as they stay in registers. This rule needs both compilers. The editor
reports it when compiling is on, and `cuhip check` with `--compile`.",
    check: |_, _| {},
};

pub(crate) const ONE_SIDED_CODE: Rule = Rule {
    name: "one-sided-code",
    summary: "Lines that only one vendor's compiler reads",
    page: "\
nvcc preprocessed the file and hipcc its port, and they took different branches of this test, although
it asks for no vendor. Both build, and the programs differ. Most often the macro comes from a header of
CUDA's that HIP does not have, or does not bring along.

```cpp
#if defined(__CUDA_BF16_TYPES_EXIST__)   // for hipcc it is not defined
case Bfloat16: return 2;
#endif
```

The message gives the macro's value for each compiler. Make the test hold for both, or name the vendor
in it, as with `defined(__HIPCC__) ||`. Of several tests that follow from one, only the first is reported.

This rule needs both compilers. The editor reports it when compiling is on, and `cuhip check`, `port`
and `report` with `--compile`.",
    check: |_, _| {},
};

pub(crate) const FLOATING_POINT_FLAGS: Rule = Rule {
    name: "floating-point-flags",
    summary: "Flags that let hipcc change floating-point results where nvcc may not",
    page: "\
nvcc's `-O` and `-Xcompiler` flags are for host code, and its `--use_fast_math` never reorders a sum.
hipcc's `-Ofast` and `-ffast-math` reach the kernels, where they reorder sums and drop tests for NaN.
hipcc also has one flag for inexact division and square roots, and nvcc has two.

```sh
hipcc -Ofast kahan.cu              # the correction of the sum is optimised away
hipcc -O3 -Xarch_host -ffast-math  # only the host's code is affected
```

`cuhip flags FILE` shows what each compiler gets. The finding stands on the first kernel of a CUDA
file. This rule needs both compilers. The editor reports it when compiling
is on, and `cuhip check`, `port` and `report` with `--compile`.",
    check: |_, _| {},
};
