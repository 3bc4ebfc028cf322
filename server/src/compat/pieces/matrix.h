// What `nvcuda::wmma` and PTX's `mma.sync` have in common.

//: piece matrix
//: file cuhip_matrix.h
//: needs formats f16_bits bf16_bits tf32_bits f8_bits shfl lane_id
//: on gpus
// The arithmetic of tensor cores, on words that hold several elements.

struct cuhip_f64 {};
template <int Bits, bool IsSigned> struct cuhip_integer {};
typedef cuhip_integer<8, true> cuhip_s8;
typedef cuhip_integer<8, false> cuhip_u8;
typedef cuhip_integer<4, true> cuhip_s4;
typedef cuhip_integer<4, false> cuhip_u4;
struct cuhip_b1_and {};
struct cuhip_b1_xor {};

// `sum` plus the products of the elements in two words.
__device__ inline float cuhip_products(cuhip_f16, cuhip_f16, unsigned a, unsigned b, float sum) {
  return fmaf(cuhip_from_f16(a >> 16), cuhip_from_f16(b >> 16), fmaf(cuhip_from_f16(a), cuhip_from_f16(b), sum));
}
__device__ inline float cuhip_products(cuhip_bf16, cuhip_bf16, unsigned a, unsigned b, float sum) {
  return fmaf(cuhip_from_bf16(a >> 16), cuhip_from_bf16(b >> 16), fmaf(cuhip_from_bf16(a), cuhip_from_bf16(b), sum));
}
__device__ inline float cuhip_products(cuhip_tf32, cuhip_tf32, unsigned a, unsigned b, float sum) {
  return fmaf(cuhip_from_tf32(a), cuhip_from_tf32(b), sum);
}
__device__ inline float cuhip_from_byte(cuhip_e4m3, unsigned bits) { return cuhip_from_e4m3(bits); }
__device__ inline float cuhip_from_byte(cuhip_e5m2, unsigned bits) { return cuhip_from_e5m2(bits); }
template <class A, class B>
__device__ inline auto cuhip_products(A left, B right, unsigned a, unsigned b, float sum) -> decltype(cuhip_from_byte(left, a)) {
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) sum = fmaf(cuhip_from_byte(left, a >> shift), cuhip_from_byte(right, b >> shift), sum);
  return sum;
}
template <int Bits, bool IsSigned>
__device__ inline int cuhip_field(cuhip_integer<Bits, IsSigned>, unsigned word, int index) {
  word <<= 32 - Bits * (index + 1);
  return IsSigned ? (int)word >> (32 - Bits) : (int)(word >> (32 - Bits));
}
template <int Bits, bool IsSigned, class B>
__device__ inline int cuhip_products(cuhip_integer<Bits, IsSigned> left, B right, unsigned a, unsigned b, int sum) {
#pragma unroll
  for (int i = 0; i < 32 / Bits; ++i) sum = (unsigned)sum + cuhip_field(left, a, i) * cuhip_field(right, b, i);
  return sum;
}
__device__ inline int cuhip_products(cuhip_b1_and, cuhip_b1_and, unsigned a, unsigned b, int sum) { return (unsigned)sum + __popc(a & b); }
__device__ inline int cuhip_products(cuhip_b1_xor, cuhip_b1_xor, unsigned a, unsigned b, int sum) { return (unsigned)sum + __popc(a ^ b); }

// The same for two words each, which for doubles are one element.
template <class A, class B, class Sum>
__device__ inline Sum cuhip_products(A left, B right, unsigned long long a, unsigned long long b, Sum sum) {
  sum = cuhip_products(left, right, (unsigned)a, (unsigned)b, sum);
  return cuhip_products(left, right, (unsigned)(a >> 32), (unsigned)(b >> 32), sum);
}
__device__ inline double cuhip_products(cuhip_f64, cuhip_f64, unsigned long long a, unsigned long long b, double sum) {
  return fma(__longlong_as_double(a), __longlong_as_double(b), sum);
}

__device__ inline int cuhip_saturated_sum(int a, int b) {
  long long sum = (long long)a + b;
  return sum > 0x7fffffff ? 0x7fffffff : sum < -0x7fffffff - 1 ? -0x7fffffff - 1 : (int)sum;
}

