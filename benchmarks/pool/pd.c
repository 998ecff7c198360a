/* The workload's PD law, as a C controller for pyx_pool. */
static const double *kp, *target;
static double kd;
static int nu, qpos, qvel;

void set_law(const double *kp_, double kd_, const double *target_, int nu_, int qpos_, int qvel_) {
  kp = kp_, kd = kd_, target = target_, nu = nu_, qpos = qpos_, qvel = qvel_;
}

void control(int env, int step_index, const double *state, const double *sensordata, double *ctrl) {
  for (int i = 0; i < nu; i++) ctrl[i] = kp[i] * (target[env * nu + i] - state[qpos + i]) - kd * state[qvel + i];
}
