/* Atomics, and the calls that differ between Linux and macOS. */
#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <time.h>

/* Sequentially consistent: the sleep/wake handshake in team.pyx relies on it. */
#define atom_load(at) __atomic_load_n(at, __ATOMIC_SEQ_CST)
#define atom_store(at, value) __atomic_store_n(at, value, __ATOMIC_SEQ_CST)
#define atom_add(at, value) __atomic_add_fetch(at, value, __ATOMIC_SEQ_CST)
#define atom_or(at, value) __atomic_or_fetch(at, value, __ATOMIC_SEQ_CST)
#define atom_replace(at, seen, value) __sync_bool_compare_and_swap(at, seen, value)

static inline int64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#define fine_time() nanoseconds(CLOCK_MONOTONIC)
#define wall_time() nanoseconds(CLOCK_REALTIME)

#ifdef __linux__
#define coarse_time() nanoseconds(CLOCK_MONOTONIC_COARSE)
#define current_cpu() sched_getcpu()

static inline int pin_this_thread(int cpu) {
  cpu_set_t *set = CPU_ALLOC(cpu + 1);
  if (!set) return ENOMEM;
  size_t size = CPU_ALLOC_SIZE(cpu + 1);
  CPU_ZERO_S(size, set);
  CPU_SET_S(cpu, size, set);
  int error = sched_setaffinity(0, size, set) ? errno : 0;
  CPU_FREE(set);
  return error;
}
#else
#define coarse_time() fine_time()
#define current_cpu() (-1)
#define pin_this_thread(cpu) ENOTSUP
#endif
