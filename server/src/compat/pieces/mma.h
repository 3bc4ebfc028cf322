// PTX's matrix instructions, with each element in the lane and the register that PTX gives it.

//: piece registers
//: on gpus
// A list of PTX's registers is written in braces. Each holds the bits of any number that has its size.
struct cuhip_register {
  template <class T> __device__ cuhip_register(T value) : bits(0) { __builtin_memcpy(&bits, &value, sizeof value); }
  unsigned long long bits;
};
struct cuhip_destination {
  // This one stands for PTX's `_`.
  __device__ cuhip_destination() : place(nullptr) {}
  template <class T> __device__ cuhip_destination(T& variable) : place(&variable) {}
  template <class T> __device__ void set(T value) const { if (place) __builtin_memcpy(place, &value, sizeof value); }
  void* place;
};

//: piece ldmatrix
//: for cuhip_ldmatrix cuhip_ldmatrix_trans cuhip_stmatrix cuhip_stmatrix_trans cuhip_movmatrix_trans
//: needs registers shared_address ld_st lane_order shfl lane_id
//: on gpus
// Lane 8i + r gives the address of row r of the i-th 8x8 matrix, and lane 4g + t holds elements 2t and
// 2t + 1 of row g. With `.trans`, it holds those of column g.
__device__ inline void* cuhip_matrix_element(unsigned address, unsigned matrix, unsigned row, unsigned column) {
  return cuhip_shared_pointer(cuhip_shfl_sync(~0u, address, 8 * matrix + row, 32) + 2 * column);
}
template <int Count>
__device__ inline void cuhip_ldmatrix(const cuhip_destination (&to)[Count], unsigned address) {
  unsigned g = cuhip_lane_id() % 32 / 4, t = cuhip_lane_id() % 4;
  cuhip_order_lanes();
#pragma unroll
  for (int i = 0; i < Count; ++i) to[i].set(cuhip_ld<unsigned>(cuhip_matrix_element(address, i, g, 2 * t)));
  cuhip_order_lanes();
}
template <int Count>
__device__ inline void cuhip_ldmatrix_trans(const cuhip_destination (&to)[Count], unsigned address) {
  unsigned g = cuhip_lane_id() % 32 / 4, t = cuhip_lane_id() % 4;
  cuhip_order_lanes();
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    unsigned low = cuhip_ld<unsigned short>(cuhip_matrix_element(address, i, 2 * t, g));
    unsigned high = cuhip_ld<unsigned short>(cuhip_matrix_element(address, i, 2 * t + 1, g));
    to[i].set(low | high << 16);
  }
  cuhip_order_lanes();
}
template <int Count>
__device__ inline void cuhip_stmatrix(unsigned address, const cuhip_register (&from)[Count]) {
  unsigned g = cuhip_lane_id() % 32 / 4, t = cuhip_lane_id() % 4;
  cuhip_order_lanes();
#pragma unroll
  for (int i = 0; i < Count; ++i) cuhip_st(cuhip_matrix_element(address, i, g, 2 * t), (unsigned)from[i].bits);
  cuhip_order_lanes();
}
template <int Count>
__device__ inline void cuhip_stmatrix_trans(unsigned address, const cuhip_register (&from)[Count]) {
  unsigned g = cuhip_lane_id() % 32 / 4, t = cuhip_lane_id() % 4;
  cuhip_order_lanes();
#pragma unroll
  for (int i = 0; i < 2 * Count; ++i)
    cuhip_st(cuhip_matrix_element(address, i / 2, 2 * t + i % 2, g), (unsigned short)(from[i / 2].bits >> 16 * (i % 2)));
  cuhip_order_lanes();
}
__device__ inline unsigned cuhip_movmatrix_trans(unsigned pair) {
  unsigned g = cuhip_lane_id() % 32 / 4, source = 8 * (cuhip_lane_id() % 4) + g / 2, shift = 16 * (g % 2);
  unsigned low = cuhip_shfl_sync(~0u, pair, source, 32), high = cuhip_shfl_sync(~0u, pair, source + 4, 32);
  return (low >> shift & 0xffff) | high >> shift << 16;
}

//: piece mma
//: file cuhip_mma.h
//: for cuhip_mma cuhip_mma_m8n8k4
//: needs matrix registers
//: on gpus
// PTX's `mma.sync`, with each element in the lane and the register that PTX gives it.

struct cuhip_s32 {};
struct cuhip_s32_saturated {};

// How sums are kept in registers: the type that they are computed in, and how many share a register.
template <class Kind> struct cuhip_sums;
#define CUHIP_SUMS(Kind, Sum, Bits, first, last)                                                          \
  template <> struct cuhip_sums<Kind> {                                                                   \
    typedef Sum type;                                                                                     \
    enum { per_register = 1 };                                                                            \
    __device__ static Sum addend(const cuhip_register* c, int i) { return cuhip_bit_cast<Sum>((Bits)c[i].bits); } \
    __device__ static Sum start(const cuhip_register* c, int i) { return first; }                         \
    __device__ static Sum finish(const Sum* sums, const cuhip_register* c, int i) { return (void)c, last; } \
  };
CUHIP_SUMS(cuhip_f32, float, unsigned, addend(c, i), sums[i])
CUHIP_SUMS(cuhip_f64, double, unsigned long long, addend(c, i), sums[i])
CUHIP_SUMS(cuhip_s32, int, unsigned, addend(c, i), sums[i])
CUHIP_SUMS(cuhip_s32_saturated, int, unsigned, 0 * addend(c, i), cuhip_saturated_sum(sums[i], addend(c, i)))
#undef CUHIP_SUMS
template <> struct cuhip_sums<cuhip_f16> {
  typedef float type;
  enum { per_register = 2 };
  __device__ static float start(const cuhip_register* c, int i) { return cuhip_from_f16((unsigned)c[i / 2].bits >> 16 * (i % 2)); }
  __device__ static unsigned finish(const float* sums, const cuhip_register*, int i) {
    return cuhip_to_f16(sums[2 * i]) | (unsigned)cuhip_to_f16(sums[2 * i + 1]) << 16;
  }
};

