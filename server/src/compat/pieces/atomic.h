// libcu++'s `<cuda/atomic>`.

//: piece atomic
//: file cuhip_atomic.h
//: for cuda::atomic cuda::atomic_ref cuda::atomic_thread_fence cuda::atomic_signal_fence cuda::thread_scope
//: for cuda::thread_scope_system cuda::thread_scope_device cuda::thread_scope_block cuda::thread_scope_thread
//: for cuda::memory_order cuda::memory_order_relaxed cuda::memory_order_consume cuda::memory_order_acquire
//: for cuda::memory_order_release cuda::memory_order_acq_rel cuda::memory_order_seq_cst
//: on all
// `cuda::atomic` and `cuda::atomic_ref`, for types of up to 8 bytes, in host and device code.
#if defined(__CUDACC__) && !defined(__HIP__)
#include <cuda/atomic>
#elif defined(__HIP__) && __cplusplus >= 201703L && !defined(CUHIP_NO_LIBHIPCXX) && !defined(CUHIP_NAMES_H) && \
    __has_include(<hip/atomic>)
// AMD's own port of libcu++ is installed. A single source cannot use it, since its stand-ins have the same paths.
#include <hip/atomic>
#elif defined(__cplusplus)
#include <atomic>
#include <cstddef>
#include <type_traits>

#ifdef __HIP__
#define CUHIP_ANYWHERE __host__ __device__
#else
#define CUHIP_ANYWHERE
#endif

namespace cuda {
enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };
using ::std::memory_order;
using ::std::memory_order_relaxed;
using ::std::memory_order_consume;
using ::std::memory_order_acquire;
using ::std::memory_order_release;
using ::std::memory_order_acq_rel;
using ::std::memory_order_seq_cst;

CUHIP_ANYWHERE inline void atomic_signal_fence(memory_order order) { __atomic_signal_fence((int)order); }
CUHIP_ANYWHERE inline void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
#ifdef __HIP_DEVICE_COMPILE__
#define CUHIP_FENCE(name)                                                                       \
  (order == memory_order_release   ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, name)             \
   : order == memory_order_acquire ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, name)             \
                                   : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, name))
  if (order == memory_order_relaxed) return;
  scope == thread_scope_system ? CUHIP_FENCE("") : scope == thread_scope_device ? CUHIP_FENCE("agent") : CUHIP_FENCE("workgroup");
#undef CUHIP_FENCE
#else
  (void)scope, __atomic_thread_fence((int)order);
#endif
}

namespace cuhip {
template <class To, class From> CUHIP_ANYWHERE inline To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "an atomic must have 1, 2, 4 or 8 bytes");
  union Either { CUHIP_ANYWHERE Either() {} To to; } either;
  __builtin_memcpy((void*)&either.to, (const void*)&from, sizeof from);
  return either.to;
}

template <size_t Size> struct bits { typedef unsigned long long type; };
template <> struct bits<1> { typedef unsigned char type; };
template <> struct bits<2> { typedef unsigned short type; };
template <> struct bits<4> { typedef unsigned type; };

template <class T> struct difference { typedef T type; };
template <class T> struct difference<T*> { typedef ptrdiff_t type; };

#ifdef __HIP_DEVICE_COMPILE__
#define CUHIP_ATOMIC(device_name, host_name, ...)                                                          \
  __hip_atomic_##device_name(__VA_ARGS__, Scope == thread_scope_system   ? __HIP_MEMORY_SCOPE_SYSTEM      \
                                          : Scope == thread_scope_device ? __HIP_MEMORY_SCOPE_AGENT       \
                                                                         : __HIP_MEMORY_SCOPE_WORKGROUP)
#else
#define CUHIP_ATOMIC(device_name, host_name, ...) __atomic_##host_name(__VA_ARGS__)
#endif

