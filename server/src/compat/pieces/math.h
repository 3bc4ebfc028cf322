// Overloads and math functions that nvcc supplies.

//: piece min_max
//: for min max
//: needs fallback
// CUDA's overloads. On the host HIP has only those for int, which would truncate all the others.
#define CUHIP_MIN_MAX(Result, A, B)                                                                          \
  CUHIP_FALLBACK __host__ __device__ Result(min)(A a, B b) { return (Result)b < (Result)a || a != a ? (Result)b : (Result)a; } \
  CUHIP_FALLBACK __host__ __device__ Result(max)(A a, B b) { return (Result)b > (Result)a || a != a ? (Result)b : (Result)a; }
#define CUHIP_MIXED_MIN_MAX(Wide, Other) \
  CUHIP_MIN_MAX(Wide, Wide, Wide) CUHIP_MIN_MAX(Wide, Wide, Other) CUHIP_MIN_MAX(Wide, Other, Wide)
CUHIP_MIXED_MIN_MAX(unsigned, int)
CUHIP_MIXED_MIN_MAX(unsigned long, long)
CUHIP_MIXED_MIN_MAX(unsigned long long, long long)
CUHIP_MIXED_MIN_MAX(double, float)
CUHIP_MIN_MAX(long, long, long)
CUHIP_MIN_MAX(long long, long long, long long)
CUHIP_MIN_MAX(float, float, float)
#undef CUHIP_MIXED_MIN_MAX
#undef CUHIP_MIN_MAX

//: piece host_math
//: host rsqrt rsqrtf rcbrt rcbrtf normcdf normcdff sinpi sinpif cospi cospif sincospi sincospif
//: needs fallback
// HIP has these for the device only.
CUHIP_FALLBACK __host__ double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
CUHIP_FALLBACK __host__ double rcbrt(double x) { return 1 / __builtin_cbrt(x); }
CUHIP_FALLBACK __host__ double normcdf(double x) {
  // The lower tail magnifies the rounding error of the argument, so the slope times that error is taken off.
  const double root_high = 0.70710678118654757, root_low = -4.8336466567264567e-17;
  double t = -x * root_high, error = x < 0 && x > -40 ? __builtin_fma(-x, root_high, -t) - x * root_low : 0;
  return (__builtin_erfc(t) - error * 1.1283791670955126 * __builtin_exp(-t * t)) / 2;
}
CUHIP_FALLBACK __host__ void sincospi(double x, double* sine, double* cosine) {
  // Whole quarter turns are taken out exactly, so that sinpi(1) is 0.
  double turn = __builtin_fmod(x, 2), quarters = __builtin_rint(2 * turn);
  double angle = (turn - quarters / 2) * 3.14159265358979323846, s = __builtin_sin(angle), c = __builtin_cos(angle);
  const double circle[] = {s, c, 0 - s, 0 - c};
  int quarter = quarters == quarters ? (int)quarters : 0;
  *sine = circle[quarter & 3], *cosine = circle[(quarter + 1) & 3];
  if (*sine == 0) *sine = __builtin_copysign(0, x);
}
CUHIP_FALLBACK __host__ double sinpi(double x) { double s, c; return sincospi(x, &s, &c), s; }
CUHIP_FALLBACK __host__ double cospi(double x) { double s, c; return sincospi(x, &s, &c), c; }
CUHIP_FALLBACK __host__ float rsqrtf(float x) { return (float)rsqrt((double)x); }
CUHIP_FALLBACK __host__ float rcbrtf(float x) { return (float)rcbrt((double)x); }
CUHIP_FALLBACK __host__ float normcdff(float x) { return (float)normcdf((double)x); }
CUHIP_FALLBACK __host__ float sinpif(float x) { return (float)sinpi((double)x); }
CUHIP_FALLBACK __host__ float cospif(float x) { return (float)cospi((double)x); }
CUHIP_FALLBACK __host__ void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
CUHIP_FALLBACK __host__ float rsqrt(float x) { return rsqrtf(x); }
CUHIP_FALLBACK __host__ float rcbrt(float x) { return rcbrtf(x); }
CUHIP_FALLBACK __host__ float normcdf(float x) { return normcdff(x); }
CUHIP_FALLBACK __host__ float sinpi(float x) { return sinpif(x); }
CUHIP_FALLBACK __host__ float cospi(float x) { return cospif(x); }

//: piece fast_tanh
//: for __tanhf
//: needs fallback
CUHIP_FALLBACK __device__ float __tanhf(float x) { return tanhf(x); }

