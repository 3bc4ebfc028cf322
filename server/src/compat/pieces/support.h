// What the other pieces are built on.

//: piece fallback
//: on all
// A template loses to an ordinary function, so these give way to HIP's own and to the project's.
#define CUHIP_FALLBACK template <class = void> inline

//: piece bit_cast
template <class To, class From>
__host__ __device__ inline To cuhip_bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes differ");
  To to;
  __builtin_memcpy((void*)&to, (const void*)&from, sizeof to);
  return to;
}

//: piece whole_to_integer
#include <limits>
// It saturates. NaN gives 0, or the highest bit alone if the integer has 64.
template <class T>
__host__ __device__ inline T cuhip_whole_to_integer(float a) {
  constexpr T least = std::numeric_limits<T>::lowest(), most = (std::numeric_limits<T>::max)();
  return a != a ? (T)(sizeof(T) == 8 ? 1ull << 63 : 0) : a <= (float)least ? least : a >= (float)most ? most : (T)a;
}

//: piece packed_atomics
// These GPUs add pairs atomically in any memory. On gfx90a the instruction skips fine-grained memory.
#if (defined(__gfx942__) || defined(__gfx950__)) && HIP_VERSION >= 70000000
#define CUHIP_PACKED_ATOMICS
#endif

//: piece read_lane
// Often only the source lane has set its value. Unless told, clang would assume that all lanes did.
#if __has_attribute(maybe_undef)
#define CUHIP_MAYBE_UNSET __attribute__((maybe_undef))
#else
#define CUHIP_MAYBE_UNSET
#endif
// The value of any type that another lane holds. `lane` counts within this lane's `width` lanes.
template <class T>
__device__ inline T cuhip_read_lane(CUHIP_MAYBE_UNSET T value, unsigned lane, int width) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, (const void*)&value, sizeof(T));
  for (int& word : words) word = __shfl(word, (int)lane & (width - 1), width);
  __builtin_memcpy((void*)&value, words, sizeof(T));
  return value;
}

//: piece lanes_holding
//: needs read_lane
// Which of `members` hold the same bits as this lane. Bit 0 is the first of its `width` lanes.
template <class T>
__device__ inline unsigned long long cuhip_lanes_holding(T value, unsigned long long members, int width) {
  unsigned long long same = 0;
  while (members) {
    T other = cuhip_read_lane(value, __builtin_ctzll(members), width);
    bool equal = true;
    for (unsigned i = 0; i < sizeof(T); ++i) equal &= ((char*)&value)[i] == ((char*)&other)[i];
    unsigned long long holders = members & (__ballot(equal) >> (__lane_id() & -width));
    if (equal) same = holders;
    members &= ~holders;
  }
  return same;
}