// The members of both classes. `Holder::place` gives the address of the value.
template <class T, thread_scope Scope, class Holder> class operations {
  typedef typename bits<sizeof(T)>::type Bits;
  typedef Bits __attribute__((may_alias)) AnyBits;
  typedef typename difference<T>::type Step;
  CUHIP_ANYWHERE T* typed() const volatile { return static_cast<const volatile Holder*>(this)->place(); }
  CUHIP_ANYWHERE AnyBits* word() const volatile { return (AnyBits*)typed(); }

  template <class Change> CUHIP_ANYWHERE T update(Change change, memory_order order) const volatile {
    T old = load(memory_order_relaxed);
    while (!compare_exchange_strong(old, change(old), order)) {}
    return old;
  }
  // Integers have an instruction for each operation. On a GPU, so have sums of floats.
  template <class U> CUHIP_ANYWHERE T add(U step, memory_order order, ::std::true_type) const volatile {
    return CUHIP_ATOMIC(fetch_add, fetch_add, typed(), step, (int)order);
  }
  CUHIP_ANYWHERE T add(Step step, memory_order order, ::std::false_type) const volatile {
    return update([step](T old) -> T { return old + step; }, order);
  }
#ifdef __HIP_DEVICE_COMPILE__
  typedef ::std::integral_constant<bool, ::std::is_arithmetic<T>::value> HasAddition;
  template <class U> __host__ __device__ T extreme(U value, bool is_min, memory_order order, ::std::true_type) const volatile {
    return is_min ? CUHIP_ATOMIC(fetch_min, , typed(), value, (int)order) : CUHIP_ATOMIC(fetch_max, , typed(), value, (int)order);
  }
#else
  typedef ::std::integral_constant<bool, ::std::is_integral<T>::value> HasAddition;
#endif
  CUHIP_ANYWHERE T extreme(T value, bool is_min, memory_order order, bool) const volatile {
    return update([=](T old) -> T { return (is_min ? value < old : old < value) ? value : old; }, order);
  }
  template <class U> CUHIP_ANYWHERE static U negated(U step, ::std::true_type) { return (U)(0ull - step); }
  template <class U> CUHIP_ANYWHERE static U negated(U step, ::std::false_type) { return -step; }

 public:
  typedef T value_type;
  static constexpr bool is_always_lock_free = true;
  CUHIP_ANYWHERE bool is_lock_free() const volatile { return true; }

  CUHIP_ANYWHERE T load(memory_order order = memory_order_seq_cst) const volatile {
    return same_bits<T>((Bits)CUHIP_ATOMIC(load, load_n, word(), (int)order));
  }
  CUHIP_ANYWHERE operator T() const volatile { return load(); }
  CUHIP_ANYWHERE void store(T value, memory_order order = memory_order_seq_cst) const volatile {
    CUHIP_ATOMIC(store, store_n, word(), same_bits<Bits>(value), (int)order);
  }
  CUHIP_ANYWHERE T exchange(T value, memory_order order = memory_order_seq_cst) const volatile {
    return same_bits<T>((Bits)CUHIP_ATOMIC(exchange, exchange_n, word(), same_bits<Bits>(value), (int)order));
  }
  CUHIP_ANYWHERE bool compare_exchange_strong(T& expected, T value, memory_order success, memory_order failure) const volatile {
    Bits seen = same_bits<Bits>(expected);
#ifdef __HIP_DEVICE_COMPILE__
    bool is_done = CUHIP_ATOMIC(compare_exchange_strong, , word(), &seen, same_bits<Bits>(value), (int)success, (int)failure);
#else
    bool is_done = __atomic_compare_exchange_n(word(), &seen, same_bits<Bits>(value), false, (int)success, (int)failure);
#endif
    if (!is_done) expected = same_bits<T>(seen);
    return is_done;
  }
  CUHIP_ANYWHERE bool compare_exchange_strong(T& expected, T value, memory_order order = memory_order_seq_cst) const volatile {
    return compare_exchange_strong(expected, value, order,
        order == memory_order_acq_rel ? memory_order_acquire : order == memory_order_release ? memory_order_relaxed : order);
  }
  template <class... Orders> CUHIP_ANYWHERE bool compare_exchange_weak(T& expected, T value, Orders... orders) const volatile {
    return compare_exchange_strong(expected, value, orders...);
  }

  CUHIP_ANYWHERE T fetch_add(Step step, memory_order order = memory_order_seq_cst) const volatile { return add(step, order, HasAddition()); }
  CUHIP_ANYWHERE T fetch_sub(Step step, memory_order order = memory_order_seq_cst) const volatile {
    return fetch_add(negated(step, ::std::is_integral<Step>()), order);
  }
  CUHIP_ANYWHERE T fetch_min(T value, memory_order order = memory_order_seq_cst) const volatile {
    return extreme(value, true, order, ::std::is_integral<T>());
  }
  CUHIP_ANYWHERE T fetch_max(T value, memory_order order = memory_order_seq_cst) const volatile {
    return extreme(value, false, order, ::std::is_integral<T>());
  }
#define CUHIP_BITWISE(name, sign)                                                                         \
  CUHIP_ANYWHERE T name(T value, memory_order order = memory_order_seq_cst) const volatile {              \
    return (T)CUHIP_ATOMIC(name, name, word(), (Bits)value, (int)order);                                  \
  }                                                                                                       \
  CUHIP_ANYWHERE T operator sign##=(T value) const volatile { return name(value) sign value; }
  CUHIP_BITWISE(fetch_and, &)
  CUHIP_BITWISE(fetch_or, |)
  CUHIP_BITWISE(fetch_xor, ^)
#undef CUHIP_BITWISE
  CUHIP_ANYWHERE T operator+=(Step step) const volatile { return fetch_add(step) + step; }
  CUHIP_ANYWHERE T operator-=(Step step) const volatile { return fetch_sub(step) - step; }
  CUHIP_ANYWHERE T operator++() const volatile { return *this += 1; }
  CUHIP_ANYWHERE T operator--() const volatile { return *this -= 1; }
  CUHIP_ANYWHERE T operator++(int) const volatile { return fetch_add(1); }
  CUHIP_ANYWHERE T operator--(int) const volatile { return fetch_sub(1); }

  // A waiting thread polls, so there is none to wake.
  CUHIP_ANYWHERE void wait(T old, memory_order order = memory_order_seq_cst) const volatile {
    while (same_bits<Bits>(load(order)) == same_bits<Bits>(old)) {
#ifdef __HIP_DEVICE_COMPILE__
      __builtin_amdgcn_s_sleep(1);
#endif
    }
  }
  CUHIP_ANYWHERE void notify_one() const volatile {}
  CUHIP_ANYWHERE void notify_all() const volatile {}
};
#undef CUHIP_ATOMIC
}  // namespace cuhip

