// Integer intrinsics.

//: piece typed_min_max
//: for umin umax llmin llmax ullmin ullmax
//: needs fallback
CUHIP_FALLBACK __host__ __device__ unsigned (umin)(unsigned a, unsigned b) { return a < b ? a : b; }
CUHIP_FALLBACK __host__ __device__ unsigned (umax)(unsigned a, unsigned b) { return a > b ? a : b; }
CUHIP_FALLBACK __host__ __device__ long long (llmin)(long long a, long long b) { return a < b ? a : b; }
CUHIP_FALLBACK __host__ __device__ long long (llmax)(long long a, long long b) { return a > b ? a : b; }
CUHIP_FALLBACK __host__ __device__ unsigned long long (ullmin)(unsigned long long a, unsigned long long b) { return a < b ? a : b; }
CUHIP_FALLBACK __host__ __device__ unsigned long long (ullmax)(unsigned long long a, unsigned long long b) { return a > b ? a : b; }

//: piece dot_products
//: for __dp4a __dp2a_lo __dp2a_hi
//: needs fallback bit_cast
// The parts of `a` times as many bytes of `b`, from byte `first` on, plus `sum`.
template <class Part, class Byte>
__device__ inline unsigned cuhip_dot(unsigned a, unsigned b, unsigned first, unsigned sum) {
#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__) || defined(__gfx1030__)
  if (sizeof(Part) == 1) return (Byte)-1 < 0 ? __builtin_amdgcn_sdot4(a, b, sum, false) : __builtin_amdgcn_udot4(a, b, sum, false);
#elif defined(__GFX11__) || defined(__gfx1200__) || defined(__gfx1201__)
  if (sizeof(Part) == 1) return __builtin_amdgcn_sudot4((Byte)-1 < 0, a, (Byte)-1 < 0, b, sum, false);
#endif
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i) sum += (Part)(a >> 8 * sizeof(Part) * i) * (Byte)(b >> 8 * (first + i));
  return sum;
}
#define CUHIP_DOT(name, Part, first, Vector)                                                               \
  CUHIP_FALLBACK __device__ int name(int a, int b, int sum) { return cuhip_dot<signed Part, signed char>(a, b, first, sum); } \
  CUHIP_FALLBACK __device__ unsigned name(unsigned a, unsigned b, unsigned sum) {                          \
    return cuhip_dot<unsigned Part, unsigned char>(a, b, first, sum);                                      \
  }                                                                                                        \
  CUHIP_FALLBACK __device__ int name(Vector a, char4 b, int sum) { return name(cuhip_bit_cast<int>(a), cuhip_bit_cast<int>(b), sum); } \
  CUHIP_FALLBACK __device__ unsigned name(u##Vector a, uchar4 b, unsigned sum) {                           \
    return name(cuhip_bit_cast<unsigned>(a), cuhip_bit_cast<unsigned>(b), sum);                            \
  }
CUHIP_DOT(__dp4a, char, 0, char4)
CUHIP_DOT(__dp2a_lo, short, 0, short2)
CUHIP_DOT(__dp2a_hi, short, 2, short2)
#undef CUHIP_DOT

//: piece fns
//: for __fns
//: needs fallback
// The position of the `offset`-th set bit from `base` on, downwards if `offset` is negative.
CUHIP_FALLBACK __device__ unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
  for (int step = offset < 0 ? -1 : 1; base < 32; base += step)
    if ((mask >> base & 1) && (offset -= step) == 0) return base;
  return ~0u;
}

//: piece simd
//: needs fallback
// Defines NAME2 and NAME4, which work out `expression` for each pair of halves or bytes, x and y.
// `low` and `high` are the limits of such a part.
#define CUHIP_SIMD_PARTS(name, Part, expression)                                      \
  CUHIP_FALLBACK __device__ unsigned name(unsigned a, unsigned b) {                   \
    const int bits = 8 * sizeof(Part), mask = (1 << bits) - 1;                        \
    const int high = (Part)-1 < 0 ? mask / 2 : mask, low = high - mask;               \
    unsigned result = 0;                                                              \
    for (int shift = 0; shift < 32; shift += bits) {                                  \
      int x = (Part)(a >> shift), y = (Part)(b >> shift);                             \
      result |= (unsigned)((expression) & mask) << shift;                             \
    }                                                                                 \
    return (void)low, result;                                                         \
  }
