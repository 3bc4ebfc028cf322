// Functions that HIP has, with other results than CUDA's.

//: piece unfused
//: corrects __fadd_rn __fsub_rn __fmul_rn __dadd_rn __dsub_rn __dmul_rn
//: on gpus
#define CUHIP_UNFUSED(T, name, op) \
  __device__ inline T name(T a, T b) { _Pragma("clang fp contract(off)") return a op b; }
CUHIP_UNFUSED(float, cuhip_fadd_rn, +)
CUHIP_UNFUSED(float, cuhip_fsub_rn, -)
CUHIP_UNFUSED(float, cuhip_fmul_rn, *)
CUHIP_UNFUSED(double, cuhip_dadd_rn, +)
CUHIP_UNFUSED(double, cuhip_dsub_rn, -)
CUHIP_UNFUSED(double, cuhip_dmul_rn, *)
#undef CUHIP_UNFUSED

//: piece byte_swaps
//: corrects __nv_bswap16 __nv_bswap32 __nv_bswap64
//: on gpus
__host__ __device__ inline unsigned short cuhip_nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__host__ __device__ inline unsigned cuhip_nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__host__ __device__ inline unsigned long long cuhip_nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
