/* The floor: a bare loop of mj_step over known controls, on threads that never sleep. It times itself, so that
 * neither starting threads nor crossing from Python is counted. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

typedef struct {
  void *data;
  double *ctrl, *warmstart;
} Lane;

typedef struct {
  void (*step)(void *, void *);
  void (*set_state)(void *, void *, const double *, int);
  void (*get_state)(void *, void *, double *, int);
  void *model;
  Lane *lanes;
  double *state;         /* (nbatch, nstate), advanced in place */
  const double *control; /* (ncall, nbatch, nstep, nu) */
  int spec, nthread, ncall, nbatch, nstep, nstate, nu, nv;
} Job;

static const Job *job;
static _Alignas(64) atomic_int claimed;
static _Alignas(64) atomic_int finished;
static _Alignas(64) atomic_int ready;

static void work(const Lane *lane) {
  int chunk = job->nbatch < 256 ? 1 : 4, total = job->ncall * job->nbatch;
  for (int first; (first = atomic_fetch_add(&claimed, chunk)) < total; atomic_fetch_add(&finished, chunk)) {
    while (atomic_load(&finished) < first - first % job->nbatch) {} /* a call starts when the one before has ended */
    for (int row = first; row < first + chunk; row++) {
      double *state = job->state + (size_t)(row % job->nbatch) * job->nstate;
      job->set_state(job->model, lane->data, state, job->spec);
      for (int step = 0; step < job->nstep; step++) {
        memcpy(lane->ctrl, job->control + ((size_t)row * job->nstep + step) * job->nu, job->nu * sizeof(double));
        memset(lane->warmstart, 0, job->nv * sizeof(double));
        job->step(job->model, lane->data);
      }
      job->get_state(job->model, lane->data, state, job->spec);
    }
  }
}

static void *serve(void *lane) {
  atomic_fetch_add(&ready, 1);
  while (atomic_load(&ready) < job->nthread) {}
  work(lane);
  return NULL;
}

/* Returns the seconds taken, or -1 if a thread could not start. nbatch is below 256 or a multiple of 4. */
double run_floor(const Job *given) {
  pthread_t threads[given->nthread];
  struct timespec start, end;
  job = given;
  claimed = finished = ready = 0;
  for (int i = 1; i < job->nthread; i++)
    if (pthread_create(&threads[i], NULL, serve, &job->lanes[i])) return -1;
  while (atomic_load(&ready) < job->nthread - 1) {}
  clock_gettime(CLOCK_MONOTONIC, &start);
  atomic_fetch_add(&ready, 1);
  work(&job->lanes[0]);
  while (atomic_load(&finished) < job->ncall * job->nbatch) {}
  clock_gettime(CLOCK_MONOTONIC, &end);
  for (int i = 1; i < job->nthread; i++) pthread_join(threads[i], NULL);
  return (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
}