//: piece directed_rounding
//: for __fadd_rd __fadd_ru __fadd_rz __fsub_rd __fsub_ru __fsub_rz __fmul_rd __fmul_ru __fmul_rz
//: for __fdiv_rd __fdiv_ru __fdiv_rz __frcp_rd __frcp_ru __frcp_rz __fsqrt_rd __fsqrt_ru __fsqrt_rz
//: for __dadd_rd __dadd_ru __dadd_rz __dsub_rd __dsub_ru __dsub_rz __dmul_rd __dmul_ru __dmul_rz
//: for __ddiv_rd __ddiv_ru __ddiv_rz __drcp_rd __drcp_ru __drcp_rz __dsqrt_rd __dsqrt_ru __dsqrt_rz
//: needs fallback
// Each operation rounds to the nearest, works out exactly on which side the true result lies, and
// takes one step if that is the wanted side. `way` is -1 for down, 1 for up and 0 for towards zero.
// Fast-math flags break this.
template <class T>
__device__ inline T cuhip_round(T nearest, double excess, int way) {
  if (way == 0) way = nearest > 0 ? -1 : nearest < 0;
  return way != 0 && (way > 0 ? excess > 0 : excess < 0) ? nextafter(nearest, way * (T)INFINITY) : nearest;
}
// A number with the sign of a * b - c. Scaling keeps it from vanishing.
__device__ inline double cuhip_product_excess(double a, double b, double c) {
  int a_power, b_power;
  a = frexp(a, &a_power), b = frexp(b, &b_power);
  return fma(a, b, -ldexp(c, -a_power - b_power));
}
template <class T>
__device__ inline T cuhip_add(T a, T b, int way) {
#pragma clang fp contract(off)
  // Rounding down gives an exact zero a minus sign.
  T sum = way < 0 ? -(-a - b) : a + b;
  T larger = fabs(a) < fabs(b) ? b : a, smaller = fabs(a) < fabs(b) ? a : b;
  return cuhip_round(sum, smaller - (sum - larger), way);
}
template <class T>
__device__ inline T cuhip_multiply(T a, T b, int way) {
#pragma clang fp contract(off)
  return cuhip_round(a * b, cuhip_product_excess(a, b, a * b), way);
}
template <class T>
__device__ inline T cuhip_divide(T a, T b, int way) {
  int a_power, b_power;
  double top = frexp((double)a, &a_power), bottom = frexp((double)b, &b_power);
  double rest = fma(-ldexp((double)(a / b), b_power - a_power), bottom, top);
  return cuhip_round(a / b, b < 0 ? -rest : rest, way);
}
template <class T>
__device__ inline T cuhip_root(T a, int way) {
  T root = (T)sqrt((double)a);
  return cuhip_round(root, -cuhip_product_excess(root, root, a), way);
}
#define CUHIP_ROUNDED(T, start, end, way)                                                            \
  CUHIP_FALLBACK __device__ T start##add##end(T a, T b) { return cuhip_add(a, b, way); }             \
  CUHIP_FALLBACK __device__ T start##sub##end(T a, T b) { return cuhip_add(a, -b, way); }            \
  CUHIP_FALLBACK __device__ T start##mul##end(T a, T b) { return cuhip_multiply(a, b, way); }        \
  CUHIP_FALLBACK __device__ T start##div##end(T a, T b) { return cuhip_divide(a, b, way); }          \
  CUHIP_FALLBACK __device__ T start##rcp##end(T a) { return cuhip_divide((T)1, a, way); }            \
  CUHIP_FALLBACK __device__ T start##sqrt##end(T a) { return cuhip_root(a, way); }
CUHIP_ROUNDED(float, __f, _rd, -1)
CUHIP_ROUNDED(float, __f, _ru, 1)
CUHIP_ROUNDED(float, __f, _rz, 0)
CUHIP_ROUNDED(double, __d, _rd, -1)
CUHIP_ROUNDED(double, __d, _ru, 1)
CUHIP_ROUNDED(double, __d, _rz, 0)
#undef CUHIP_ROUNDED

//: piece float_sincos
//: overloads sincos sincospi
//: pointing float
//: needs fallback
CUHIP_FALLBACK __device__ void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
CUHIP_FALLBACK __device__ void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

//: piece float_math
//: overloads rsqrt rcbrt exp10 sinpi cospi erfinv erfcinv erfcx normcdf normcdfinv j0 j1 y0 y1 cyl_bessel_i0
//: needs fallback
// HIP has these for double alone, which would take the arithmetic around them to double too.
#define CUHIP_FOR_FLOAT(name) CUHIP_FALLBACK __device__ float name(float x) { return name##f(x); }
CUHIP_FOR_FLOAT(rsqrt) CUHIP_FOR_FLOAT(rcbrt) CUHIP_FOR_FLOAT(exp10) CUHIP_FOR_FLOAT(sinpi) CUHIP_FOR_FLOAT(cospi)
CUHIP_FOR_FLOAT(erfinv) CUHIP_FOR_FLOAT(erfcinv) CUHIP_FOR_FLOAT(erfcx) CUHIP_FOR_FLOAT(normcdf) CUHIP_FOR_FLOAT(normcdfinv)
CUHIP_FOR_FLOAT(j0) CUHIP_FOR_FLOAT(j1) CUHIP_FOR_FLOAT(y0) CUHIP_FOR_FLOAT(y1) CUHIP_FOR_FLOAT(cyl_bessel_i0)
#undef CUHIP_FOR_FLOAT