// All that a lane has of a row or a column.
template <class Element, int Registers> struct cuhip_line { typedef unsigned long long type; };
template <class Element> struct cuhip_line<Element, 1> { typedef unsigned type; };
template <> struct cuhip_line<cuhip_f64, 1> { typedef unsigned long long type; };

template <class A, class B, class Sum, class Word, int Halves>
__device__ inline bool cuhip_mma_natively(long, Sum*, const Word (&)[Halves], Word) { return false; }

#ifdef CUHIP_USES_MFMA
// One 16x16 product serves both warps of the wavefront. Its columns are the eight rows of each warp's A,
// its rows are the columns of both warps' B, and the half that mixes the two warps is not used.
template <class A, class B, class Sum, class Word, int Halves, class Sums = typename cuhip_mfma<A, B>::Sums>
__device__ inline bool cuhip_mma_natively(int, Sum* sums, const Word (&a)[Halves], Word b) {
  if (__builtin_expect(!cuhip_is_whole_wavefront(), false)) return false;
  unsigned lane = __lane_id(), line = lane % 16, quarter = lane / 16;
  Word column = cuhip_read_lane(b, 32 * (line / 2 % 2) + 8 * (line / 4) + 4 * (line % 2) + quarter, 64);
#pragma unroll
  for (int half = 0; half < Halves; ++half) {
    Sums both = cuhip_mfma<A, B>::tile(column, cuhip_read_lane(a[half], 4 * line + quarter, 64), Sums());
    Sum own[2] = {line < 8 ? both[0] : both[2], line < 8 ? both[1] : both[3]};
    // Integers wrap around.
    for (int i = 0; i < 2; ++i) sums[2 * half + i] += (decltype(Sum() + 0u))cuhip_read_lane(own[i], 16 * (lane % 4) + lane / 4, 64);
  }
  return true;
}
#endif

// The numbers of registers tell the shape. Those of A alternate between its upper and lower eight rows.
template <class Kind, class A, class B = A, int CountD, int CountA, int CountB>
__device__ inline void cuhip_mma(const cuhip_destination (&d)[CountD], const cuhip_register (&a)[CountA],
                                 const cuhip_register (&b)[CountB], const cuhip_register (&c)[CountD]) {
  typedef typename cuhip_line<A, CountB>::type Word;
  const int halves = CountA / CountB;
  typename cuhip_sums<Kind>::type sums[2 * halves];
  Word rows[halves], column = (Word)(b[0].bits | (CountB == 2 ? b[CountB - 1].bits << 32 : 0));
#pragma unroll
  for (int i = 0; i < halves; ++i) rows[i] = (Word)(a[i].bits | (CountB == 2 ? a[CountA - halves + i].bits << 32 : 0));
#pragma unroll
  for (int i = 0; i < 2 * halves; ++i) sums[i] = cuhip_sums<Kind>::start(c, i);
  if (!cuhip_mma_natively<A, B>(0, sums, rows, column)) {
#pragma unroll
    for (int i = 0; i < halves; ++i) cuhip_add_8x8<A, B>(sums + 2 * i, rows[i], column);
  }
#pragma unroll
  for (int i = 0; i < CountD; ++i) d[i].set(cuhip_sums<Kind>::finish(sums, c, i));
}

// Volta's shape: four 8x8 products, each in the lanes 4q to 4q + 3 and 4q + 16 to 4q + 19.
enum cuhip_matrix_order { cuhip_row_major, cuhip_col_major };
__device__ inline float cuhip_volta_element(unsigned long long elements, bool lane_has_line, unsigned line, unsigned k) {
  unsigned source = (cuhip_lane_id() & 12) + 16 * (line / 4) + (lane_has_line ? line % 4 : k);
  return cuhip_from_f16((unsigned)(cuhip_from_lane(elements, source) >> 16 * (lane_has_line ? k : line % 4)));
}
template <class Kind, cuhip_matrix_order OrderA, cuhip_matrix_order OrderB, int CountD>
__device__ inline void cuhip_mma_m8n8k4(const cuhip_destination (&d)[CountD], const cuhip_register (&a)[2],
                                        const cuhip_register (&b)[2], const cuhip_register (&c)[CountD]) {
  const bool are_halves = cuhip_sums<Kind>::per_register == 2;
  unsigned lane = cuhip_lane_id() % 32;
  float sums[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) sums[i] = cuhip_sums<Kind>::start(c, i);
#pragma unroll 1
  for (unsigned k = 0; k < 4; ++k) {
#pragma unroll
    for (unsigned i = 0; i < 8; ++i) {
      unsigned row = 4 * (lane / 16) + (are_halves ? lane % 4 : (lane & 1) + (i & 2));
      unsigned column = are_halves ? i : (i & 5) + (lane & 2);
      sums[i] = fmaf(cuhip_volta_element(a[0].bits | a[1].bits << 32, OrderA == cuhip_row_major, row, k),
                     cuhip_volta_element(b[0].bits | b[1].bits << 32, OrderB == cuhip_col_major, column, k), sums[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < CountD; ++i) d[i].set(cuhip_sums<Kind>::finish(sums, c, i));
}
