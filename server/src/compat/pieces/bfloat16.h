// bfloat16. Before 6.2, HIP's type is a bare struct that cannot be converted or computed with.

//: piece bfloat16
//: for __nv_bfloat16 __nv_bfloat162 __nv_bfloat16_raw __nv_bfloat162_raw nv_bfloat16 nv_bfloat162
//: for __bfloat162float __float2bfloat16 __double2bfloat16 __bfloat1622float2 __float22bfloat162_rn
//: for __bfloat16_as_ushort __bfloat16_as_short __ushort_as_bfloat16 __short_as_bfloat16
//: for __halves2bfloat162 __bfloat162bfloat162 __low2bfloat16 __high2bfloat16 __low2bfloat162
//: for __high2bfloat162 __lows2bfloat162 __highs2bfloat162
//: until 6.2
//: on all
#if defined(__CUDACC__) && !defined(__HIP__)
#include <cuda_bf16.h>
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#elif defined(__cplusplus)
#include <hip/hip_runtime.h>
#if (HIP_VERSION >= 60200000 && (defined(__clang__) || HIP_VERSION < 60400000)) || defined(HIP_INCLUDE_HIP_HIP_BF16_H)
#include <hip/hip_bf16.h>
#else
// This stands in for <hip/hip_bf16.h>, whose types have no conversions before HIP 6.2, and which
// GCC cannot compile from HIP 6.4 on.
#define HIP_INCLUDE_HIP_HIP_BF16_H
#include <math.h>
#include <limits>
#include <type_traits>
#define CUHIP_BF16 __host__ __device__ inline

struct alignas(2) __hip_bfloat16_raw { unsigned short x; };
struct alignas(4) __hip_bfloat162_raw { unsigned short x, y; };

struct alignas(2) __hip_bfloat16 {
  unsigned short data;

