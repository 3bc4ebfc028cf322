// NVIDIA's `<mma.h>`.

//: piece wmma
//: file cuhip_wmma.h
//: for nvcuda::wmma
//: needs matrix lane_order
//: on gpus
// `nvcuda::wmma` for warps of 32 lanes. No lane reads from the other half of its wavefront.
//
// Of the two factors, one is the lanes' own: a lane has a whole row of A, or in the shape 8x32 a whole
// column of B. The other is shared: sixteen lanes have eight of its lines, half a line each. A lane sums
// the products of its own line with those eight. Doubles are in the layout of PTX's `mma.sync`.
// As in CUDA, `x[]` is for what treats all elements alike. Their order is not NVIDIA's.
#ifndef __HIP__
#include <mma.h>
#else
#include <hip/hip_fp16.h>
#include <type_traits>

namespace nvcuda {
namespace wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision { struct tf32; }

__device__ inline float __float_to_tf32(float x) { return cuhip_tf32_away(x); }

namespace cuhip {
// What is left of the 16-bit types is bfloat16, whose header a project need not include.
template <class T> struct element { typedef T stored; typedef cuhip_bf16 format; };
template <> struct element<__half> { typedef __half stored; typedef cuhip_f16 format; };
template <> struct element<precision::tf32> { typedef float stored; typedef cuhip_tf32 format; };
template <> struct element<signed char> { typedef signed char stored; typedef cuhip_s8 format; };
template <> struct element<unsigned char> { typedef unsigned char stored; typedef cuhip_u8 format; };

// A lane's elements lie side by side in a row or a column of the matrix.
template <class Use, int M, int N, int K> struct part {
  static constexpr bool is_a = ::std::is_same<Use, matrix_a>::value, is_b = ::std::is_same<Use, matrix_b>::value;
  static constexpr bool is_sum = !is_a && !is_b, is_of_doubles = K == 4, own_is_a = M >= N;
  static constexpr int count = is_of_doubles ? 1 + is_sum : is_sum ? 8 : is_a == own_is_a ? K : K / 2;
  static constexpr bool is_in_row = is_sum ? own_is_a : is_a;
  static_assert((M * N == 256 && M >= 8 && N >= 8 && K == 16) || (M == 16 && N == 16 && K == 8) || (M == 8 && N == 8 && K == 4),
                "wmma has no such shape");

  // `line` counts across the lane's elements, and `start` along them.
  __device__ static size_t offset(bool is_row_major, unsigned stride) {
    unsigned lane = __lane_id() % 32, own = M == N ? lane % 16 : lane, first_shared = M == N ? lane / 16 * 8 : 0;
    unsigned line = is_of_doubles ? lane / 4 : is_sum || count == K ? own : first_shared + lane % 8;
    unsigned start = is_of_doubles ? lane % 4 * count : is_sum ? first_shared : count == K ? 0 : lane / 8 % 2 * count;
    return is_row_major == is_in_row ? (size_t)line * stride + start : (size_t)start * stride + line;
  }
};

// CUDA wants the start of each row aligned to 16 bytes.
template <class T, int Count> struct __attribute__((may_alias)) run {
  alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) char bytes[sizeof(T) * Count];
};
}  // namespace cuhip

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  typedef T element_type;
  typedef typename cuhip::element<T>::stored storage_element_type;
  enum : int { num_elements = cuhip::part<Use, M, N, K>::count, num_storage_elements = num_elements };
  alignas(8) storage_element_type x[num_elements];
};

template <class Use, int M, int N, int K, class T, class Layout>
__device__ inline void fill_fragment(fragment<Use, M, N, K, T, Layout>& to, const typename cuhip::element<T>::stored& value) {
#pragma unroll
  for (auto& element : to.x) element = value;
}

namespace cuhip {
template <class Part, class T, int Count>
__device__ inline void load_part(T (&to)[Count], const T* from, unsigned stride, bool is_row_major) {
  from += Part::offset(is_row_major, stride);
  cuhip_order_lanes();
  if (is_row_major == Part::is_in_row) {
    __builtin_memcpy((void*)to, (const run<T, Count>*)from, sizeof to);
  } else {
#pragma unroll
    for (int i = 0; i < Count; ++i) __builtin_memcpy((void*)(to + i), from + (size_t)i * stride, sizeof(T));
  }
  cuhip_order_lanes();
}
}  // namespace cuhip

template <class Use, int M, int N, int K, class T, class Layout>
__device__ inline void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& to, const typename cuhip::element<T>::stored* from, unsigned stride) {
  static_assert(!::std::is_void<Layout>::value, "an accumulator is loaded with a layout");
  cuhip::load_part<cuhip::part<Use, M, N, K>>(to.x, from, stride, ::std::is_same<Layout, row_major>::value);
}

