// Functions that HIP has, with other results than CUDA's.

//: piece unfused
//: corrects __fadd_rn __fsub_rn __fmul_rn __dadd_rn __dsub_rn __dmul_rn
//: on all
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
//: on all
__host__ __device__ inline unsigned short cuhip_nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__host__ __device__ inline unsigned cuhip_nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__host__ __device__ inline unsigned long long cuhip_nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

//: piece half_to_integer
//: corrects __half2short_rn __half2short_rd __half2short_ru __half2ushort_rn __half2ushort_ru
//: corrects __half2int_rn __half2int_rd __half2int_ru __half2uint_rn __half2uint_ru
//: corrects __half2ll_rn __half2ll_rd __half2ll_ru __half2ll_rz __half2ull_rn __half2ull_rd __half2ull_ru __half2ull_rz
//: needs half whole_to_integer
//: on all
// HIP's all truncate.
#define CUHIP_FROM_HALF(T, name, whole) \
  __host__ __device__ inline T cuhip_half2##name(__half a) { return cuhip_whole_to_integer<T>(__builtin_##whole(__half2float(a))); }
#define CUHIP_EACH_WAY(T, name)                                           \
  CUHIP_FROM_HALF(T, name##_rn, rintf) CUHIP_FROM_HALF(T, name##_rz, truncf) \
  CUHIP_FROM_HALF(T, name##_rd, floorf) CUHIP_FROM_HALF(T, name##_ru, ceilf)
CUHIP_EACH_WAY(short, short)
CUHIP_EACH_WAY(unsigned short, ushort)
CUHIP_EACH_WAY(int, int)
CUHIP_EACH_WAY(unsigned, uint)
CUHIP_EACH_WAY(long long, ll)
CUHIP_EACH_WAY(unsigned long long, ull)
#undef CUHIP_EACH_WAY
#undef CUHIP_FROM_HALF

//: piece half_from_integer
//: corrects __short2half_rz __short2half_rd __short2half_ru __ushort2half_rz __ushort2half_rd __ushort2half_ru
//: corrects __int2half_rz __int2half_rd __int2half_ru __uint2half_rz __uint2half_rd __uint2half_ru
//: corrects __ll2half_rz __ll2half_rd __ll2half_ru __ull2half_rz __ull2half_rd __ull2half_ru
//: needs half
//: on all
// HIP's all round to the nearest. A float holds every integer in the range of half exactly.
#define CUHIP_TO_HALF(T, name, way) \
  __host__ __device__ inline __half cuhip_##name##2half##way(T a) { return __float2half##way((float)a); }
#define CUHIP_EACH_WAY(T, name) CUHIP_TO_HALF(T, name, _rz) CUHIP_TO_HALF(T, name, _rd) CUHIP_TO_HALF(T, name, _ru)
CUHIP_EACH_WAY(short, short)
CUHIP_EACH_WAY(unsigned short, ushort)
CUHIP_EACH_WAY(int, int)
CUHIP_EACH_WAY(unsigned, uint)
CUHIP_EACH_WAY(long long, ll)
CUHIP_EACH_WAY(unsigned long long, ull)
#undef CUHIP_EACH_WAY
#undef CUHIP_TO_HALF

//: piece half_comparisons
//: corrects __hne __hisinf __hne2 __hgt2 __hisnan2 __hbne2 __hbneu2 __hbequ2 __hbltu2 __hbleu2 __hbgtu2 __hbgeu2
//: on all
// For half and bfloat16 alike. HIP's take NaN otherwise, and two of its pairs mix up their halves.
#define CUHIP_FOR_ANY template <class T> __host__ __device__ inline
template <class A, class B>
__host__ __device__ inline bool cuhip_hne(A a, B b) { return __hlt(a, b) || __hgt(a, b); }
CUHIP_FOR_ANY int cuhip_hisinf(T a) { return !__hisinf(a) ? 0 : __hlt(a, T()) ? -1 : 1; }
CUHIP_FOR_ANY T cuhip_ones_where(bool low, bool high) {
  T zeros = T(), result = __heq2(zeros, zeros);
  if (!low) result.x = zeros.x;
  if (!high) result.y = zeros.y;
  return result;
}
CUHIP_FOR_ANY T cuhip_hne2(T a, T b) { return cuhip_ones_where<T>(cuhip_hne(a.x, b.x), cuhip_hne(a.y, b.y)); }
CUHIP_FOR_ANY T cuhip_hgt2(T a, T b) { return cuhip_ones_where<T>(__hgt(a.x, b.x), __hgt(a.y, b.y)); }
CUHIP_FOR_ANY T cuhip_hisnan2(T a) { return cuhip_ones_where<T>(__hisnan(a.x), __hisnan(a.y)); }
#define CUHIP_BOTH_HALVES(name, test) CUHIP_FOR_ANY bool name(T a, T b) { return test(a.x, b.x) && test(a.y, b.y); }
CUHIP_BOTH_HALVES(cuhip_hbne2, cuhip_hne)
CUHIP_BOTH_HALVES(cuhip_hbneu2, !__heq)
CUHIP_BOTH_HALVES(cuhip_hbequ2, !cuhip_hne)
CUHIP_BOTH_HALVES(cuhip_hbltu2, !__hge)
CUHIP_BOTH_HALVES(cuhip_hbleu2, !__hgt)
CUHIP_BOTH_HALVES(cuhip_hbgtu2, !__hle)
CUHIP_BOTH_HALVES(cuhip_hbgeu2, !__hlt)
#undef CUHIP_BOTH_HALVES
#undef CUHIP_FOR_ANY

//: piece half_saturation
//: corrects __hadd_sat __hsub_sat __hmul_sat __hfma_sat __hadd2_sat __hsub2_sat __hmul2_sat __hfma2_sat
//: on all
// For half and bfloat16 alike. HIP's keep NaN and -0, which become +0 in CUDA.
template <class T> __host__ __device__ inline T cuhip_positive(T a) { return __hgt(a, T()) ? a : T(); }
template <class T> __host__ __device__ inline T cuhip_positive2(T a) { return a.x = cuhip_positive(a.x), a.y = cuhip_positive(a.y), a; }
#define CUHIP_SATURATED(name, positive)                                         \
  template <class... T>                                                         \
  __host__ __device__ inline auto cuhip_##name(T... a) -> decltype(__##name(a...)) { return positive(__##name(a...)); }
#define CUHIP_ONE_AND_TWO(name) CUHIP_SATURATED(name##_sat, cuhip_positive) CUHIP_SATURATED(name##2_sat, cuhip_positive2)
CUHIP_ONE_AND_TWO(hadd)
CUHIP_ONE_AND_TWO(hsub)
CUHIP_ONE_AND_TWO(hmul)
CUHIP_ONE_AND_TWO(hfma)
#undef CUHIP_ONE_AND_TWO
#undef CUHIP_SATURATED

//: piece saturate
//: corrects __saturatef
//: on all
// HIP's keeps NaN, which becomes 0 in CUDA.
__device__ inline float cuhip_saturatef(float x) { return x > 0 ? fminf(x, 1.0f) : 0.0f; }

//: piece exact_sad
//: corrects __sad
//: on all
// HIP's difference overflows.
__device__ inline unsigned cuhip_sad(int a, int b, unsigned sum) { return sum + (a > b ? (unsigned)a - b : (unsigned)b - a); }

//: piece exact_rsqrt
//: corrects __frsqrt_rn
//: on all
// HIP's is an approximation, which takes a denormal for 0.
__device__ inline float cuhip_frsqrt_rn(float x) { return (float)rsqrt((double)x); }

//: piece special_values
//: corrects ilogb ilogbf jn jnf yn ynf cyl_bessel_i1
//: on all
// HIP's give other results at NaN, near 0, and for a negative argument.
#define CUHIP_AT_EDGES(T, f)                                                                               \
  __host__ __device__ inline int cuhip_ilogb##f(T x) { return x != x ? -2147483647 - 1 : ilogb##f(x); }    \
  __host__ __device__ inline T cuhip_jn##f(int n, T x) { return x == 0 && n > 1 ? 0 : jn##f(n, x); }       \
  __host__ __device__ inline T cuhip_yn##f(int n, T x) {                                                   \
    T y = yn##f(n, x);                                                                                     \
    return n > 1 && (x == 0 || (y != y && x > 0)) ? -(T)INFINITY : y;                                       \
  }
CUHIP_AT_EDGES(double, )
CUHIP_AT_EDGES(float, f)
#undef CUHIP_AT_EDGES
template <class = void> __host__ __device__ inline float cuhip_jn(int n, float x) { return cuhip_jnf(n, x); }
template <class = void> __host__ __device__ inline float cuhip_yn(int n, float x) { return cuhip_ynf(n, x); }
__device__ inline double cuhip_cyl_bessel_i1(double x) { return copysign(cyl_bessel_i1(fabs(x)), x); }
template <class = void> __device__ inline float cuhip_cyl_bessel_i1(float x) { return cyl_bessel_i1f(x); }