  __hip_bfloat16() = default;
  CUHIP_BF16 __hip_bfloat16(const __hip_bfloat16_raw& raw) : data(raw.x) {}
  CUHIP_BF16 __hip_bfloat16(float value) {
    unsigned bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    data = (bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
  CUHIP_BF16 __hip_bfloat16(T value) : __hip_bfloat16(to_odd(value)) {}
  CUHIP_BF16 operator __hip_bfloat16_raw() const { return {data}; }
  CUHIP_BF16 operator float() const { return widen(data); }
  // These are templates, so that a plain object becomes a float by the overload above.
  template <class T, class = typename std::enable_if<std::is_integral<T>::value>::type>
  CUHIP_BF16 explicit operator T() const { return convert<T>(widen(data)); }
  template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
  CUHIP_BF16 explicit operator T() const volatile { return convert<T>(widen(data)); }

 private:
  CUHIP_BF16 static float widen(unsigned bits) {
    float value;
    bits <<= 16;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
  }
  // An integer saturates. NaN gives 0, or the highest bit alone if the integer has 64.
  template <class T>
  CUHIP_BF16 static T convert(float value) {
    typedef std::numeric_limits<T> Limits;
    if (!Limits::is_integer || std::is_same<T, bool>::value) return (T)value;
    if (value != value) return (T)(sizeof(T) == 8 ? 1ull << 63 : 0);
    return value <= (float)Limits::lowest() ? Limits::lowest() : value >= (float)(Limits::max)() ? (Limits::max)() : (T)value;
  }
  // An inexact float is made odd, so that rounding twice gives what rounding once would.
  CUHIP_BF16 static float to_odd(double exact) {
    float near = (float)exact;
    unsigned bits;
    __builtin_memcpy(&bits, &near, sizeof bits);
    if (near < exact || near > exact) bits = (bits - (__builtin_fabs(near) > __builtin_fabs(exact))) | 1;
    __builtin_memcpy(&near, &bits, sizeof near);
    return near;
  }
  // Likewise for an integer that a double cannot hold.
  template <class T, class = typename std::enable_if<std::is_integral<T>::value && sizeof(T) == 8>::type>
  CUHIP_BF16 static float to_odd(T exact) {
    return to_odd((double)(exact / ((T)1 << 53) && exact & 0x7ff ? (exact & ~(T)0x7ff) | 0x800 : exact));
  }
};

struct alignas(4) __hip_bfloat162 {
  __hip_bfloat16 x, y;

  __hip_bfloat162() = default;
#if HIP_VERSION >= 60400000
  // HIP's own has a copy constructor, so the files that hipcc compiles pass it by address.
  CUHIP_BF16 __hip_bfloat162(const __hip_bfloat162& other) : x(other.x), y(other.y) {}
  __hip_bfloat162& operator=(const __hip_bfloat162&) = default;
#endif
  CUHIP_BF16 __hip_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) : x(low), y(high) {}
  CUHIP_BF16 __hip_bfloat162(const __hip_bfloat162_raw& raw) : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
  CUHIP_BF16 operator __hip_bfloat162_raw() const { return {x.data, y.data}; }
};

CUHIP_BF16 float __bfloat162float(__hip_bfloat16 a) { return a; }
CUHIP_BF16 __hip_bfloat16 __float2bfloat16(float a) { return a; }
CUHIP_BF16 __hip_bfloat16 __double2bfloat16(double a) { return a; }
CUHIP_BF16 float2 __bfloat1622float2(__hip_bfloat162 a) { return make_float2(a.x, a.y); }
CUHIP_BF16 __hip_bfloat162 __float22bfloat162_rn(float2 a) { return {(float)a.x, (float)a.y}; }
CUHIP_BF16 unsigned short __bfloat16_as_ushort(__hip_bfloat16 a) { return a.data; }
CUHIP_BF16 short __bfloat16_as_short(__hip_bfloat16 a) { return (short)a.data; }
CUHIP_BF16 __hip_bfloat16 __ushort_as_bfloat16(unsigned short a) { return __hip_bfloat16_raw{a}; }
CUHIP_BF16 __hip_bfloat16 __short_as_bfloat16(short a) { return __ushort_as_bfloat16((unsigned short)a); }
CUHIP_BF16 __hip_bfloat162 __halves2bfloat162(__hip_bfloat16 a, __hip_bfloat16 b) { return {a, b}; }
CUHIP_BF16 __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 a) { return {a, a}; }
CUHIP_BF16 __hip_bfloat16 __low2bfloat16(__hip_bfloat162 a) { return a.x; }
CUHIP_BF16 __hip_bfloat16 __high2bfloat16(__hip_bfloat162 a) { return a.y; }
CUHIP_BF16 float __low2float(__hip_bfloat162 a) { return a.x; }
CUHIP_BF16 float __high2float(__hip_bfloat162 a) { return a.y; }
CUHIP_BF16 __hip_bfloat162 __low2bfloat162(__hip_bfloat162 a) { return {a.x, a.x}; }
CUHIP_BF16 __hip_bfloat162 __high2bfloat162(__hip_bfloat162 a) { return {a.y, a.y}; }
CUHIP_BF16 __hip_bfloat162 __lows2bfloat162(__hip_bfloat162 a, __hip_bfloat162 b) { return {a.x, b.x}; }
CUHIP_BF16 __hip_bfloat162 __highs2bfloat162(__hip_bfloat162 a, __hip_bfloat162 b) { return {a.y, b.y}; }
CUHIP_BF16 __hip_bfloat162 __lowhigh2highlow(__hip_bfloat162 a) { return {a.y, a.x}; }

// These take two bfloat16 values and nothing that converts to one, so `x * 2.0f` is a float product.
#define CUHIP_BF16_ONLY \
  template <class T, class = typename std::enable_if<std::is_same<T, __hip_bfloat16>::value>::type> CUHIP_BF16
#define CUHIP_BF16_ARITHMETIC(op, name, pair_name)                                                        \
  CUHIP_BF16_ONLY T operator op(T a, T b) { return (float)a op (float)b; }                                \
  CUHIP_BF16 __hip_bfloat16& operator op##=(__hip_bfloat16& a, __hip_bfloat16 b) { return a = a op b; }   \
  CUHIP_BF16 __hip_bfloat162 operator op(__hip_bfloat162 a, __hip_bfloat162 b) { return {a.x op b.x, a.y op b.y}; } \
  CUHIP_BF16 __hip_bfloat162& operator op##=(__hip_bfloat162& a, __hip_bfloat162 b) { return a = a op b; } \
  CUHIP_BF16_ONLY T name(T a, T b) { return a op b; }                                                     \
  CUHIP_BF16 __hip_bfloat162 pair_name(__hip_bfloat162 a, __hip_bfloat162 b) { return a op b; }
