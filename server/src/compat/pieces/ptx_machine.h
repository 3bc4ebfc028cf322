// What translated PTX calls for memory, lanes and time.

//: piece shared_address
//: for cuhip_shared_address cuhip_shared_pointer
//: on gpus
// PTX addresses shared memory by a 32-bit offset, and so do AMD's GPUs.
#ifdef __HIP__
typedef __attribute__((address_space(3))) void* cuhip_lds_pointer;
__device__ inline unsigned cuhip_shared_address(const void* pointer) { return (unsigned)(size_t)(cuhip_lds_pointer)pointer; }
__device__ inline void* cuhip_shared_pointer(unsigned address) { return (void*)(cuhip_lds_pointer)(size_t)address; }
#else
__device__ inline unsigned cuhip_shared_address(const void* pointer) { return (unsigned)__cvta_generic_to_shared(pointer); }
__device__ inline void* cuhip_shared_pointer(unsigned address) { return __cvta_shared_to_generic(address); }
#endif

//: piece address_spaces
//: for __cvta_generic_to_shared __cvta_shared_to_generic __cvta_generic_to_global __cvta_global_to_generic
//: needs fallback shared_address
CUHIP_FALLBACK __device__ size_t __cvta_generic_to_shared(const void* pointer) { return cuhip_shared_address(pointer); }
CUHIP_FALLBACK __device__ void* __cvta_shared_to_generic(size_t address) { return cuhip_shared_pointer((unsigned)address); }
CUHIP_FALLBACK __device__ size_t __cvta_generic_to_global(const void* pointer) { return (size_t)pointer; }
CUHIP_FALLBACK __device__ void* __cvta_global_to_generic(size_t address) { return (void*)address; }

//: piece ld_st
//: for cuhip_ld cuhip_ld_volatile cuhip_ld_streaming cuhip_st cuhip_st_volatile cuhip_st_streaming
//: needs shared_bit_cast cache_words
//: on gpus
// PTX's `ld` and `st`. They take a pointer or an integer, and memory that was written as any type.
// A volatile access goes past the first-level cache.
#ifdef __HIP__
#define CUHIP_ACCESS(kind, load, store)                                                           \
  template <class T, class Address> __device__ inline T cuhip_ld##kind(Address address) {         \
    CUHIP_WORD(T)* place = (CUHIP_WORD(T)*)address;                                               \
    CUHIP_WORD(T) word = load;                                                                    \
    return cuhip_bit_cast<T>(word);                                                               \
  }                                                                                               \
  template <class T, class Address> __device__ inline void cuhip_st##kind(Address address, T value) { \
    CUHIP_WORD(T)* place = (CUHIP_WORD(T)*)address;                                               \
    CUHIP_WORD(T) word = cuhip_bit_cast<CUHIP_WORD(T)>(value);                                    \
    store;                                                                                        \
  }
CUHIP_ACCESS(, *place, *place = word)
CUHIP_ACCESS(_volatile, *(volatile CUHIP_WORD(T)*)place, *(volatile CUHIP_WORD(T)*)place = word)
CUHIP_ACCESS(_streaming, __builtin_nontemporal_load(place), __builtin_nontemporal_store(word, place))
#else
#define CUHIP_ACCESS(kind, load, store)                                                                   \
  template <class T, class Address> __device__ inline T cuhip_ld##kind(Address address) { return load; } \
  template <class T, class Address> __device__ inline void cuhip_st##kind(Address address, T value) { store; }
CUHIP_ACCESS(, *(const T*)address, *(T*)address = value)
CUHIP_ACCESS(_streaming, *(const T*)address, *(T*)address = value)
CUHIP_ACCESS(_volatile, __isGlobal((const void*)address) ? __ldcv((const T*)address) : (__threadfence_block(), *(const T*)address),
             __isGlobal((const void*)address) ? __stwt((T*)address, value) : (*(T*)address = value, __threadfence_block()))
#endif
#undef CUHIP_ACCESS

//: piece lane_order
//: on gpus
// Lanes may now read what others of their warp have written. It takes no instruction on AMD's GPUs.
__device__ inline void cuhip_order_lanes() {
#ifdef __HIP__
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
#else
  __syncwarp(__activemask());
#endif
}

