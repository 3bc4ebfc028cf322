// What HIP's cooperative groups lack, for tiles no larger than a wavefront and for coalesced groups.

//: piece group_lanes
#include <hip/hip_cooperative_groups.h>

namespace cooperative_groups {
namespace cuhip {
// A coalesced group keeps its lanes, and its constructor, for the classes that derive from it.
struct lane_set : coalesced_group {
  __device__ lane_set(const coalesced_group& group) : coalesced_group(group) {}
  __device__ lane_set(unsigned long long lanes, unsigned rank, unsigned count) : coalesced_group(lanes) {
#if HIP_VERSION >= 50700000
    coalesced_info.tiled_info.meta_group_rank = rank;
    coalesced_info.tiled_info.meta_group_size = count;
#else
    (void)rank, (void)count;
#endif
  }
  __device__ unsigned long long lanes() const { return coalesced_info.member_mask; }
};

// The lanes of the wavefront that are in the group.
__device__ inline unsigned long long lanes_of(const coalesced_group& group) { return lane_set(group).lanes(); }
template <unsigned Size, class Parent>
__device__ inline unsigned long long lanes_of(const thread_block_tile<Size, Parent>&) {
  return ~0ull >> (64 - Size) << (__lane_id() & ~(Size - 1));
}
}  // namespace cuhip
// `cooperative_groups::name` finds what is in here only if HIP has no such name of its own.
using namespace cuhip;
}  // namespace cooperative_groups

//: piece group_operators
//: for cooperative_groups::plus cooperative_groups::less cooperative_groups::greater
//: for cooperative_groups::bit_and cooperative_groups::bit_or cooperative_groups::bit_xor
//: needs group_lanes
//: until 7.13
#if HIP_VERSION < 71300000
namespace cooperative_groups {
template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };
}  // namespace cooperative_groups
#endif

//: piece group_reduce
//: for cooperative_groups::reduce
//: needs read_lane group_lanes
//: until 7.13
#if HIP_VERSION < 71300000
namespace cooperative_groups {
template <unsigned Size, class Parent, class T, class Combine>
__device__ inline auto reduce(const thread_block_tile<Size, Parent>&, T value, Combine combine)
    -> decltype(combine(value, value)) {
  decltype(combine(value, value)) result = value;
  for (unsigned bit = Size / 2; bit > 0; bit /= 2)
    result = combine(result, cuhip_read_lane(result, __lane_id() ^ bit, Size));
  return result;
}

template <class T, class Combine>
__device__ inline auto reduce(const coalesced_group& group, T value, Combine combine)
    -> decltype(combine(value, value)) {
  unsigned long long lanes = cuhip::lanes_of(group);
  decltype(combine(value, value)) result = cuhip_read_lane(value, __builtin_ctzll(lanes), warpSize);
  while (lanes &= lanes - 1) result = combine(result, cuhip_read_lane(value, __builtin_ctzll(lanes), warpSize));
  return result;
}
}  // namespace cooperative_groups
#endif

//: piece group_scan
//: for cooperative_groups::inclusive_scan cooperative_groups::exclusive_scan
//: needs read_lane group_lanes group_operators
namespace cooperative_groups {
namespace cuhip {
template <unsigned Size, class Parent, class T, class Combine = plus<T>>
__device__ inline auto inclusive_scan(const thread_block_tile<Size, Parent>&, T value, Combine combine = {})
    -> decltype(combine(value, value)) {
  decltype(combine(value, value)) result = value;
  for (unsigned step = 1, rank = __lane_id() % Size; step < Size; step *= 2) {
    auto earlier = cuhip_read_lane(result, rank - step, Size);
    if (rank >= step) result = combine(result, earlier);
  }
  return result;
}

template <class T, class Combine = plus<T>>
__device__ inline auto inclusive_scan(const coalesced_group& group, T value, Combine combine = {})
    -> decltype(combine(value, value)) {
  decltype(combine(value, value)) result = value;
  for (unsigned long long lanes = lanes_of(group); lanes;) {
    unsigned lane = 63 - __builtin_clzll(lanes);
    T other = cuhip_read_lane(value, lane, warpSize);
    if (lane < __lane_id()) result = combine(result, other);
    lanes ^= 1ull << lane;
  }
  return result;
}

// The first thread gets a value-initialised result, whatever the operation.
template <class Group, class T, class Combine = plus<T>>
__device__ inline auto exclusive_scan(const Group& group, T value, Combine combine = {})
    -> decltype(combine(value, value)) {
  unsigned long long earlier = lanes_of(group) & ((1ull << __lane_id()) - 1);
  unsigned previous = earlier ? 63 - __builtin_clzll(earlier) : __lane_id();
  auto result = cuhip_read_lane(cuhip::inclusive_scan(group, value, combine), previous, warpSize);
  return earlier ? result : decltype(result){};
}
}  // namespace cuhip
}  // namespace cooperative_groups

