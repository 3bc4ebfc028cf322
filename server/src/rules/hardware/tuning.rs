//! The pages of the hints for tuning. `listing::analysis::hints` finds those in a kernel's compiled code.

use crate::rules::Rule;

pub(crate) const BOUND_FORCES_SPILLS: Rule = Rule {
    name: "bound-forces-spills",
    summary: "A launch bound that leaves a kernel too few registers",
    page: "\
All the threads of a block must fit in the registers at once, so the largest block sets the most that
a thread can have. The kernel has that many, and spills the rest to memory. Without bounds hipcc allows
for 1,024 threads, which leaves 128 VGPRs on CDNA 2 and 3, and 64 on older GPUs.

```cpp
__global__ void __launch_bounds__(1024) k(float *p);  // 64 registers on NVIDIA
__global__ void __launch_bounds__(256) k(float *p);   // 255
```

State the block size that you launch with, and lower or drop the second argument. More registers cost
occupancy, so time both. The editor and `cuhip asm` give this hint.",
    check: |_, _| {},
};

pub(crate) const ARRAY_IN_SCRATCH: Rule = Rule {
    name: "array-in-scratch",
    summary: "A thread's array that lives in memory and not in registers",
    page: "\
An instruction cannot choose a register by a variable. An array whose index is not a constant, once
loops are unrolled, therefore goes to the thread's stack: local memory on NVIDIA and scratch on AMD.
That is cached global memory.

```cpp
float sums[64];
sums[bin[i]] += x[i];  // a load and a store
```

Unroll the loop that makes the index, choose among a few elements with `?:`, or move the array to
shared memory. The editor and `cuhip asm` give this hint.",
    check: |_, _| {},
};

pub(crate) const DOUBLE_IN_FLOAT_KERNEL: Rule = Rule {
    name: "double-in-float-kernel",
    summary: "Arithmetic in double precision between floats",
    page: "\
The line converts floats to doubles, computes with those, and converts the result back. A double takes
two registers, and most GPUs outside data centres compute with one at a small fraction of the speed.

```cpp
y[i] = x[i] * 0.1 + M_PI;             // double
y[i] = x[i] * 0.1f + float(M_PI);     // float
```

Give the literals an `f`, and call `sqrtf` and its kin. The last bits of the result may change. A line
that says `double` gets no hint, nor does a kernel with such a parameter. The editor and `cuhip asm`
give this hint.",
    check: |_, _| {},
};

pub(crate) const ATOMIC_LOOP: Rule = Rule {
    name: "atomic-loop",
    summary: "An atomic that became a loop of compare-and-swap",
    page: "\
The compiler has no instruction for this operation, type and memory, or may not use it. It loads the
value, computes, and swaps the result in, again and again while another thread came first. That is slow
where many threads update one address.

```cpp
atomicAdd(&total[0], x);  // for a float, a loop on gfx90a and one instruction on sm_90
```

On CDNA 2, `-munsafe-fp-atomics` or `unsafeAtomicAdd` gives the instruction, which is right only for
memory from `hipMalloc`. NVIDIA loops for floats in shared memory. On both, sum within the warp or the
block first, and let one thread do the atomic. The editor and `cuhip asm` give this hint.",
    check: |_, _| {},
};

pub(crate) const FLAT_SHARED_ACCESS: Rule = Rule {
    name: "flat-shared-access",
    summary: "Shared memory that is reached through a generic address",
    page: "\
The compiler could not prove that the pointer leads to shared memory. It makes a 64-bit address and
lets the hardware find the space, with `flat_load` or `LD` in place of `ds_read` or `LDS`. On AMD the
wave must then wait on the counters of both kinds of memory.

```cpp
float *p = fits ? tile : global;  // either space
sum += p[i];
```

Give each space a branch or a template argument of its own. A `volatile` pointer, a pointer that is kept
in memory, and a function that is not inlined can hide the space too. The editor and `cuhip asm` give
this hint.",
    check: |_, _| {},
};

pub(crate) const SPLIT_LOAD: Rule = Rule {
    name: "split-load",
    summary: "A load that is wide on one vendor's GPUs and split on the other's",
    page: "\
The line loads the same bytes on both, and takes at least three times the instructions on one. NVIDIA
needs a wide load to be aligned to its size, and nvcc must know that from the type. AMD needs only four
bytes, so hipcc joins neighbouring loads by itself.

```cpp
struct Body { float x, y, z, mass; };              // four loads on NVIDIA
struct alignas(16) Body { float x, y, z, mass; };  // one
```

Use `alignas`, or a type such as `float4`, where the data is so aligned. NVIDIA has no load of 96 bits, so
pad a `float3`. `__restrict__` lets a compiler join loads that have a store between them. The editor and
`cuhip asm` give this hint, with both compilers.",
    check: |_, _| {},
};

pub(crate) const DIVISION_IN_LOOP: Rule = Rule {
    name: "division-in-loop",
    summary: "A division routine in an innermost loop",
    page: "\
No GPU has an instruction that divides. An exact `float` division takes about ten, and one of integers
twenty or more, and this one is in a loop that holds no other.

```cpp
for (int i = 0; i < n; i++) y[i] = x[i] / sum;
float scale = 1.0f / sum;  // before the loop; then multiply
```

Multiply by a reciprocal where the last bit may change. Make an integer divisor a constant or a template
argument, or keep the quotient and the remainder in counters. The editor and `cuhip asm` give this hint.",
    check: |_, _| {},
};
