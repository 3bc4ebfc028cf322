// CUDA's warp functions. They have names of their own, since those of newer HIPs refuse 32-bit masks.

//: piece warp
//: for CUHIP_WARP_SIZE cuhip_mask_t
//: on all
//: if 32
// A warp has 32 lanes on every GPU: each half of a 64-lane wavefront is one. Unlike on NVIDIA's
// newer GPUs, the lanes of a warp cannot wait for each other in different branches.
#define CUHIP_WARPS_OF_32
#define CUHIP_WARP_SIZE 32
typedef unsigned cuhip_mask_t;
//: if native
// A warp is a whole wavefront. Host code cannot know the GPU when it is compiled, and sees 64, the
// largest size; where it needs the real one, it must ask for the device's `warpSize`.
#define CUHIP_NATIVE_WARPS
#ifndef CUHIP_WARP_SIZE
#if defined(__CUDACC__) && !defined(__HIP__)
#define CUHIP_WARP_SIZE 32
#elif !defined(__HIP_DEVICE_COMPILE__)
#define CUHIP_WARP_SIZE 64
#elif defined(__GFX8__) || defined(__GFX9__) || defined(__SPIRV__)
#define CUHIP_WARP_SIZE 64
#else
// Clang warns at each use of this macro in the releases before those that lack it.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-pragma"
#if defined(__AMDGCN_WAVEFRONT_SIZE) && __AMDGCN_WAVEFRONT_SIZE == 64
#define CUHIP_WARP_SIZE 64
#else
#define CUHIP_WARP_SIZE 32
#endif
#pragma clang diagnostic pop
#endif
#endif
typedef unsigned long long cuhip_mask_t;
//: end

//: piece lane_id
//: for cuhip_lane_id
//: needs warp
//: on gpus
__device__ inline unsigned cuhip_lane_id() {
#ifdef __HIP__
  return __lane_id() % CUHIP_WARP_SIZE;
#else
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
#endif
}

//: piece all_lanes
//: needs warp
//: on gpus
#define CUHIP_ALL_LANES (~(cuhip_mask_t)0 >> (8 * sizeof(cuhip_mask_t) - CUHIP_WARP_SIZE))

//: piece lanemask
//: for cuhip_lanemask_eq cuhip_lanemask_lt cuhip_lanemask_le cuhip_lanemask_gt cuhip_lanemask_ge
//: needs lane_id all_lanes
//: on gpus
__device__ inline cuhip_mask_t cuhip_lanemask_eq() { return (cuhip_mask_t)1 << cuhip_lane_id(); }
__device__ inline cuhip_mask_t cuhip_lanemask_lt() { return cuhip_lanemask_eq() - 1; }
__device__ inline cuhip_mask_t cuhip_lanemask_le() { return cuhip_lanemask_lt() | cuhip_lanemask_eq(); }
__device__ inline cuhip_mask_t cuhip_lanemask_gt() { return CUHIP_ALL_LANES & ~cuhip_lanemask_le(); }
__device__ inline cuhip_mask_t cuhip_lanemask_ge() { return CUHIP_ALL_LANES & ~cuhip_lanemask_lt(); }

//: piece shfl
//: for cuhip_shfl_sync cuhip_shfl
//: needs read_lane warp
//: on gpus
#ifdef __HIP__
template <class T>
__device__ inline T cuhip_shfl_sync(cuhip_mask_t, CUHIP_MAYBE_UNSET T value, int lane, int width = CUHIP_WARP_SIZE) {
  return cuhip_read_lane(value, lane, width);
}
#define cuhip_shfl(...) cuhip_shfl_sync(0, __VA_ARGS__)
#else
#define cuhip_shfl_sync __shfl_sync
#define cuhip_shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#endif

//: piece shfl_up
//: for cuhip_shfl_up_sync cuhip_shfl_up
//: needs read_lane lane_id
//: on gpus
#ifdef __HIP__
template <class T>
__device__ inline T cuhip_shfl_up_sync(cuhip_mask_t, CUHIP_MAYBE_UNSET T value, unsigned delta, int width = CUHIP_WARP_SIZE) {
  unsigned self = cuhip_lane_id() & (width - 1), step = delta % CUHIP_WARP_SIZE;
  return cuhip_read_lane(value, self >= step ? self - step : self, width);
}
#define cuhip_shfl_up(...) cuhip_shfl_up_sync(0, __VA_ARGS__)
#else
#define cuhip_shfl_up_sync __shfl_up_sync
#define cuhip_shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#endif

