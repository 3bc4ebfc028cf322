// Asynchronous copies and the barriers that wait for them. Every copy is made at once.

//: piece copy_bytes
//: for cuda::aligned_size_t
//: needs cp_async
//: on gpus
#ifdef __HIP__
namespace cuda {
template <size_t Alignment> struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;
  __host__ __device__ explicit constexpr aligned_size_t(size_t size) : value(size) {}
  __host__ __device__ constexpr operator size_t() const { return value; }
};

namespace cuhip {
// What the type of a pointer or of a size promises.
template <class T> struct alignment { static constexpr size_t bytes = 1; };
template <class T> struct alignment<T*> { static constexpr size_t bytes = alignof(T); };
template <> struct alignment<void*> : alignment<char> {};
template <size_t Bytes> struct alignment<aligned_size_t<Bytes>> { static constexpr size_t bytes = Bytes; };

// Thread `rank` of `threads` copies its share, in the widest chunks that the types allow.
template <class T, class Size>
__device__ inline void copy_share(size_t rank, size_t threads, T* to, const void* from, Size size) {
  const size_t known = alignment<T*>::bytes > alignment<Size>::bytes ? alignment<T*>::bytes : alignment<Size>::bytes;
  const size_t chunk = known < 16 ? known : 16, bytes = size, whole = bytes / chunk * chunk;
  for (size_t at = rank * chunk; at < whole; at += threads * chunk) cuhip_cp_async<chunk>((char*)to + at, (const char*)from + at);
  for (size_t at = whole + rank; at < bytes; at += threads) ((char*)to)[at] = ((const char*)from)[at];
}
}  // namespace cuhip
}  // namespace cuda
#endif

//: piece group_copy
//: for cooperative_groups::memcpy_async cooperative_groups::wait cooperative_groups::wait_prior
//: needs copy_bytes
#include <hip/hip_cooperative_groups.h>

namespace cooperative_groups {
template <class Group, class T, class Size>
__device__ inline void memcpy_async(const Group& group, T* to, const void* from, const Size& bytes) {
  ::cuda::cuhip::copy_share(group.thread_rank(), group.size(), to, from, bytes);
}
// This form counts elements, and copies as many as both sides have.
template <class Group, class T, class ToCount, class FromCount>
__device__ inline void memcpy_async(const Group& group, T* to, const ToCount& to_count, const T* from, const FromCount& from_count) {
  size_t count = (size_t)to_count < (size_t)from_count ? (size_t)to_count : (size_t)from_count;
  ::cuda::cuhip::copy_share(group.thread_rank(), group.size(), to, from, count * sizeof(T));
}
template <class Group> __device__ inline void wait(const Group& group) { group.sync(); }
template <unsigned Stage, class Group> __device__ inline void wait_prior(const Group& group) { group.sync(); }
}  // namespace cooperative_groups