//: piece group_partition
//: for cooperative_groups::binary_partition cooperative_groups::labeled_partition
//: needs lanes_holding group_lanes
namespace cooperative_groups {
namespace cuhip {
template <class Group>
__device__ inline coalesced_group binary_partition(const Group& group, bool predicate) {
  unsigned long long lanes = lanes_of(group), chosen = __ballot(predicate) & lanes;
  if (chosen == 0 || chosen == lanes) return lane_set(lanes, 0, 1);
  return lane_set(predicate ? chosen : lanes & ~chosen, predicate, 2);
}

template <class Group, class Label>
__device__ inline coalesced_group labeled_partition(const Group& group, Label label) {
  unsigned long long lanes = lanes_of(group), same = cuhip_lanes_holding(label, lanes, warpSize);
  unsigned first = __builtin_ctzll(same);
  unsigned long long firsts = __ballot(first == __lane_id()) & lanes;
  return lane_set(same, __popcll(firsts & ((1ull << first) - 1)), __popcll(firsts));
}
}  // namespace cuhip
}  // namespace cooperative_groups

//: piece group_vote
//: for cuhip_group_ballot cuhip_group_any cuhip_group_all cuhip_group_match_any cuhip_group_match_all
//: needs lanes_holding group_lanes
//: on gpus
// `cuhip_group_ballot(group, x)` is CUDA's `group.ballot(x)`. Bit n of a result is the thread of rank n.
#ifdef __HIP__
template <class Group>
__device__ inline unsigned long long cuhip_group_ranks(const Group& group, unsigned long long chosen) {
  unsigned long long lanes = cooperative_groups::cuhip::lanes_of(group), ranks = 0;
  unsigned first = __builtin_ctzll(lanes);
  if (((lanes >> first) & ((lanes >> first) + 1)) == 0) return (chosen & lanes) >> first;
  for (unsigned rank = 0; lanes; ++rank, lanes &= lanes - 1) ranks |= (chosen >> __builtin_ctzll(lanes) & 1) << rank;
  return ranks;
}
// A result has CUDA's type, unless the group can have more than 32 threads.
template <bool Fits> struct cuhip_group_mask { typedef unsigned type; };
template <> struct cuhip_group_mask<false> { typedef unsigned long long type; };
template <unsigned Size, class Parent>
__device__ typename cuhip_group_mask<Size <= 32>::type cuhip_mask_for(const cooperative_groups::thread_block_tile<Size, Parent>&);
__device__ unsigned long long cuhip_mask_for(const cooperative_groups::coalesced_group&);
template <class Group>
__device__ inline auto cuhip_group_ballot(const Group& group, int predicate) -> decltype(cuhip_mask_for(group)) {
  return (decltype(cuhip_mask_for(group)))cuhip_group_ranks(group, __ballot(predicate));
}
template <class Group, class T>
__device__ inline auto cuhip_group_match_any(const Group& group, T value) -> decltype(cuhip_mask_for(group)) {
  unsigned long long same = cuhip_lanes_holding(value, cooperative_groups::cuhip::lanes_of(group), warpSize);
  return (decltype(cuhip_mask_for(group)))cuhip_group_ranks(group, same);
}
#else
template <class Group>
__device__ inline unsigned cuhip_group_ballot(const Group& group, int predicate) { return group.ballot(predicate); }
template <class Group, class T>
__device__ inline unsigned cuhip_group_match_any(const Group& group, T value) { return group.match_any(value); }
#endif
template <class Group>
__device__ inline int cuhip_group_any(const Group& group, int predicate) { return cuhip_group_ballot(group, predicate) != 0; }
template <class Group>
__device__ inline int cuhip_group_all(const Group& group, int predicate) { return cuhip_group_ballot(group, !predicate) == 0; }
template <class Group, class T>
__device__ inline auto cuhip_group_match_all(const Group& group, T value, int& all_equal) -> decltype(cuhip_group_ballot(group, 1)) {
  auto members = cuhip_group_ballot(group, 1);
  all_equal = cuhip_group_match_any(group, value) == members;
  return all_equal ? members : 0;
}