//: piece shfl_down
//: for cuhip_shfl_down_sync cuhip_shfl_down
//: needs read_lane lane_id
//: on gpus
#ifdef __HIP__
template <class T>
__device__ inline T cuhip_shfl_down_sync(cuhip_mask_t, CUHIP_MAYBE_UNSET T value, unsigned delta, int width = CUHIP_WARP_SIZE) {
  unsigned self = cuhip_lane_id() & (width - 1), other = self + delta % CUHIP_WARP_SIZE;
  return cuhip_read_lane(value, other < (unsigned)width ? other : self, width);
}
#define cuhip_shfl_down(...) cuhip_shfl_down_sync(0, __VA_ARGS__)
#else
#define cuhip_shfl_down_sync __shfl_down_sync
#define cuhip_shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#endif

//: piece shfl_xor
//: for cuhip_shfl_xor_sync cuhip_shfl_xor
//: needs read_lane lane_id
//: on gpus
#ifdef __HIP__
template <class T>
__device__ inline T cuhip_shfl_xor_sync(cuhip_mask_t, CUHIP_MAYBE_UNSET T value, int bits, int width = CUHIP_WARP_SIZE) {
  // A lane can read from an earlier group of `width` lanes, but not from a later one.
  unsigned self = cuhip_lane_id(), other = (self ^ bits) % CUHIP_WARP_SIZE;
  return cuhip_read_lane(value, other <= (self | (width - 1)) ? other : self, CUHIP_WARP_SIZE);
}
#define cuhip_shfl_xor(...) cuhip_shfl_xor_sync(0, __VA_ARGS__)
#else
#define cuhip_shfl_xor_sync __shfl_xor_sync
#define cuhip_shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
#endif

//: piece ballot
//: for cuhip_ballot_sync cuhip_ballot cuhip_activemask
//: needs warp
//: on gpus
#ifdef __HIP__
//: if 32
__device__ inline cuhip_mask_t cuhip_ballot(int predicate) {
  return (cuhip_mask_t)(__ballot(predicate) >> (__lane_id() & 32));
}
__device__ inline cuhip_mask_t cuhip_ballot_sync(cuhip_mask_t mask, int predicate) {
  return cuhip_ballot(predicate) & mask;
}
//: if native
__device__ inline cuhip_mask_t cuhip_ballot(int predicate) { return __ballot(predicate); }
template <class Mask>
__device__ inline cuhip_mask_t cuhip_ballot_sync(Mask mask, int predicate) {
  // All ones in 32 bits is how CUDA code says "every lane".
  bool is_narrow = sizeof(Mask) < sizeof(cuhip_mask_t);
  cuhip_mask_t lanes = is_narrow ? (unsigned)mask : (cuhip_mask_t)mask;
  return cuhip_ballot(predicate) & (is_narrow && lanes == 0xffffffffu ? ~0ull : lanes);
}
//: end
__device__ inline cuhip_mask_t cuhip_activemask() { return cuhip_ballot(1); }
#else
#define cuhip_ballot_sync __ballot_sync
#define cuhip_ballot(...) __ballot_sync(__activemask(), __VA_ARGS__)
#define cuhip_activemask __activemask
#endif

//: piece vote
//: for cuhip_any_sync cuhip_all_sync cuhip_uni_sync cuhip_any cuhip_all
//: needs ballot
//: on gpus
template <class Mask>
__device__ inline int cuhip_any_sync(Mask mask, int predicate) { return cuhip_ballot_sync(mask, predicate) != 0; }
template <class Mask>
__device__ inline int cuhip_all_sync(Mask mask, int predicate) { return cuhip_ballot_sync(mask, !predicate) == 0; }
template <class Mask>
__device__ inline int cuhip_uni_sync(Mask mask, int predicate) {
  return cuhip_any_sync(mask, predicate) == cuhip_all_sync(mask, predicate);
}
__device__ inline int cuhip_any(int predicate) { return cuhip_ballot(predicate) != 0; }
__device__ inline int cuhip_all(int predicate) { return cuhip_ballot(!predicate) == 0; }