//: piece barrier
//: file cuhip_barrier.h
//: for cuda::barrier cuda::memcpy_async
//: for __mbarrier_t __mbarrier_token_t __mbarrier_init __mbarrier_inval __mbarrier_arrive __mbarrier_arrive_and_drop
//: for __mbarrier_test_wait __mbarrier_test_wait_parity __mbarrier_maximum_count __pipeline_arrive_on
//: needs atomic copy_bytes
//: on gpus
// `cuda::barrier`, `cuda::memcpy_async` and the `__mbarrier_*` functions.
//
// A barrier is a word in memory that waiting threads poll. The lanes of a wavefront run in step, so one
// of them cannot wait for the arrival of another that is in a different branch.
#ifndef __HIP__
#include <cuda/barrier>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>
#else
namespace cuda {
namespace cuhip {
struct no_completion { __host__ __device__ void operator()() const {} };

// The word has the arrivals that are pending in its low 24 bits, those of a whole phase in the next 24,
// and the number of the phase above them.
template <thread_scope Scope> struct phases {
  typedef unsigned long long Word;
  static constexpr Word most = 0xffffff;
  __host__ __device__ static constexpr Word first(Word expected) { return expected << 24 | expected; }

  template <class Word64, class Completion>
  __host__ __device__ static Word arrive(Word64& state, Word count, Word dropped, Completion&& completion) {
    atomic_ref<Word64, Scope> word(state);
    Word change = dropped << 24 | count, now = word.fetch_sub(change, memory_order_acq_rel) - change;
    if ((now & most) == 0) {
      completion();
      word.fetch_add(1ull << 48 | (now >> 24 & most), memory_order_release);
    }
#ifdef __HIP_DEVICE_COMPILE__
    // The last lane must end the phase before the others of its wavefront begin to poll.
    __builtin_amdgcn_wave_barrier();
#endif
    return now >> 48;
  }

  template <class Word64> __host__ __device__ static bool has_ended(const Word64& state, Word phase) {
    return (atomic_ref<Word64, Scope>(const_cast<Word64&>(state)).load(memory_order_acquire) >> 48 ^ phase) & 1;
  }
};
}  // namespace cuhip

template <thread_scope Scope, class Completion = cuhip::no_completion> class barrier : Completion {
  typedef cuhip::phases<Scope> Phases;
  unsigned long long state;

 public:
  typedef unsigned long long arrival_token;
  barrier() = default;
  barrier(const barrier&) = delete;
  barrier& operator=(const barrier&) = delete;
  __host__ __device__ constexpr barrier(ptrdiff_t expected, Completion completion = Completion())
      : Completion(completion), state(Phases::first(expected)) {}
  __host__ __device__ friend void init(barrier* place, ptrdiff_t expected, Completion completion = Completion()) {
    new (place) barrier(expected, completion);
  }
  __host__ __device__ static constexpr ptrdiff_t(max)() { return Phases::most; }

  __host__ __device__ arrival_token arrive(ptrdiff_t count = 1) { return Phases::arrive(state, count, 0, (Completion&)*this); }
  __host__ __device__ void arrive_and_drop() { Phases::arrive(state, 1, 1, (Completion&)*this); }
  __host__ __device__ void wait(arrival_token&& phase) const { wait_parity(phase & 1); }
  __host__ __device__ void wait_parity(bool parity) const {
    while (!Phases::has_ended(state, parity)) {
#ifdef __HIP_DEVICE_COMPILE__
      __builtin_amdgcn_s_sleep(1);
#endif
    }
  }
  __host__ __device__ void arrive_and_wait() { wait(arrive()); }
};

// A copy is done before its thread next arrives, so the barrier or the pipeline need not know of it.
template <class T, class Size, class Waiter>
__device__ inline void memcpy_async(T* to, const void* from, Size size, Waiter&) {
  cuhip::copy_share(0, 1, to, from, size);
}
template <class Group, class T, class Size, class Waiter>
__device__ inline void memcpy_async(const Group& group, T* to, const void* from, Size size, Waiter&) {
  cuhip::copy_share(group.thread_rank(), group.size(), to, from, size);
}
}  // namespace cuda

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;
typedef cuda::cuhip::phases<cuda::thread_scope_block> cuhip_block_phases;
__device__ inline unsigned __mbarrier_maximum_count() { return cuhip_block_phases::most; }
__device__ inline void __mbarrier_init(__mbarrier_t* barrier, unsigned expected) { *barrier = cuhip_block_phases::first(expected); }
__device__ inline void __mbarrier_inval(__mbarrier_t* barrier) { *barrier = 0; }
__device__ inline __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) {
  return cuhip_block_phases::arrive(*barrier, 1, 0, cuda::cuhip::no_completion());
}
__device__ inline __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
  return cuhip_block_phases::arrive(*barrier, 1, 1, cuda::cuhip::no_completion());
}
__device__ inline bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t phase) {
  return cuhip_block_phases::has_ended(*barrier, phase);
}
__device__ inline bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
  return cuhip_block_phases::has_ended(*barrier, parity);
}
// It would hold the phase open until the thread's copies are done, and they are.
__device__ inline void __pipeline_arrive_on(__mbarrier_t*) { __threadfence_block(); }
#endif

//: piece pipeline_functions
//: for __pipeline_memcpy_async __pipeline_commit __pipeline_wait_prior
//: needs cp_async
//: on gpus
#ifdef __HIP__
__device__ inline void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  if (size == 16) cuhip_cp_async<16>(to, from, 16 - zeros);
  else if (size == 8) cuhip_cp_async<8>(to, from, 8 - zeros);
  else cuhip_cp_async<4>(to, from, 4 - zeros);
}
__device__ inline void __pipeline_commit() { cuhip_cp_async_commit_group(); }
__device__ inline void __pipeline_wait_prior(size_t) { cuhip_cp_async_wait_all(); }
#else
#include <cuda_pipeline_primitives.h>
#endif