//: piece meta_group
//: for cuhip_group_meta_group_rank cuhip_group_meta_group_size
//: needs group_lanes
//: on gpus
// `cuhip_group_meta_group_rank(tile)` is CUDA's `tile.meta_group_rank()`.
#if defined(__HIP__) && HIP_VERSION < 50700000
// This HIP makes tiles only of whole blocks.
template <unsigned Size, class Parent>
__device__ inline unsigned cuhip_group_meta_group_rank(const cooperative_groups::thread_block_tile<Size, Parent>&) {
  return cooperative_groups::this_thread_block().thread_rank() / Size;
}
template <unsigned Size, class Parent>
__device__ inline unsigned cuhip_group_meta_group_size(const cooperative_groups::thread_block_tile<Size, Parent>&) {
  return (cooperative_groups::this_thread_block().size() + Size - 1) / Size;
}
#else
#define cuhip_group_meta_group_rank(...) (__VA_ARGS__).meta_group_rank()
#define cuhip_group_meta_group_size(...) (__VA_ARGS__).meta_group_size()
#endif

//: piece group_shape
//: for cuhip_group_num_threads cuhip_group_dim_threads cuhip_group_thread_index cuhip_group_num_blocks
//: for cuhip_group_dim_blocks cuhip_group_block_index cuhip_group_block_rank
//: on gpus
// `cuhip_group_num_blocks(grid)` is CUDA's `grid.num_blocks()`.
#ifdef __HIP__
#include <hip/hip_cooperative_groups.h>
#else
#include <cooperative_groups.h>
#endif
template <class Group>
__device__ inline auto cuhip_group_num_threads(const Group& group) -> decltype(group.size()) { return group.size(); }
__device__ inline dim3 cuhip_group_dim_threads(const cooperative_groups::thread_block&) {
  return dim3(blockDim.x, blockDim.y, blockDim.z);
}
__device__ inline dim3 cuhip_group_dim_threads(const cooperative_groups::grid_group&) {
  return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
}
__device__ inline dim3 cuhip_group_thread_index(const cooperative_groups::grid_group&) {
  return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z * blockDim.z + threadIdx.z);
}
__device__ inline unsigned long long cuhip_group_num_blocks(const cooperative_groups::grid_group&) {
  return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
}
__device__ inline dim3 cuhip_group_dim_blocks(const cooperative_groups::grid_group&) { return dim3(gridDim.x, gridDim.y, gridDim.z); }
__device__ inline dim3 cuhip_group_block_index(const cooperative_groups::grid_group&) { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
__device__ inline unsigned long long cuhip_group_block_rank(const cooperative_groups::grid_group&) {
  return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

//: piece group_shuffle
//: for cuhip_group_shfl cuhip_group_shfl_up cuhip_group_shfl_down cuhip_group_shfl_xor
//: on gpus
// `cuhip_group_shfl(group, x, n)` is CUDA's `group.shfl(x, n)`, which takes any type and not only numbers.
#define CUHIP_GROUP_SHUFFLE(name)                                              \
  template <class Group, class T>                                              \
  __device__ inline T cuhip_group_##name(const Group& group, T value, int n) { \
    int words[(sizeof(T) + 3) / 4] = {};                                       \
    memcpy(words, (const void*)&value, sizeof(T));                             \
    for (int& word : words) word = group.name(word, n);                        \
    memcpy((void*)&value, words, sizeof(T));                                   \
    return value;                                                              \
  }
CUHIP_GROUP_SHUFFLE(shfl)
CUHIP_GROUP_SHUFFLE(shfl_up)
CUHIP_GROUP_SHUFFLE(shfl_down)
CUHIP_GROUP_SHUFFLE(shfl_xor)
#undef CUHIP_GROUP_SHUFFLE