//: piece match
//: for cuhip_match_any_sync cuhip_match_all_sync
//: needs lanes_holding ballot
//: on gpus
#ifdef __HIP__
template <class Mask, class T>
__device__ inline cuhip_mask_t cuhip_match_any_sync(Mask mask, T value) {
  return (cuhip_mask_t)cuhip_lanes_holding(value, cuhip_ballot_sync(mask, 1), CUHIP_WARP_SIZE);
}
template <class Mask, class T>
__device__ inline cuhip_mask_t cuhip_match_all_sync(Mask mask, T value, int* all_equal) {
  cuhip_mask_t members = cuhip_ballot_sync(mask, 1);
  *all_equal = cuhip_match_any_sync(members, value) == members;
  return *all_equal ? members : 0;
}
#else
#define cuhip_match_any_sync __match_any_sync
#define cuhip_match_all_sync __match_all_sync
#endif

//: piece warp_reduce
//: for cuhip_reduce_add_sync cuhip_reduce_min_sync cuhip_reduce_max_sync
//: for cuhip_reduce_and_sync cuhip_reduce_or_sync cuhip_reduce_xor_sync
//: needs read_lane lane_id all_lanes ballot
//: on gpus
#ifdef __HIP__
template <class T, class Combine>
__device__ inline T cuhip_reduce_lanes(cuhip_mask_t members, T value, Combine combine) {
  if (members == CUHIP_ALL_LANES) {
    // Within 16 lanes, DPP takes the other's value with no trip through the LDS: first from the
    // neighbours in a quad, then from the mirror images in 8 and in 16 lanes.
    value = combine(value, __builtin_amdgcn_update_dpp(0, (int)value, 0xb1, 0xf, 0xf, true));
    value = combine(value, __builtin_amdgcn_update_dpp(0, (int)value, 0x4e, 0xf, 0xf, true));
    value = combine(value, __builtin_amdgcn_update_dpp(0, (int)value, 0x141, 0xf, 0xf, true));
    value = combine(value, __builtin_amdgcn_update_dpp(0, (int)value, 0x140, 0xf, 0xf, true));
    value = combine(value, __builtin_amdgcn_ds_swizzle((int)value, 0x401f));
    for (unsigned bit = 32; bit < CUHIP_WARP_SIZE; bit *= 2)
      value = combine(value, cuhip_read_lane(value, cuhip_lane_id() ^ bit, CUHIP_WARP_SIZE));
    return value;
  }
  T result = cuhip_read_lane(value, __builtin_ctzll(members), CUHIP_WARP_SIZE);
  while (members &= members - 1)
    result = combine(result, cuhip_read_lane(value, __builtin_ctzll(members), CUHIP_WARP_SIZE));
  return result;
}
#define CUHIP_REDUCTION(name, T, expression)                   \
  template <class Mask>                                        \
  __device__ inline T name(Mask mask, T value) {               \
    auto combine = [](T a, T b) -> T { return expression; };   \
    return cuhip_reduce_lanes(cuhip_ballot_sync(mask, 1), value, combine); \
  }
CUHIP_REDUCTION(cuhip_reduce_add_sync, int, (unsigned)a + b)
CUHIP_REDUCTION(cuhip_reduce_add_sync, unsigned, a + b)
CUHIP_REDUCTION(cuhip_reduce_min_sync, int, a < b ? a : b)
CUHIP_REDUCTION(cuhip_reduce_min_sync, unsigned, a < b ? a : b)
CUHIP_REDUCTION(cuhip_reduce_max_sync, int, a > b ? a : b)
CUHIP_REDUCTION(cuhip_reduce_max_sync, unsigned, a > b ? a : b)
CUHIP_REDUCTION(cuhip_reduce_and_sync, unsigned, a & b)
CUHIP_REDUCTION(cuhip_reduce_or_sync, unsigned, a | b)
CUHIP_REDUCTION(cuhip_reduce_xor_sync, unsigned, a ^ b)
#undef CUHIP_REDUCTION
#else
#define cuhip_reduce_add_sync __reduce_add_sync
#define cuhip_reduce_min_sync __reduce_min_sync
#define cuhip_reduce_max_sync __reduce_max_sync
#define cuhip_reduce_and_sync __reduce_and_sync
#define cuhip_reduce_or_sync __reduce_or_sync
#define cuhip_reduce_xor_sync __reduce_xor_sync
#endif

//: piece syncwarp
//: for cuhip_syncwarp
//: needs warp
//: on gpus
#ifdef __HIP__
// A wavefront's lanes run in step, so all that is left is to keep the compiler and the memory in order.
__device__ inline void cuhip_syncwarp(cuhip_mask_t = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#else
#define cuhip_syncwarp __syncwarp
#endif