#define CUHIP_SIMD(name, sign, expression) \
  CUHIP_SIMD_PARTS(name##2, sign short, expression) CUHIP_SIMD_PARTS(name##4, sign char, expression)

//: piece simd_arithmetic
//: for __vadd2 __vadd4 __vaddss2 __vaddss4 __vaddus2 __vaddus4 __vsub2 __vsub4
//: for __vsubss2 __vsubss4 __vsubus2 __vsubus4 __vabsdiffs2 __vabsdiffs4 __vabsdiffu2 __vabsdiffu4
//: for __vavgs2 __vavgs4 __vavgu2 __vavgu4 __vhaddu2 __vhaddu4 __vmaxs2 __vmaxs4
//: for __vmaxu2 __vmaxu4 __vmins2 __vmins4 __vminu2 __vminu4 __vneg2 __vneg4
//: for __vnegss2 __vnegss4 __vabs2 __vabs4 __vabsss2 __vabsss4 __vsads2 __vsads4
//: for __vsadu2 __vsadu4
//: needs simd
__device__ inline int cuhip_clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
CUHIP_SIMD(__vadd, unsigned, x + y)
CUHIP_SIMD(__vaddss, signed, cuhip_clamp(x + y, low, high))
CUHIP_SIMD(__vaddus, unsigned, cuhip_clamp(x + y, low, high))
CUHIP_SIMD(__vsub, unsigned, x - y)
CUHIP_SIMD(__vsubss, signed, cuhip_clamp(x - y, low, high))
CUHIP_SIMD(__vsubus, unsigned, cuhip_clamp(x - y, low, high))
CUHIP_SIMD(__vabsdiffs, signed, x > y ? x - y : y - x)
CUHIP_SIMD(__vabsdiffu, unsigned, x > y ? x - y : y - x)
CUHIP_SIMD(__vavgs, signed, (x + y + (x + y >= 0)) >> 1)
CUHIP_SIMD(__vavgu, unsigned, (x + y + 1) >> 1)
CUHIP_SIMD(__vhaddu, unsigned, (x + y) >> 1)
CUHIP_SIMD(__vmaxs, signed, x > y ? x : y)
CUHIP_SIMD(__vmaxu, unsigned, x > y ? x : y)
CUHIP_SIMD(__vmins, signed, x < y ? x : y)
CUHIP_SIMD(__vminu, unsigned, x < y ? x : y)
CUHIP_FALLBACK __device__ unsigned __vneg2(unsigned a) { return __vsub2(0, a); }
CUHIP_FALLBACK __device__ unsigned __vneg4(unsigned a) { return __vsub4(0, a); }
CUHIP_FALLBACK __device__ unsigned __vnegss2(unsigned a) { return __vsubss2(0, a); }
CUHIP_FALLBACK __device__ unsigned __vnegss4(unsigned a) { return __vsubss4(0, a); }
CUHIP_FALLBACK __device__ unsigned __vabs2(unsigned a) { return __vabsdiffs2(a, 0); }
CUHIP_FALLBACK __device__ unsigned __vabs4(unsigned a) { return __vabsdiffs4(a, 0); }
CUHIP_FALLBACK __device__ unsigned __vabsss2(unsigned a) { return __vmaxs2(a, __vnegss2(a)); }
CUHIP_FALLBACK __device__ unsigned __vabsss4(unsigned a) { return __vmaxs4(a, __vnegss4(a)); }
__device__ inline unsigned cuhip_sum2(unsigned a) { return (a & 0xffff) + (a >> 16); }
__device__ inline unsigned cuhip_sum4(unsigned a) { return cuhip_sum2((a & 0xff00ff) + (a >> 8 & 0xff00ff)); }
CUHIP_FALLBACK __device__ unsigned __vsads2(unsigned a, unsigned b) { return cuhip_sum2(__vabsdiffs2(a, b)); }
CUHIP_FALLBACK __device__ unsigned __vsads4(unsigned a, unsigned b) { return cuhip_sum4(__vabsdiffs4(a, b)); }
CUHIP_FALLBACK __device__ unsigned __vsadu2(unsigned a, unsigned b) { return cuhip_sum2(__vabsdiffu2(a, b)); }
CUHIP_FALLBACK __device__ unsigned __vsadu4(unsigned a, unsigned b) { return cuhip_sum4(__vabsdiffu4(a, b)); }

//: piece simd_comparisons
//: for __vcmpeq2 __vcmpeq4 __vcmpne2 __vcmpne4 __vcmpges2 __vcmpges4 __vcmpgeu2 __vcmpgeu4
//: for __vcmpgts2 __vcmpgts4 __vcmpgtu2 __vcmpgtu4 __vcmples2 __vcmples4 __vcmpleu2 __vcmpleu4
//: for __vcmplts2 __vcmplts4 __vcmpltu2 __vcmpltu4 __vseteq2 __vseteq4 __vsetne2 __vsetne4
//: for __vsetges2 __vsetges4 __vsetgeu2 __vsetgeu4 __vsetgts2 __vsetgts4 __vsetgtu2 __vsetgtu4
//: for __vsetles2 __vsetles4 __vsetleu2 __vsetleu4 __vsetlts2 __vsetlts4 __vsetltu2 __vsetltu4
//: needs simd
CUHIP_SIMD(__vcmpeq, unsigned, -(x == y))
CUHIP_SIMD(__vcmpne, unsigned, -(x != y))
CUHIP_SIMD(__vcmpges, signed, -(x >= y))
CUHIP_SIMD(__vcmpgeu, unsigned, -(x >= y))
CUHIP_SIMD(__vcmpgts, signed, -(x > y))
CUHIP_SIMD(__vcmpgtu, unsigned, -(x > y))
CUHIP_SIMD(__vcmples, signed, -(x <= y))
CUHIP_SIMD(__vcmpleu, unsigned, -(x <= y))
CUHIP_SIMD(__vcmplts, signed, -(x < y))
CUHIP_SIMD(__vcmpltu, unsigned, -(x < y))
CUHIP_SIMD(__vseteq, unsigned, x == y)
CUHIP_SIMD(__vsetne, unsigned, x != y)
CUHIP_SIMD(__vsetges, signed, x >= y)
CUHIP_SIMD(__vsetgeu, unsigned, x >= y)
CUHIP_SIMD(__vsetgts, signed, x > y)
CUHIP_SIMD(__vsetgtu, unsigned, x > y)
CUHIP_SIMD(__vsetles, signed, x <= y)
CUHIP_SIMD(__vsetleu, unsigned, x <= y)
CUHIP_SIMD(__vsetlts, signed, x < y)
CUHIP_SIMD(__vsetltu, unsigned, x < y)