//: piece cp_async
//: for cuhip_cp_async cuhip_cp_async_commit_group cuhip_cp_async_wait_group cuhip_cp_async_wait_all
//: needs ld_st lane_order
//: on gpus
// PTX's `cp.async`. The copy is made at once, through registers, and zeros follow the bytes that are read.
template <unsigned Size> struct cuhip_chunk;
template <> struct cuhip_chunk<1> { typedef unsigned char type; };
template <> struct cuhip_chunk<2> { typedef unsigned short type; };
template <> struct cuhip_chunk<4> { typedef unsigned type; };
template <> struct cuhip_chunk<8> { typedef uint2 type; };
template <> struct cuhip_chunk<16> { typedef uint4 type; };
template <unsigned Size, class Address>
__device__ inline void cuhip_cp_async(void* to, Address from, unsigned bytes_read = Size) {
  typedef typename cuhip_chunk<Size>::type Chunk;
  cuhip_st<Chunk>(to, bytes_read >= Size ? cuhip_ld<Chunk>(from) : Chunk());
  if (bytes_read >= Size) return;
#pragma unroll 1
  for (unsigned i = 0; i < bytes_read; ++i) ((char*)to)[i] = ((const char*)from)[i];
}
// No copy is ever under way, so there is none to put into a group. A wait only keeps the memory in order.
__device__ inline void cuhip_cp_async_commit_group() {}
__device__ inline void cuhip_cp_async_wait_all() { cuhip_order_lanes(); }
__device__ inline void cuhip_cp_async_wait_group(unsigned) { cuhip_cp_async_wait_all(); }

//: piece narrow_float_atomics
//: for cuhip_atomic_add_f16 cuhip_atomic_add_f16x2 cuhip_atomic_add_bf16 cuhip_atomic_add_bf16x2
//: needs f16_bits bf16_bits
//: on gpus
// PTX's `atom.add` for 16-bit floats, by compare-and-swap on the word that holds them.
#define CUHIP_NARROW_ATOMIC(name, format, count)                                                        \
  __device__ inline unsigned cuhip_atomic_add_##name(void* address, unsigned value) {                   \
    unsigned offset = (size_t)address % 4, *word = (unsigned*)((char*)address - offset);                \
    for (unsigned old = *(volatile unsigned*)word;;) {                                                  \
      unsigned sums = old;                                                                              \
      for (unsigned i = 0, shift = 8 * offset; i < count; ++i, shift += 16) {                           \
        float sum = cuhip_from_##format(old >> shift) + cuhip_from_##format(value >> 16 * i);           \
        sums = (sums & ~(0xffffu << shift)) | (unsigned)cuhip_to_##format(sum) << shift;                \
      }                                                                                                 \
      unsigned seen = atomicCAS(word, old, sums);                                                       \
      if (seen == old) return old >> 8 * offset;                                                        \
      old = seen;                                                                                       \
    }                                                                                                   \
  }
CUHIP_NARROW_ATOMIC(f16, f16, 1)
CUHIP_NARROW_ATOMIC(f16x2, f16, 2)
CUHIP_NARROW_ATOMIC(bf16, bf16, 1)
CUHIP_NARROW_ATOMIC(bf16x2, bf16, 2)
#undef CUHIP_NARROW_ATOMIC

//: piece ptx_shfl
//: for cuhip_ptx_shfl_up cuhip_ptx_shfl_down cuhip_ptx_shfl_bfly cuhip_ptx_shfl_idx
//: needs shfl lane_id
//: on gpus
// PTX's `shfl`. Bits 8 to 12 of `bounds` are the bits of a lane's number that name its segment, and
// bits 0 to 4 give the farthest lane in that. A lane whose source lies beyond keeps its own value.
#define CUHIP_PTX_SHFL(mode, source_lane, comparison)                                                     \
  template <class T>                                                                                      \
  __device__ inline T cuhip_ptx_shfl_##mode(T value, unsigned step, unsigned bounds, unsigned members, bool* in_range = nullptr) { \
    int self = cuhip_lane_id() % 32, by = step % 32, segment = bounds >> 8 & 31, source = source_lane;    \
    bool is_inside = source comparison(int)((self & segment) | (bounds & 31 & ~segment));                 \
    if (in_range) *in_range = is_inside;                                                                  \
    return cuhip_shfl_sync(members, value, is_inside ? source : self, 32);                                \
  }
CUHIP_PTX_SHFL(up, self - by, >=)
CUHIP_PTX_SHFL(down, self + by, <=)
CUHIP_PTX_SHFL(bfly, self ^ by, <=)
CUHIP_PTX_SHFL(idx, (self & segment) | (by & ~segment), <=)
#undef CUHIP_PTX_SHFL

//: piece warp_id
//: for cuhip_warp_id
//: needs warp
//: on gpus
__device__ inline unsigned cuhip_warp_id() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / CUHIP_WARP_SIZE;
}

//: piece global_timer
//: for cuhip_global_timer
//: on gpus
// Nanoseconds. The counter runs at 25 MHz up to MI200, and at 100 MHz on later GPUs.
__device__ inline unsigned long long cuhip_global_timer() {
#ifndef __HIP__
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#elif defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)
  return 40 * __builtin_amdgcn_s_memrealtime();
#elif HIP_VERSION < 50700000
  return 10 * __builtin_amdgcn_s_memrealtime();
#else
  return 10 * wall_clock64();
#endif
}