// The value that a lane of this warp holds.
template <class T>
__device__ inline T cuhip_from_lane(T value, unsigned lane) { return cuhip_shfl_sync(~0u, value, lane, 32); }

// Adds an 8x8 product in PTX's layout, with no matrix instruction. Lane 4g + t has the t-th quarter of
// row g of A and of column g of B, and the sums of row g in columns 2t and 2t + 1.
template <class A, class B, class Word, class Sum>
__device__ inline void cuhip_add_8x8(Sum* sums, Word a, Word b) {
  unsigned lane = cuhip_lane_id() % 32;
#pragma unroll 1
  for (unsigned quarter = 0; quarter < 4; ++quarter) {
    Word row = cuhip_from_lane(a, (lane & 28) + quarter);
    for (unsigned i = 0; i < 2; ++i)
      sums[i] = cuhip_products(A(), B(), row, cuhip_from_lane(b, 8 * (lane % 4) + 4 * i + quarter), sums[i]);
  }
}

// CDNA's matrix instructions for these elements, if it has them. Each takes two words from a lane.
// `tile` is a 16x16 product of the whole wavefront. `quads` is a 4x4 product in each four lanes, whose
// first factor comes from one block of four in each sixteen.
template <class A, class B> struct cuhip_mfma {};

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || \
    defined(__gfx950__) || defined(__gfx9_4_generic__)
#define CUHIP_USES_MFMA
// A matrix instruction writes the registers of all 64 lanes, even of those that are in another branch.
__device__ inline bool cuhip_is_whole_wavefront() { return __builtin_amdgcn_read_exec() == ~0ull; }

#define CUHIP_MFMA(Element, Sum, whole, blockwise)                                                        \
  template <> struct cuhip_mfma<Element, Element> {                                                       \
    typedef Sum Sums __attribute__((ext_vector_type(4)));                                                 \
    __device__ static Sums tile(unsigned long long a, unsigned long long b, Sums sums) { return whole; } \
    template <int Block>                                                                                  \
    __device__ static Sums quads(unsigned long long a, unsigned long long b, Sums sums) { return blockwise; } \
  };
#define CUHIP_AT_ONCE(name, Operand, ...) \
  __builtin_amdgcn_mfma_##name(cuhip_bit_cast<Operand>(a), cuhip_bit_cast<Operand>(b), sums, __VA_ARGS__, 0)
#define CUHIP_BY_WORDS(name, operand, ...)                                                    \
  __builtin_amdgcn_mfma_##name(operand((unsigned)(a >> 32)), operand((unsigned)(b >> 32)),    \
      __builtin_amdgcn_mfma_##name(operand((unsigned)a), operand((unsigned)b), sums, __VA_ARGS__, 0), __VA_ARGS__, 0)
typedef _Float16 cuhip_f16x4 __attribute__((ext_vector_type(4)));
typedef short cuhip_bf16x4 __attribute__((ext_vector_type(4)));
CUHIP_MFMA(cuhip_f16, float, CUHIP_AT_ONCE(f32_16x16x16f16, cuhip_f16x4, 0, 0), CUHIP_AT_ONCE(f32_4x4x4f16, cuhip_f16x4, 2, Block))
CUHIP_MFMA(cuhip_tf32, float, CUHIP_BY_WORDS(f32_16x16x4f32, cuhip_from_tf32, 0, 0), CUHIP_BY_WORDS(f32_4x4x1f32, cuhip_from_tf32, 2, Block))
#ifndef __gfx908__
CUHIP_MFMA(cuhip_bf16, float, CUHIP_AT_ONCE(f32_16x16x16bf16_1k, cuhip_bf16x4, 0, 0), CUHIP_AT_ONCE(f32_4x4x4bf16_1k, cuhip_bf16x4, 2, Block))
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
CUHIP_MFMA(cuhip_s8, int, CUHIP_BY_WORDS(i32_16x16x16i8, int, 0, 0), CUHIP_BY_WORDS(i32_4x4x4i8, int, 2, Block))
#else
CUHIP_MFMA(cuhip_s8, int, CUHIP_AT_ONCE(i32_16x16x32_i8, long, 0, 0), CUHIP_BY_WORDS(i32_4x4x4i8, int, 2, Block))
#endif
#undef CUHIP_MFMA
#undef CUHIP_AT_ONCE
#undef CUHIP_BY_WORDS
#endif
