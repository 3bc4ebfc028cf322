// What translated PTX calls for integers.

//: piece shared_bit_cast
//: needs bit_cast
//: on gpus
#ifndef __HIP__
template <class To, class From>
__device__ inline To cuhip_bit_cast(const From& from) {
  To to;
  memcpy((void*)&to, (const void*)&from, sizeof to);
  return to;
}
#endif

//: piece assign
//: for cuhip_assign
//: on gpus
// A 64-bit result of PTX may go to an integer or to a pointer.
template <class To, class From>
__device__ inline void cuhip_assign(To& to, From from) { to = (To)(unsigned long long)from; }

//: piece index_of
//: for cuhip_index_of
//: on gpus
// The place of a text among those that follow it, or -1. A macro chooses its PTX by this.
__host__ __device__ constexpr bool cuhip_is_same_text(const char* a, const char* b) {
  return *a == *b && (*a == 0 || cuhip_is_same_text(a + 1, b + 1));
}
template <int Place = 0> __host__ __device__ constexpr int cuhip_index_of(const char*) { return -1; }
template <int Place = 0, class... Texts>
__host__ __device__ constexpr int cuhip_index_of(const char* text, const char* first, Texts... others) {
  return cuhip_is_same_text(text, first) ? Place : cuhip_index_of<Place + 1>(text, others...);
}

//: piece add_cc
//: for cuhip_add_cc
//: on gpus
// PTX's `add.cc` and `addc.cc`. A subtraction adds the complement, and its carry is 0 for a borrow.
template <class Bits>
__device__ inline Bits cuhip_add_cc(Bits a, Bits b, unsigned carry_in, unsigned* carry_out) {
  Bits partial = a + b, sum = partial + carry_in;
  *carry_out = (partial < a) | (sum < partial);
  return sum;
}

//: piece clamp
//: for cuhip_clamp cuhip_to_integer
//: on gpus
template <class T> struct cuhip_range {
  static constexpr T most = (T)(~0ull >> (64 - 8 * sizeof(T) + ((T)-1 < 1)));
  static constexpr T least = (T)~most;
};
// PTX's `.sat` for integers: the nearest value of another type.
template <class To, class From>
__device__ inline To cuhip_clamp(From value) {
  const To most = cuhip_range<To>::most, least = cuhip_range<To>::least;
  if (value > 0) return (unsigned long long)value > (unsigned long long)most ? most : (To)value;
  return (long long)value < (long long)least ? least : (To)value;
}
// PTX's `cvt` of a whole number. It clamps, where C++ leaves the result undefined.
template <class To, class Real>
__device__ inline To cuhip_to_integer(Real value) {
  const To most = cuhip_range<To>::most, least = cuhip_range<To>::least;
  if (value != value) return sizeof(To) == 8 || sizeof(Real) == 8 ? (To)(1ull << (8 * sizeof(To) - 1)) : 0;
  return value >= 2 * (Real)(most / 2 + 1) ? most : value <= (Real)least ? least : (To)value;
}

//: piece mul24
//: for cuhip_mul24
//: on gpus
// The whole product of the low 24 bits.
__device__ inline long long cuhip_mul24(unsigned a, unsigned b) { return (long long)(a & 0xffffff) * (b & 0xffffff); }
__device__ inline long long cuhip_mul24(int a, int b) {
  return (long long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8);
}

//: piece dot
//: for cuhip_dot
//: on gpus
// PTX's `dp4a` and `dp2a`: `sum` plus the products of the fields of `a` with the low bytes of `b`.
template <class A, class B>
__device__ inline unsigned cuhip_dot(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(A); ++i) sum += (A)(a >> 8 * sizeof(A) * i) * (B)(b >> 8 * i);
  return sum;
}

//: piece shifts
//: for cuhip_shl cuhip_shr
//: on gpus
// PTX shifts all bits out where the count is too large.
template <class T>
__device__ inline T cuhip_shl(T value, unsigned count) {
  return count < 8 * sizeof(T) ? (T)((unsigned long long)value << count) : 0;
}
template <class T>
__device__ inline T cuhip_shr(T value, unsigned count) {
  return count < 8 * sizeof(T) ? value >> count : value >> (8 * sizeof(T) - 1) >> 1;
}

//: piece funnel_shifts
//: for cuhip_shf_l cuhip_shf_r cuhip_shf_l_clamp cuhip_shf_r_clamp
//: on gpus
// PTX's `shf`: a word of the 64 bits `high:low`, shifted.
__device__ inline unsigned cuhip_shf_l(unsigned low, unsigned high, unsigned count) {
  return ((unsigned long long)high << 32 | low) << (count & 31) >> 32;
}
__device__ inline unsigned cuhip_shf_r(unsigned low, unsigned high, unsigned count) {
  return (unsigned)(((unsigned long long)high << 32 | low) >> (count & 31));
}
__device__ inline unsigned cuhip_shf_l_clamp(unsigned low, unsigned high, unsigned count) {
  return count < 32 ? cuhip_shf_l(low, high, count) : low;
}
__device__ inline unsigned cuhip_shf_r_clamp(unsigned low, unsigned high, unsigned count) {
  return count < 32 ? cuhip_shf_r(low, high, count) : high;
}

//: piece bit_counts
//: for cuhip_popc_b32 cuhip_popc_b64 cuhip_clz_b32 cuhip_clz_b64
//: on gpus
__device__ inline unsigned cuhip_popc_b32(unsigned value) { return __popc(value); }
__device__ inline unsigned cuhip_popc_b64(unsigned long long value) { return __popcll(value); }
__device__ inline unsigned cuhip_clz_b32(unsigned value) { return __clz((int)value); }
__device__ inline unsigned cuhip_clz_b64(unsigned long long value) { return __clzll((long long)value); }

//: piece wide_signed_bfind
//: for cuhip_bfind_s64
//: needs bfind
//: on gpus
__device__ inline unsigned cuhip_bfind_s64(long long value) { return cuhip_bfind_u64(value < 0 ? ~value : value); }