template <int M, int N, int K, class T>
__device__ inline void load_matrix_sync(fragment<accumulator, M, N, K, T>& to, const typename cuhip::element<T>::stored* from, unsigned stride, layout_t layout) {
  cuhip::load_part<cuhip::part<accumulator, M, N, K>>(to.x, from, stride, layout == mem_row_major);
}

template <int M, int N, int K, class T>
__device__ inline void store_matrix_sync(typename cuhip::element<T>::stored* to, const fragment<accumulator, M, N, K, T>& from, unsigned stride, layout_t layout) {
  typedef cuhip::part<accumulator, M, N, K> Part;
  to += Part::offset(layout == mem_row_major, stride);
  cuhip_order_lanes();
  if ((layout == mem_row_major) == Part::is_in_row) {
    __builtin_memcpy((cuhip::run<T, Part::count>*)to, (const void*)from.x, sizeof from.x);
  } else {
#pragma unroll
    for (int i = 0; i < Part::count; ++i) __builtin_memcpy((void*)(to + (size_t)i * stride), from.x + i, sizeof(T));
  }
  cuhip_order_lanes();
}

namespace cuhip {
template <int Count> struct words { unsigned word[Count]; };

// Each of these adds the products with a matrix instruction, and tells whether it could.
template <class Format, bool IsSquare, class Sum, class Own, class Shared>
__device__ inline bool add_natively(long, Sum*, const Own&, const Shared&) { return false; }

#ifdef CUHIP_USES_MFMA
template <class Format, bool IsSquare, class Sum, int Half, class Sums = typename cuhip_mfma<Format, Format>::Sums>
__device__ inline bool add_natively(int, Sum* sums, const words<2 * Half>& own, const words<Half>& shared) {
  // In a block of one warp, the other lanes have no thread.
  if (__builtin_expect(!cuhip_is_whole_wavefront() && blockDim.x * blockDim.y * blockDim.z != 32, false)) return false;
  typedef cuhip_mfma<Format, Format> Mfma;
  auto pair = [](const unsigned* low) { return low[0] | (unsigned long long)low[1] << 32; };
  Sums first = {sums[0], sums[1], sums[2], sums[3]}, second = {sums[4], sums[5], sums[6], sums[7]};
#pragma unroll
  for (int i = 0; i < Half; i += 2) {
    first = Mfma::template quads<0>(pair(shared.word + i), pair(own.word + i), first);
    second = Mfma::template quads<1>(pair(shared.word + i), pair(own.word + i), second);
    first = Mfma::template quads<2>(pair(shared.word + i), pair(own.word + Half + i), first);
    second = Mfma::template quads<3>(pair(shared.word + i), pair(own.word + Half + i), second);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) sums[i] = first[i], sums[4 + i] = second[i];
  return true;
}
#elif (defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__) || defined(__gfx1103__) || defined(__gfx1150__) || \
       defined(__gfx1151__) || defined(__gfx1200__) || defined(__gfx1201__)) && __clang_major__ >= 19
#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) && !defined(__GFX12__)
// RDNA 3 takes a whole line from each lane, and its two half-waves sum the even and the odd lines.
#define CUHIP_WMMA(type) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32
__device__ inline void native_operands(words<8>& left, words<8>& right, const words<8>& own, const words<4>& shared) {
  unsigned lane = __lane_id(), holder = lane % 2 * 16 + lane % 16 / 2;
#pragma unroll
  for (int i = 0; i < 8; ++i) left.word[i] = cuhip_from_lane(shared.word[i % 4], holder + i / 4 * 8);
  right = own;
}
typedef words<8> native_operand;
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12) && defined(__GFX12__)
// RDNA 4 takes half a line from each lane, and its two half-waves sum the first and the last eight lines.
#define CUHIP_WMMA(type) __builtin_amdgcn_wmma_f32_16x16x16_##type##_w32_gfx12
__device__ inline void native_operands(words<4>& left, words<4>& right, const words<8>& own, const words<4>& shared) {
  unsigned lane = __lane_id();
  left = cuhip_from_lane(shared, lane % 16 / 8 * 16 + lane / 16 * 8 + lane % 8);
#pragma unroll
  for (int i = 0; i < 4; ++i) right.word[i] = lane < 16 ? own.word[i] : own.word[4 + i];
}
typedef words<4> native_operand;
#endif
#ifdef CUHIP_WMMA
typedef float native_sums __attribute__((ext_vector_type(8)));
typedef _Float16 native_f16 __attribute__((ext_vector_type(sizeof(native_operand) / 2)));
typedef short native_bf16 __attribute__((ext_vector_type(sizeof(native_operand) / 2)));
template <class Format, bool IsSquare, class = typename ::std::enable_if<IsSquare && !::std::is_same<Format, cuhip_tf32>::value>::type>
__device__ inline bool add_natively(int, float* sums, const words<8>& own, const words<4>& shared) {
  native_operand left, right;
  native_operands(left, right, own, shared);
  native_sums all;
  __builtin_memcpy(&all, sums, sizeof all);
  all = ::std::is_same<Format, cuhip_f16>::value
            ? CUHIP_WMMA(f16)(cuhip_bit_cast<native_f16>(left), cuhip_bit_cast<native_f16>(right), all)
            : CUHIP_WMMA(bf16)(cuhip_bit_cast<native_bf16>(left), cuhip_bit_cast<native_bf16>(right), all);
  __builtin_memcpy(sums, &all, sizeof all);
  return true;
}
#undef CUHIP_WMMA
#endif
#endif