//: piece pipeline
//: file cuhip_pipeline.h
//: for cuda::pipeline cuda::make_pipeline cuda::pipeline_shared_state cuda::pipeline_role
//: for cuda::pipeline_consumer_wait_prior cuda::pipeline_producer_commit
//: needs barrier
//: on gpus
// `cuda::pipeline`. Its copies are made at once, so what is left of it is that threads wait for each other.
#ifndef __HIP__
#include <cuda/pipeline>
#else
namespace cuda {
enum class pipeline_role { producer, consumer };

namespace cuhip {
template <thread_scope Scope> struct stage { barrier<Scope> filled, emptied; };
template <thread_scope Scope> struct members { atomic<unsigned, Scope> producers, remaining; };
}  // namespace cuhip

template <thread_scope Scope, unsigned char Stages> struct pipeline_shared_state {
  cuhip::stage<Scope> stages[Stages];
  cuhip::members<Scope> members;
};

template <thread_scope Scope> class pipeline {
  cuhip::stage<Scope>* stages;
  cuhip::members<Scope>* members;
  unsigned count;
  // Each goes twice round the stages before it starts again, and so tells the parity of a phase too.
  unsigned head = 0, tail = 0;
  __device__ unsigned stage_at(unsigned place) const { return place < count ? place : place - count; }
  __device__ unsigned after(unsigned place) const { return place + 1 < 2 * count ? place + 1 : 0; }

 public:
  __device__ pipeline(cuhip::stage<Scope>* stages, unsigned count, cuhip::members<Scope>* members)
      : stages(stages), members(members), count(count) {}
  __device__ pipeline(pipeline&& other)
      : stages(other.stages), members(other.members), count(other.count), head(other.head), tail(other.tail) {
    other.members = nullptr;
  }
  __device__ ~pipeline() { if (members) quit(); }

  // In the first round a stage is empty already, as if the phase before its first had ended.
  __device__ void producer_acquire() { stages[stage_at(head)].emptied.wait_parity(head < count); }
  __device__ void producer_commit() { stages[stage_at(head)].filled.arrive(), head = after(head); }
  __device__ void consumer_wait() { stages[stage_at(tail)].filled.wait_parity(tail >= count); }
  __device__ void consumer_release() { stages[stage_at(tail)].emptied.arrive(), tail = after(tail); }
  // Tells whether this thread is the last to leave.
  __device__ bool quit() {
    bool is_last = members->remaining.fetch_sub(1, memory_order_acq_rel) == 1;
    members = nullptr;
    return is_last;
  }
};

// A thread has nothing to wait for but its own copies.
template <> class pipeline<thread_scope_thread> {
 public:
  __device__ pipeline() {}
  __device__ pipeline(pipeline&&) {}
  __device__ void producer_acquire() {}
  __device__ void producer_commit() { cuhip_cp_async_commit_group(); }
  __device__ void consumer_wait() { cuhip_cp_async_wait_all(); }
  __device__ void consumer_release() {}
  __device__ bool quit() { return true; }
};

__device__ inline pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <unsigned char Prior>
__device__ inline void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& own) { own.consumer_wait(); }
template <thread_scope Scope>
__device__ inline void pipeline_producer_commit(pipeline<thread_scope_thread>&, barrier<Scope>&) {
  atomic_thread_fence(memory_order_release, Scope);
}

namespace cuhip {
template <class Group, thread_scope Scope, unsigned char Stages>
__device__ inline pipeline<Scope> set_up(const Group& group, pipeline_shared_state<Scope, Stages>* state, size_t producers, size_t consumers) {
  // Some threads may still be in an earlier pipeline with the same state.
  group.sync();
  if (group.thread_rank() == 0) {
    for (stage<Scope>& one : state->stages) init(&one.filled, producers), init(&one.emptied, consumers);
    state->members.remaining.store(group.size(), memory_order_relaxed);
  }
  group.sync();
  return {state->stages, Stages, &state->members};
}
}  // namespace cuhip

template <class Group, thread_scope Scope, unsigned char Stages>
__device__ inline pipeline<Scope> make_pipeline(const Group& group, pipeline_shared_state<Scope, Stages>* state) {
  return cuhip::set_up(group, state, group.size(), group.size());
}
template <class Group, thread_scope Scope, unsigned char Stages>
__device__ inline pipeline<Scope> make_pipeline(const Group& group, pipeline_shared_state<Scope, Stages>* state, size_t producers) {
  return cuhip::set_up(group, state, producers, group.size() - producers);
}
template <class Group, thread_scope Scope, unsigned char Stages>
__device__ inline pipeline<Scope> make_pipeline(const Group& group, pipeline_shared_state<Scope, Stages>* state, pipeline_role role) {
  atomic<unsigned, Scope>& producers = state->members.producers;
  if (group.thread_rank() == 0) producers.store(0, memory_order_relaxed);
  group.sync();
  if (role == pipeline_role::producer) producers.fetch_add(1, memory_order_relaxed);
  group.sync();
  return make_pipeline(group, state, (size_t)producers.load(memory_order_relaxed));
}
}  // namespace cuda
#endif
