/* Catches MuJoCo's errors and warnings, and mutes its profiler, on the current thread only.
 * Included by binding.pyx alone, so that there is one copy of the statics. */
#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>

typedef struct {
  jmp_buf landing;
  char *text;
  int *warned;
} Trap;

/* The start of mjLogMessage; binding.pyx checks this layout at import. */
typedef struct {
  int level, topic;
  char subject[1];
} LogMessage;

enum { TRAP_TEXT_SIZE = 512 };

static struct {
  void *(*swap_log_handler)(void *); /* MuJoCo 3.10 and later; the four below serve older ones */
  void *(*get_error_fn)(void), *(*get_warning_fn)(void);
  void (*set_error_fn)(void *), (*set_warning_fn)(void *);
  int warning_level, error_level;
} trap_hooks;

/* trap_clock reads it some forty times a step. The default TLS model calls into the loader for each, which is 5% of a
 * small model's step; glibc keeps room for a few variables of this one. */
#if defined(__GLIBC__) && defined(__x86_64__)
__attribute__((tls_model("initial-exec")))
#endif
static __thread Trap *current_trap;

static void trap_on_error(const char *text) {
  snprintf(current_trap->text, TRAP_TEXT_SIZE, "%s", text);
  _longjmp(current_trap->landing, 1);
}

static void trap_on_warning(const char *text) {
  snprintf(current_trap->text, TRAP_TEXT_SIZE, "%s", text);
  *current_trap->warned = 1;
}

static void trap_on_log(const LogMessage *message) {
  const char *subject = (const char *)message + offsetof(LogMessage, subject);
  if (message->level == trap_hooks.error_level) trap_on_error(subject);
  if (message->level == trap_hooks.warning_level) trap_on_warning(subject);
}

typedef struct {
  Trap *trap;
  void *error, *warning;
} Handlers;

static Handlers trap_swap(Handlers next) {
  Handlers previous = {current_trap, NULL, NULL};
  current_trap = next.trap;
  if (trap_hooks.swap_log_handler) {
    previous.error = trap_hooks.swap_log_handler(next.error);
  } else {
    previous.error = trap_hooks.get_error_fn();
    previous.warning = trap_hooks.get_warning_fn();
    trap_hooks.set_error_fn(next.error);
    trap_hooks.set_warning_fn(next.warning);
  }
  return previous;
}

/* Returns 1 if body ended in mju_error. The last error or warning is left in text. */
static int trap_call(void (*body)(void *), void *argument, char *text, int *warned) {
  Trap trap;
  trap.text = text;
  trap.warned = warned;
  void *on_error = trap_hooks.swap_log_handler ? (void *)trap_on_log : (void *)trap_on_error;
  volatile Handlers previous = trap_swap((Handlers){&trap, on_error, (void *)trap_on_warning});
  volatile int failed = 1;
  if (!_setjmp(trap.landing)) {
    body(argument);
    failed = 0;
  }
  trap_swap(previous);
  return failed;
}

/* Runs foreign code from inside trap_call, as if there were no trap. */
static void trap_call_outside(void (*body)(void *), void *argument) {
  Handlers ours = trap_swap((Handlers){NULL, NULL, NULL});
  body(argument);
  trap_swap(ours);
}

typedef double (*Clock)(void);
static Clock outer_clock;

static double trap_clock(void) {
  return current_trap ? 0 : __atomic_load_n(&outer_clock, __ATOMIC_RELAXED)();
}

static void trap_wrap_clock(Clock *hook) {
  if (*hook && *hook != trap_clock) {
    __atomic_store_n(&outer_clock, *hook, __ATOMIC_RELAXED);
    __atomic_store_n(hook, trap_clock, __ATOMIC_RELEASE);
  }
}

static void trap_unwrap_clock(Clock *hook) {
  if (*hook == trap_clock) __atomic_store_n(hook, outer_clock, __ATOMIC_RELEASE);
}