template <class Format, bool IsSquare, class Sum, int Half>
__device__ inline void add_products(Sum (&sums)[8], const words<2 * Half>& own, const words<Half>& shared) {
  if (add_natively<Format, IsSquare>(0, sums, own, shared)) return;
  // The sums take turns in the first register, so that the loop can stay short.
#pragma unroll 1
  for (unsigned line = 0; line < 8; ++line) {
    Sum sum = sums[0];
#pragma unroll
    for (int i = 0; i < 2 * Half; ++i)
      sum = cuhip_products(Format(), Format(), own.word[i], cuhip_read_lane(shared.word[i % Half], line + i / Half * 8, 16), sum);
#pragma unroll
    for (int i = 0; i < 7; ++i) sums[i] = sums[i + 1];
    sums[7] = sum;
  }
}

// The factors are given in either order. The larger is the lanes' own.
template <class Format, bool IsSquare, class Sum, int Half>
__device__ inline void add_products(Sum (&sums)[8], const words<Half>& shared, const words<2 * Half>& own) {
  add_products<Format, IsSquare>(sums, own, shared);
}

template <class T, int Count>
__device__ inline words<sizeof(T) * Count / 4> words_of(const T (&elements)[Count]) {
  return cuhip_bit_cast<words<sizeof(T) * Count / 4>>(elements);
}

__device__ inline float widened(__half x) { return __half2float(x); }
template <class T> __device__ inline T widened(T x) { return x; }
// What `satf` makes of a float is a finite number.
__device__ inline float made_finite(float x, float largest) { return x != x ? 0 : fminf(fmaxf(x, -largest), largest); }
__device__ inline void finish(__half& to, float sum, float, bool satf) { to = __float2half(satf ? made_finite(sum, 65504) : sum); }
__device__ inline void finish(float& to, float sum, float, bool satf) { to = satf ? made_finite(sum, cuhip_f32::largest) : sum; }
__device__ inline void finish(int& to, int sum, int addend, bool satf) { to = satf ? cuhip_saturated_sum(sum, addend) : sum; }
}  // namespace cuhip

template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
__device__ inline void mma_sync(fragment<accumulator, M, N, K, D>& d, const fragment<matrix_a, M, N, K, T, LayoutA>& a,
                                const fragment<matrix_b, M, N, K, T, LayoutB>& b, const fragment<accumulator, M, N, K, C>& c, bool satf = false) {
  static_assert(sizeof(typename cuhip::element<T>::stored) <= 2 ? K == 16 : ::std::is_same<T, precision::tf32>::value && K == 8,
                "wmma has no such product");
  decltype(cuhip::widened(c.x[0])) sums[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) sums[i] = satf && ::std::is_same<C, int>::value ? 0 : cuhip::widened(c.x[i]);
  cuhip::add_products<typename cuhip::element<T>::format, M == N>(sums, cuhip::words_of(a.x), cuhip::words_of(b.x));
#pragma unroll
  for (int i = 0; i < 8; ++i) cuhip::finish(d.x[i], sums[i], cuhip::widened(c.x[i]), satf);
}

template <class LayoutA, class LayoutB>
__device__ inline void mma_sync(fragment<accumulator, 8, 8, 4, double>& d, const fragment<matrix_a, 8, 8, 4, double, LayoutA>& a,
                                const fragment<matrix_b, 8, 8, 4, double, LayoutB>& b, const fragment<accumulator, 8, 8, 4, double>& c) {
  d = c;
  cuhip_add_8x8<cuhip_f64, cuhip_f64>(d.x, cuhip_bit_cast<unsigned long long>(a.x[0]), cuhip_bit_cast<unsigned long long>(b.x[0]));
}
}  // namespace wmma
}  // namespace nvcuda
#endif