template <class T, thread_scope Scope = thread_scope_system>
class atomic : public cuhip::operations<T, Scope, atomic<T, Scope>> {
  friend class cuhip::operations<T, Scope, atomic>;
  CUHIP_ANYWHERE T* place() const volatile { return const_cast<T*>(&held); }
  alignas(sizeof(T)) T held;

 public:
  atomic() = default;
  CUHIP_ANYWHERE constexpr atomic(T value) : held(value) {}
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) volatile = delete;
  CUHIP_ANYWHERE T operator=(T value) volatile { return this->store(value), value; }
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic_ref : public cuhip::operations<typename ::std::remove_cv<T>::type, Scope, atomic_ref<T, Scope>> {
  typedef typename ::std::remove_cv<T>::type Plain;
  friend class cuhip::operations<Plain, Scope, atomic_ref>;
  CUHIP_ANYWHERE Plain* place() const volatile { return const_cast<atomic_ref*>(this)->target; }
  Plain* target;

 public:
  static constexpr size_t required_alignment = sizeof(T);
  CUHIP_ANYWHERE explicit atomic_ref(T& value) : target(const_cast<Plain*>(&value)) {}
  atomic_ref(const atomic_ref&) = default;
  atomic_ref& operator=(const atomic_ref&) = delete;
  CUHIP_ANYWHERE Plain operator=(Plain value) const { return this->store(value), value; }
};
}  // namespace cuda
#endif
