// What libcu++ lets device code do, and the standard library does not.

//: piece checked_access
//: for cuhip_value cuhip_at
// `value()` and `at()` throw, which device code cannot. There these stop the kernel, as libcu++ does.
#include <array>
template <class T>
__host__ __device__ constexpr auto cuhip_value(T&& holder) -> decltype(static_cast<T&&>(holder).value()) {
  return static_cast<T&&>(holder).value();
}
template <class T, class Index>
__host__ __device__ constexpr auto cuhip_at(T&& items, Index index) -> decltype(items.at(index)) {
  return items.at(index);
}
#ifdef __HIP_DEVICE_COMPILE__
#define CUHIP_AT(qualifier)                                                                    \
  template <class T, size_t N, class Index>                                                    \
  __host__ __device__ constexpr qualifier T& cuhip_at(qualifier std::array<T, N>& items, Index index) { \
    return (size_t)index < N ? (void)0 : __builtin_trap(), items[index];                       \
  }
CUHIP_AT()
CUHIP_AT(const)
#undef CUHIP_AT
#if __cplusplus >= 201703L
// In GCC 14's library, to read an optional names this function, which old clang has for the host only.
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE == 14 && __clang_major__ < 19
namespace std { __device__ inline void __glibcxx_assert_fail() {} }
#endif
#include <optional>
#define CUHIP_VALUE(qualifier, reference)                                                               \
  template <class T>                                                                                    \
  __host__ __device__ constexpr qualifier T reference cuhip_value(qualifier std::optional<T> reference holder) { \
    return holder ? (void)0 : __builtin_trap(), static_cast<qualifier T reference>(*holder);            \
  }
CUHIP_VALUE(, &)
CUHIP_VALUE(const, &)
CUHIP_VALUE(, &&)
#undef CUHIP_VALUE
#endif
#endif
