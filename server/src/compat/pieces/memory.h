// Loads and stores with cache hints, and scoped atomics.

//: piece cache_words
// An integer as large as T, through which the compiler takes cache hints.
template <unsigned Size> struct cuhip_word;
template <> struct cuhip_word<1> { typedef unsigned char type; };
template <> struct cuhip_word<2> { typedef unsigned short __attribute__((may_alias)) type; };
template <> struct cuhip_word<4> { typedef unsigned __attribute__((may_alias)) type; };
template <> struct cuhip_word<8> { typedef unsigned long long __attribute__((may_alias)) type; };
template <> struct cuhip_word<16> { typedef unsigned __attribute__((vector_size(16), may_alias)) type; };
#define CUHIP_WORD(T) typename cuhip_word<sizeof(T)>::type

//: piece cache_loads
//: for __ldca __ldcs __ldlu __ldcg __ldcv
//: needs bit_cast cache_words
// HIP's own overloads, for half, win over these templates.
template <class T> __device__ inline T __ldca(const T* address) { return *address; }
template <class T> __device__ inline T __ldcs(const T* address) {
  return cuhip_bit_cast<T>(__builtin_nontemporal_load((const CUHIP_WORD(T)*)address));
}
template <class T> __device__ inline T __ldlu(const T* address) { return __ldcs(address); }
// A volatile load goes past the first-level cache, which code that reads other blocks' results relies on.
template <class T> __device__ inline T __ldcv(const T* address) {
  CUHIP_WORD(T) word = *(const volatile CUHIP_WORD(T)*)address;
  return cuhip_bit_cast<T>(word);
}
template <class T> __device__ inline T __ldcg(const T* address) { return __ldcv(address); }

//: piece cache_stores
//: for __stwb __stcs __stcg __stwt
//: needs bit_cast cache_words
template <class T> struct cuhip_stored { typedef T type; };
template <class T> __device__ inline void __stwb(T* address, typename cuhip_stored<T>::type value) { *address = value; }
template <class T> __device__ inline void __stcs(T* address, typename cuhip_stored<T>::type value) {
  __builtin_nontemporal_store(cuhip_bit_cast<CUHIP_WORD(T)>(value), (CUHIP_WORD(T)*)address);
}
template <class T> __device__ inline void __stwt(T* address, typename cuhip_stored<T>::type value) {
  *(volatile CUHIP_WORD(T)*)address = cuhip_bit_cast<CUHIP_WORD(T)>(value);
}
template <class T> __device__ inline void __stcg(T* address, typename cuhip_stored<T>::type value) { __stwt(address, value); }

//: piece vector_ldg
//: overloads __ldg
//: pointing ushort4
//: needs fallback
CUHIP_FALLBACK __device__ ushort4 __ldg(const ushort4* address) { return *address; }

//: piece signed_bit_atomics
//: overloads atomicAnd atomicAnd_block atomicAnd_system atomicOr atomicOr_block atomicOr_system
//: overloads atomicXor atomicXor_block atomicXor_system
//: pointing long_long
//: needs fallback
#define CUHIP_SIGNED_ATOMIC(name)                                                    \
  CUHIP_FALLBACK __device__ long long name(long long* address, long long value) {    \
    return (long long)name((unsigned long long*)address, (unsigned long long)value); \
  }
CUHIP_SIGNED_ATOMIC(atomicAnd)
CUHIP_SIGNED_ATOMIC(atomicAnd_system)
CUHIP_SIGNED_ATOMIC(atomicOr)
CUHIP_SIGNED_ATOMIC(atomicOr_system)
CUHIP_SIGNED_ATOMIC(atomicXor)
CUHIP_SIGNED_ATOMIC(atomicXor_system)
#undef CUHIP_SIGNED_ATOMIC

//: piece vector_atomic_add
//: overloads atomicAdd atomicAdd_block atomicAdd_system
//: pointing float2 float4
//: needs fallback
// In CUDA too, each element is atomic by itself.
#define CUHIP_VECTOR_ATOMIC(name)                                                         \
  CUHIP_FALLBACK __device__ float2 name(float2* address, float2 value) {                  \
    float* part = (float*)address;                                                        \
    return make_float2(name(part, (float)value.x), name(part + 1, (float)value.y));       \
  }                                                                                       \
  CUHIP_FALLBACK __device__ float4 name(float4* address, float4 value) {                  \
    float* part = (float*)address;                                                        \
    return make_float4(name(part, (float)value.x), name(part + 1, (float)value.y),        \
                       name(part + 2, (float)value.z), name(part + 3, (float)value.w));   \
  }
CUHIP_VECTOR_ATOMIC(atomicAdd)
CUHIP_VECTOR_ATOMIC(atomicAdd_system)
#undef CUHIP_VECTOR_ATOMIC

//: piece block_atomics
//: for atomicAdd_block atomicSub_block atomicExch_block atomicMin_block atomicMax_block atomicInc_block
//: for atomicDec_block atomicCAS_block atomicAnd_block atomicOr_block atomicXor_block
// What is atomic for the whole device is atomic for a block.
#define CUHIP_BLOCK_ATOMIC(name) \
  template <class T, class... Values> \
  __device__ inline T name##_block(T* address, Values... values) { return name(address, (T)values...); }
CUHIP_BLOCK_ATOMIC(atomicAdd)
CUHIP_BLOCK_ATOMIC(atomicSub)
CUHIP_BLOCK_ATOMIC(atomicExch)
CUHIP_BLOCK_ATOMIC(atomicMin)
CUHIP_BLOCK_ATOMIC(atomicMax)
CUHIP_BLOCK_ATOMIC(atomicInc)
CUHIP_BLOCK_ATOMIC(atomicDec)
CUHIP_BLOCK_ATOMIC(atomicCAS)
CUHIP_BLOCK_ATOMIC(atomicAnd)
CUHIP_BLOCK_ATOMIC(atomicOr)
CUHIP_BLOCK_ATOMIC(atomicXor)
#undef CUHIP_BLOCK_ATOMIC

//: piece system_counters
//: for atomicInc_system atomicDec_system
//: needs fallback
CUHIP_FALLBACK __device__ unsigned atomicInc_system(unsigned* address, unsigned limit) {
  unsigned old = *(volatile unsigned*)address, expected;
  do {
    expected = old;
    old = atomicCAS_system(address, expected, old >= limit ? 0u : old + 1);
  } while (old != expected);
  return old;
}
CUHIP_FALLBACK __device__ unsigned atomicDec_system(unsigned* address, unsigned limit) {
  unsigned old = *(volatile unsigned*)address, expected;
  do {
    expected = old;
    old = atomicCAS_system(address, expected, old == 0 || old > limit ? limit : old - 1);
  } while (old != expected);
  return old;
}

//: piece narrow_atomic_add
//: needs bit_cast
// Adds to a value of two or four bytes, by compare-and-swap on the word that holds it.
template <class T, class Bits>
__device__ inline T cuhip_atomic_add(T* address, T value) {
  unsigned offset = (unsigned long long)address % 4, shift = 8 * offset, mask = (unsigned)(Bits)~0u << shift;
  unsigned* word = (unsigned*)((char*)address - offset);
  for (unsigned old = *(volatile unsigned*)word;;) {
    T before = cuhip_bit_cast<T>((Bits)(old >> shift));
    unsigned sum = cuhip_bit_cast<Bits>((T)(before + value));
    unsigned seen = atomicCAS(word, old, (old & ~mask) | sum << shift);
    if (seen == old) return before;
    old = seen;
  }
}
