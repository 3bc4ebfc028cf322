//! The rules whose findings lie in build files. `crate::build_file` makes those findings.

use crate::rules::Rule;

pub(crate) const BUILD_FILE: Rule = Rule {
    name: "build-file",
    summary: "A line of a CMake file or a Makefile that a HIP build spells in another way",
    page: "\
The compiler, a language, a flag, a library or a path belongs to CUDA, and the port writes HIP's.

```cmake
target_link_libraries(app PRIVATE CUDA::cublas)  # roc::hipblas
```

In a build file, `# cuhip-ignore: RULE` silences a finding on its own line or the next.",
    check: |_, _| {},
};

pub(crate) const ARCHITECTURES: Rule = Rule {
    name: "gpu-architectures",
    summary: "NVIDIA architectures in a build file, with no AMD GPU to put in their place",
    page: "\
The port removes them. The HIP build is then for the GPUs of the machine that builds it. On a machine
with none it is for an old default, and the program fails at its first launch on another GPU.

```make
NVCCFLAGS = -arch=sm_80
```

Set `targets` in `cuhip.toml` before the port, or build with `-DCMAKE_HIP_ARCHITECTURES=gfx90a` or
`make HIP_ARCH=gfx90a`. Code that reads the architectures as numbers is reported too.",
    check: |_, _| {},
};

pub(crate) const NVCC_FLAG: Rule = Rule {
    name: "nvcc-flag",
    summary: "A flag of nvcc's that hipcc has no exact partner for",
    page: "\
hipcc would refuse the flag, so the port writes the nearest one or none. The message says what is
lost. It is given once, by the port that changes the line.

```make
NVCCFLAGS = -maxrregcount=64 -Xptxas -dlcm=cg
```",
    check: |_, _| {},
};

pub(crate) const UNSUPPORTED: Rule = Rule {
    name: "unsupported-build-step",
    summary: "A library, a tool or a step of a build that only CUDA has",
    page: "\
The line stays as it is, and the message names the way to do it with ROCm.

```cmake
target_link_libraries(app PRIVATE CUDA::nppc)
```

A test of the toolkit's version is reported here too. In the HIP build CMake's variables for it say
12.0, so that the branch for a recent CUDA is taken.",
    check: |_, _| {},
};

pub(crate) const LEFT_ALONE: Rule = Rule {
    name: "build-file-left-alone",
    summary: "A build file that uses CUDA and is not ported",
    page: "\
The project has a HIP build of its own, which a port could only damage; or the file has a syntax
error; or it is part of a PyTorch extension; or it is a template such as `Makefile.am`, or belongs
to Meson or Bazel; or it is included by a Makefile and lies outside the paths that were named. Port
it by hand, or name it too.

```make
include ../common.mk  # sets NVCC, and `cuhip port .` does not reach it
```",
    check: |_, _| {},
};

pub(crate) const RENAMED_FILE: Rule = Rule {
    name: "renamed-file",
    summary: "A place that may name a `.cu` file that `--rename` has renamed",
    page: "\
`cuhip port --rename` mends includes, CMake files and Makefiles. It reports a string or a script that
names a renamed file, and a pattern such as `*.cu` where some files are renamed and others are not.

```cpp
std::ifstream source(\"kernel.cu\");
```",
    check: |_, _| {},
};