CUHIP_BF16_ARITHMETIC(+, __hadd, __hadd2)
CUHIP_BF16_ARITHMETIC(-, __hsub, __hsub2)
CUHIP_BF16_ARITHMETIC(*, __hmul, __hmul2)
CUHIP_BF16_ARITHMETIC(/, __hdiv, __h2div)
CUHIP_BF16_ONLY T operator-(T a) { return __ushort_as_bfloat16(a.data ^ 0x8000); }
CUHIP_BF16 __hip_bfloat162 operator-(__hip_bfloat162 a) { return {-a.x, -a.y}; }
CUHIP_BF16_ONLY T __hfma(T a, T b, T c) { return (double)(float)a * (float)b + (float)c; }
CUHIP_BF16 __hip_bfloat162 __hfma2(__hip_bfloat162 a, __hip_bfloat162 b, __hip_bfloat162 c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
CUHIP_BF16_ONLY bool __hisnan(T a) { return (a.data & 0x7fff) > 0x7f80; }
CUHIP_BF16_ONLY int __hisinf(T a) { return a.data == 0x7f80 ? 1 : a.data == 0xff80 ? -1 : 0; }

#define CUHIP_BF16_BINARY(name, pair_name, expression)                                   \
  CUHIP_BF16_ONLY T name(T left, T right) { float a = left, b = right; return expression; } \
  CUHIP_BF16 __hip_bfloat162 pair_name(__hip_bfloat162 a, __hip_bfloat162 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define CUHIP_BF16_COMPARISON(name, op)                                                  \
  CUHIP_BF16_ONLY bool name(T a, T b) { return (float)a op (float)b; }                   \
  CUHIP_BF16 __hip_bfloat162 name##2(__hip_bfloat162 a, __hip_bfloat162 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define CUHIP_BF16_UNARY(name, pair_name, expression)                                    \
  CUHIP_BF16_ONLY T name(T value) { float a = value; return expression; }                \
  CUHIP_BF16 __hip_bfloat162 pair_name(__hip_bfloat162 a) { return {name(a.x), name(a.y)}; }
// A number wins over NaN, and -0 is less than +0.
CUHIP_BF16_BINARY(__hmax, __hmax2, a != a || b > a || (b == a && __builtin_signbit(a)) ? b : a)
CUHIP_BF16_BINARY(__hmin, __hmin2, a != a || b < a || (b == a && __builtin_signbit(b)) ? b : a)
CUHIP_BF16_COMPARISON(__heq, ==)
CUHIP_BF16_COMPARISON(__hlt, <)
CUHIP_BF16_COMPARISON(__hle, <=)
CUHIP_BF16_COMPARISON(__hgt, >)
CUHIP_BF16_COMPARISON(__hge, >=)
CUHIP_BF16_ONLY bool __hne(T a, T b) { return __hlt(a, b) || __hgt(a, b); }
CUHIP_BF16_UNARY(__hneg, __hneg2, -a)
CUHIP_BF16_UNARY(__habs, __habs2, fabsf(a))
CUHIP_BF16_UNARY(hceil, h2ceil, ceilf(a))
CUHIP_BF16_UNARY(hfloor, h2floor, floorf(a))
CUHIP_BF16_UNARY(hrint, h2rint, rintf(a))
CUHIP_BF16_UNARY(htrunc, h2trunc, truncf(a))
CUHIP_BF16_UNARY(hrcp, h2rcp, 1 / a)
CUHIP_BF16_UNARY(hsqrt, h2sqrt, sqrtf(a))
CUHIP_BF16_UNARY(hrsqrt, h2rsqrt, 1 / sqrtf(a))
CUHIP_BF16_UNARY(hsin, h2sin, sinf(a))
CUHIP_BF16_UNARY(hcos, h2cos, cosf(a))
CUHIP_BF16_UNARY(hexp, h2exp, expf(a))
CUHIP_BF16_UNARY(hexp2, h2exp2, exp2f(a))
CUHIP_BF16_UNARY(hexp10, h2exp10, powf(10, a))
CUHIP_BF16_UNARY(hlog, h2log, logf(a))
CUHIP_BF16_UNARY(hlog2, h2log2, log2f(a))
CUHIP_BF16_UNARY(hlog10, h2log10, log10f(a))
#undef CUHIP_BF16_UNARY
#undef CUHIP_BF16_COMPARISON
#undef CUHIP_BF16_BINARY
#undef CUHIP_BF16_ARITHMETIC
#undef CUHIP_BF16_ONLY
#undef CUHIP_BF16
#endif
// A port keeps CUDA's name for a type that its HIP does not have.
typedef __hip_bfloat16 __nv_bfloat16, nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162, nv_bfloat162;
#if HIP_VERSION >= 60200000 || !defined(_HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_)
typedef __hip_bfloat16_raw __nv_bfloat16_raw;
typedef __hip_bfloat162_raw __nv_bfloat162_raw;
#endif
#endif

//: piece bfloat16_conversions
//: for __float2bfloat16_rn __float2bfloat16_rz __float2bfloat16_rd __float2bfloat16_ru
//: for __float2bfloat162_rn __floats2bfloat162_rn make_bfloat162 __int2bfloat16_rn __uint2bfloat16_rn
//: for __short2bfloat16_rn __ushort2bfloat16_rn __bfloat162int_rz __bfloat162int_rn
//: needs fallback bit_cast bfloat16
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __float2bfloat16_rn(float a) { return __float2bfloat16(a); }
// Drops the low bits of `a`, and steps away from zero if asked to and any were set.
__host__ __device__ inline __hip_bfloat16 cuhip_cut_to_bfloat16(float a, bool outwards) {
  unsigned bits = cuhip_bit_cast<unsigned>(a);
  return cuhip_bit_cast<__hip_bfloat16>((unsigned short)(a != a ? 0x7fff : (bits >> 16) + (outwards && bits << 16)));
}
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __float2bfloat16_rz(float a) { return cuhip_cut_to_bfloat16(a, false); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __float2bfloat16_rd(float a) { return cuhip_cut_to_bfloat16(a, a < 0); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __float2bfloat16_ru(float a) { return cuhip_cut_to_bfloat16(a, a > 0); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat162 make_bfloat162(__hip_bfloat16 a, __hip_bfloat16 b) { return {a, b}; }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat162 __floats2bfloat162_rn(float a, float b) {
  return {__float2bfloat16(a), __float2bfloat16(b)};
}
CUHIP_FALLBACK __host__ __device__ __hip_bfloat162 __float2bfloat162_rn(float a) { return __floats2bfloat162_rn(a, a); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __int2bfloat16_rn(int a) { return __double2bfloat16(a); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __uint2bfloat16_rn(unsigned a) { return __double2bfloat16(a); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __short2bfloat16_rn(short a) { return __float2bfloat16(a); }
CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __ushort2bfloat16_rn(unsigned short a) { return __float2bfloat16(a); }
CUHIP_FALLBACK __host__ __device__ int __bfloat162int_rz(__hip_bfloat16 a) {
  float x = __bfloat162float(a);
  return x != x ? 0 : x >= 2147483648.0f ? 2147483647 : x <= -2147483648.0f ? -2147483647 - 1 : (int)x;
}
CUHIP_FALLBACK __host__ __device__ int __bfloat162int_rn(__hip_bfloat16 a) {
  return __bfloat162int_rz(__float2bfloat16(__builtin_rintf(__bfloat162float(a))));
}

//: piece bfloat16_from_integers
//: for __short2bfloat16_rz __short2bfloat16_rd __short2bfloat16_ru __ushort2bfloat16_rz
//: for __ushort2bfloat16_rd __ushort2bfloat16_ru __int2bfloat16_rz __int2bfloat16_rd __int2bfloat16_ru
//: for __uint2bfloat16_rz __uint2bfloat16_rd __uint2bfloat16_ru __ll2bfloat16_rn __ll2bfloat16_rz
//: for __ll2bfloat16_rd __ll2bfloat16_ru __ull2bfloat16_rn __ull2bfloat16_rz __ull2bfloat16_rd
//: for __ull2bfloat16_ru
//: needs fallback bfloat16
// Keeps the highest 8 bits. `mode` is the second letter of a function's suffix.
template <class T>
__host__ __device__ inline __hip_bfloat16 cuhip_integer_to_bfloat16(T a, char mode) {
  bool negative = !(a > 0) && a != 0;
  unsigned long long size = negative ? 0 - (unsigned long long)a : (unsigned long long)a;
  unsigned long long step = size < 256 ? 1 : 1ull << (56 - __builtin_clzll(size)), rest = size & (step - 1);
  bool outwards = mode == 'n' ? 2 * rest > step || (2 * rest == step && size & step) : rest && mode == (negative ? 'd' : 'u');
  float rounded = (float)(size - rest) + (outwards ? (float)step : 0.0f);
  return __float2bfloat16(negative ? -rounded : rounded);
}
#define CUHIP_ROUNDED(name, T, suffix) \
  CUHIP_FALLBACK __host__ __device__ __hip_bfloat16 __##name##2bfloat16_##suffix(T a) { return cuhip_integer_to_bfloat16(a, (#suffix)[1]); }
#define CUHIP_DIRECTED(name, T) CUHIP_ROUNDED(name, T, rz) CUHIP_ROUNDED(name, T, rd) CUHIP_ROUNDED(name, T, ru)
CUHIP_DIRECTED(short, short)
CUHIP_DIRECTED(ushort, unsigned short)
CUHIP_DIRECTED(int, int)
CUHIP_DIRECTED(uint, unsigned)
CUHIP_DIRECTED(ll, long long)
CUHIP_DIRECTED(ull, unsigned long long)
CUHIP_ROUNDED(ll, long long, rn)
CUHIP_ROUNDED(ull, unsigned long long, rn)
#undef CUHIP_DIRECTED
#undef CUHIP_ROUNDED

//: piece bfloat16_to_integers
//: for __bfloat162short_rn __bfloat162short_rz __bfloat162short_rd __bfloat162short_ru __bfloat162ushort_rn
//: for __bfloat162ushort_rz __bfloat162ushort_rd __bfloat162ushort_ru __bfloat162int_rd __bfloat162int_ru
//: for __bfloat162uint_rn __bfloat162uint_rz __bfloat162uint_rd __bfloat162uint_ru __bfloat162ll_rn
//: for __bfloat162ll_rz __bfloat162ll_rd __bfloat162ll_ru __bfloat162ull_rn __bfloat162ull_rz
//: for __bfloat162ull_rd __bfloat162ull_ru __bfloat162char_rz __bfloat162uchar_rz
//: needs fallback bfloat16 whole_to_integer
#define CUHIP_ROUNDED(name, T, suffix, round)                                          \
  CUHIP_FALLBACK __host__ __device__ T __bfloat162##name##_##suffix(__hip_bfloat16 a) { \
    return cuhip_whole_to_integer<T>(__builtin_##round(__bfloat162float(a)));          \
  }
#define CUHIP_EACH_WAY(name, T)                                        \
  CUHIP_ROUNDED(name, T, rn, rintf) CUHIP_ROUNDED(name, T, rz, truncf) \
  CUHIP_ROUNDED(name, T, rd, floorf) CUHIP_ROUNDED(name, T, ru, ceilf)
CUHIP_EACH_WAY(short, short)
CUHIP_EACH_WAY(ushort, unsigned short)
CUHIP_EACH_WAY(uint, unsigned)
CUHIP_EACH_WAY(ll, long long)
CUHIP_EACH_WAY(ull, unsigned long long)
CUHIP_ROUNDED(int, int, rd, floorf)
CUHIP_ROUNDED(int, int, ru, ceilf)
CUHIP_ROUNDED(char, signed char, rz, truncf)
CUHIP_ROUNDED(uchar, unsigned char, rz, truncf)
#undef CUHIP_EACH_WAY
#undef CUHIP_ROUNDED

//: piece bfloat16_variants
//: overloads __hadd_sat __hsub_sat __hmul_sat __hfma_sat __hadd2_sat __hsub2_sat __hmul2_sat __hfma2_sat
//: overloads __hfma_relu __hfma2_relu __hmax_nan __hmin_nan htanh h2tanh htanh_approx h2tanh_approx
//: overloads __hequ2 __hneu2 __hltu2 __hleu2 __hgtu2 __hgeu2
//: with __nv_bfloat16 __nv_bfloat162 nv_bfloat16 nv_bfloat162
//: needs fallback bfloat16
#define CUHIP_ONE CUHIP_FALLBACK __device__ __hip_bfloat16
#define CUHIP_TWO CUHIP_FALLBACK __device__ __hip_bfloat162
// NaN becomes +0.
CUHIP_ONE cuhip_saturate(__hip_bfloat16 a) {
  float x = __bfloat162float(a);
  return __float2bfloat16(x > 1 ? 1 : x > 0 ? x : 0);
}
#define CUHIP_SATURATING(name)                                                                 \
  CUHIP_ONE name##_sat(__hip_bfloat16 a, __hip_bfloat16 b) { return cuhip_saturate(name(a, b)); } \
  CUHIP_TWO name##2_sat(__hip_bfloat162 a, __hip_bfloat162 b) { return {name##_sat(a.x, b.x), name##_sat(a.y, b.y)}; }
CUHIP_SATURATING(__hadd)
CUHIP_SATURATING(__hsub)
CUHIP_SATURATING(__hmul)
CUHIP_ONE __hfma_sat(__hip_bfloat16 a, __hip_bfloat16 b, __hip_bfloat16 c) { return cuhip_saturate(__hfma(a, b, c)); }
CUHIP_ONE __hfma_relu(__hip_bfloat16 a, __hip_bfloat16 b, __hip_bfloat16 c) {
  __hip_bfloat16 sum = __hfma(a, b, c);
  return __bfloat162float(sum) <= 0 ? __float2bfloat16(0) : sum;
}
CUHIP_TWO __hfma2_sat(__hip_bfloat162 a, __hip_bfloat162 b, __hip_bfloat162 c) { return {__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y)}; }
CUHIP_TWO __hfma2_relu(__hip_bfloat162 a, __hip_bfloat162 b, __hip_bfloat162 c) { return {__hfma_relu(a.x, b.x, c.x), __hfma_relu(a.y, b.y, c.y)}; }
CUHIP_ONE __hmax_nan(__hip_bfloat16 a, __hip_bfloat16 b) { return __hisnan(a) ? a : __hisnan(b) ? b : __hmax(a, b); }
CUHIP_ONE __hmin_nan(__hip_bfloat16 a, __hip_bfloat16 b) { return __hisnan(a) ? a : __hisnan(b) ? b : __hmin(a, b); }
CUHIP_ONE htanh(__hip_bfloat16 a) { return __float2bfloat16(tanhf(__bfloat162float(a))); }
CUHIP_TWO h2tanh(__hip_bfloat162 a) { return {htanh(a.x), htanh(a.y)}; }
// These hold for NaN, and give 1 or 0.
#define CUHIP_UNORDERED(name, op)                                                              \
  CUHIP_TWO name(__hip_bfloat162 a, __hip_bfloat162 b) {                                       \
    float x = __low2float(a), y = __low2float(b), z = __high2float(a), w = __high2float(b);    \
    return {__float2bfloat16(x != x || y != y || x op y), __float2bfloat16(z != z || w != w || z op w)}; \
  }
CUHIP_UNORDERED(__hequ2, ==)
CUHIP_UNORDERED(__hneu2, !=)
CUHIP_UNORDERED(__hltu2, <)
CUHIP_UNORDERED(__hleu2, <=)
CUHIP_UNORDERED(__hgtu2, >)
CUHIP_UNORDERED(__hgeu2, >=)
#undef CUHIP_UNORDERED
#undef CUHIP_SATURATING
#undef CUHIP_TWO
#undef CUHIP_ONE

//: piece bfloat16_atomic_add
//: overloads atomicAdd
//: with __nv_bfloat16 __nv_bfloat162 nv_bfloat16 nv_bfloat162
//: needs fallback narrow_atomic_add packed_atomics bfloat16
CUHIP_FALLBACK __device__ __hip_bfloat16 atomicAdd(__hip_bfloat16* address, __hip_bfloat16 value) {
  return cuhip_atomic_add<__hip_bfloat16, unsigned short>(address, value);
}
CUHIP_FALLBACK __device__ __hip_bfloat162 atomicAdd(__hip_bfloat162* address, __hip_bfloat162 value) {
#ifdef CUHIP_PACKED_ATOMICS
  return unsafeAtomicAdd(address, value);
#else
  return cuhip_atomic_add<__hip_bfloat162, unsigned>(address, value);
#endif
}

//: piece bfloat16_ldg
//: overloads __ldg
//: with __nv_bfloat16 __nv_bfloat162 nv_bfloat16 nv_bfloat162
//: needs fallback bfloat16
CUHIP_FALLBACK __device__ __hip_bfloat16 __ldg(const __hip_bfloat16* address) { return *address; }
CUHIP_FALLBACK __device__ __hip_bfloat162 __ldg(const __hip_bfloat162* address) { return *address; }
