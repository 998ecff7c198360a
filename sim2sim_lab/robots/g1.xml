<mujoco model="g1">
  <!-- Unitree G1 with 29 joints on position servos. Only the soles touch the floor.
       Masses, inertias, axes and limits are Unitree's published figures: see NOTICE. -->
  <compiler angle="radian" autolimits="true"/>

  <default>
    <geom type="capsule" contype="0" conaffinity="0" friction="0.8"/>
    <site group="4"/>
    <default class="shell">
      <geom rgba="0.78 0.8 0.84 1"/>
    </default>
    <default class="dark">
      <geom rgba="0.16 0.17 0.2 1"/>
    </default>
    <default class="sole">
      <geom type="sphere" contype="1" rgba="0.9 0.4 0.1 1"/>
    </default>
  </default>

  <visual>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.35 0.35 0.35" specular="0 0 0"/>
  </visual>
  <asset>
    <texture type="skybox" colorspace="sRGB" builtin="flat" rgb1="0.93 0.95 0.98" rgb2="0.93 0.95 0.98" width="8" height="48"/>
    <texture name="tiles" type="2d" colorspace="sRGB" builtin="checker" rgb1="0.5 0.58 0.66" rgb2="0.58 0.66 0.73" width="256" height="256"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>

  <worldbody>
    <light directional="true" pos="0 0 4" dir="-0.3 0.4 -1" diffuse="0.5 0.5 0.5" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="tiles"/>
    <body name="pelvis" pos="0 0 0.77">
      <inertial mass="3.813" pos="0 0 -0.07605" fullinertia="0.01055 0.009309 0.007918 0 2.1e-06 0"/>
      <freejoint/>
      <geom class="dark" type="ellipsoid" pos="0 0 -0.07" size="0.07 0.085 0.07"/>
      <body name="left_hip_pitch" pos="0 0.064452 -0.1027">
        <inertial mass="1.35" pos="0.00274 0.04779 -0.02606" fullinertia="0.001811 0.001419 0.001281 3.68e-05 -3.44e-05 0.000171"/>
        <joint name="left_hip_pitch" axis="0 1 0" range="-2.5307 2.8798" armature="0.01018"/>
        <geom class="dark" type="cylinder" fromto="0 0 0 0 0.06 0" size="0.05"/>
        <body name="left_hip_roll" pos="0 0.052 -0.030465" quat="0.99618 0 -0.087339 0">
          <inertial mass="1.52" pos="0.02981 -0.00104 -0.08793" fullinertia="0.002377 0.002412 0.00166 -3.8e-06 -0.0003908 1.84e-05"/>
          <joint name="left_hip_roll" axis="1 0 0" range="-0.5236 2.9671" armature="0.0251"/>
          <geom class="shell" fromto="0.015 0 0 0.02 0 -0.1" size="0.05"/>
          <body name="left_hip_yaw" pos="0.025001 0 -0.12412">
            <inertial mass="1.702" pos="-0.05771 -0.01098 -0.15078" fullinertia="0.005777 0.007612 0.003149 -0.0005411 -0.002395 -0.0007072"/>
            <joint name="left_hip_yaw" axis="0 0 1" range="-2.7576 2.7576" armature="0.01018"/>
            <geom class="shell" fromto="-0.005 0 -0.02 -0.07 0 -0.15" size="0.05"/>
            <body name="left_knee" pos="-0.078273 0.0021489 -0.17734" quat="0.99618 0 0.087339 0">
              <inertial mass="1.932" pos="0.00546 0.00396 -0.12074" fullinertia="0.01133 0.01128 0.001517 4.817e-05 -4.49e-05 -0.0007146"/>
              <joint name="left_knee" axis="0 1 0" range="-0.087267 2.8798" armature="0.0251"/>
              <geom class="dark" type="cylinder" fromto="0 -0.05 0 0 0.05 0" size="0.045"/>
              <geom class="shell" fromto="0 0 -0.05 0 0 -0.14" size="0.043"/>
              <geom class="shell" fromto="0 0 -0.14 0 0 -0.28" size="0.028"/>
              <body name="left_ankle_pitch" pos="0 -9.4445e-05 -0.30001">
                <inertial mass="0.074" pos="-0.00727 0 0.01114" fullinertia="8.4e-06 1.89e-05 1.26e-05 0 -2.9e-06 0"/>
                <joint name="left_ankle_pitch" axis="0 1 0" range="-0.87267 0.5236" armature="0.007219"/>
                <body name="left_ankle_roll" pos="0 0 -0.017558">
                  <inertial mass="0.608" pos="0.0265 0 -0.01642" fullinertia="0.0002231 0.001616 0.001667 2e-07 8.91e-05 -1e-07"/>
                  <joint name="left_ankle_roll" axis="1 0 0" range="-0.2618 0.2618" armature="0.007219"/>
                  <geom class="dark" type="box" pos="0.035 0 -0.022" size="0.095 0.035 0.013"/>
                  <geom class="sole" pos="-0.05 0.025 -0.027" size="0.008"/>
                  <geom class="sole" pos="-0.05 -0.025 -0.027" size="0.008"/>
                  <geom class="sole" pos="0.12 0.025 -0.027" size="0.008"/>
                  <geom class="sole" pos="0.12 -0.025 -0.027" size="0.008"/>
                  <site name="left_foot" pos="0.035 0 -0.035"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip_pitch" pos="0 -0.064452 -0.1027">
        <inertial mass="1.35" pos="0.00274 -0.04779 -0.02606" fullinertia="0.001811 0.001419 0.001281 -3.68e-05 -3.44e-05 -0.000171"/>
        <joint name="right_hip_pitch" axis="0 1 0" range="-2.5307 2.8798" armature="0.01018"/>
        <geom class="dark" type="cylinder" fromto="0 0 0 0 -0.06 0" size="0.05"/>
        <body name="right_hip_roll" pos="0 -0.052 -0.030465" quat="0.99618 0 -0.087339 0">
          <inertial mass="1.52" pos="0.02981 0.00104 -0.08793" fullinertia="0.002377 0.002412 0.00166 3.8e-06 -0.0003908 -1.84e-05"/>
          <joint name="right_hip_roll" axis="1 0 0" range="-2.9671 0.5236" armature="0.0251"/>
          <geom class="shell" fromto="0.015 0 0 0.02 0 -0.1" size="0.05"/>
          <body name="right_hip_yaw" pos="0.025001 0 -0.12412">
            <inertial mass="1.702" pos="-0.05771 0.01098 -0.15078" fullinertia="0.005777 0.007612 0.003149 0.0005411 -0.002395 0.0007072"/>
            <joint name="right_hip_yaw" axis="0 0 1" range="-2.7576 2.7576" armature="0.01018"/>
            <geom class="shell" fromto="-0.005 0 -0.02 -0.07 0 -0.15" size="0.05"/>
            <body name="right_knee" pos="-0.078273 -0.0021489 -0.17734" quat="0.99618 0 0.087339 0">
              <inertial mass="1.932" pos="0.00546 -0.00396 -0.12074" fullinertia="0.01133 0.01128 0.001517 -4.824e-05 4.49e-05 0.0007146"/>
              <joint name="right_knee" axis="0 1 0" range="-0.087267 2.8798" armature="0.0251"/>
              <geom class="dark" type="cylinder" fromto="0 -0.05 0 0 0.05 0" size="0.045"/>
              <geom class="shell" fromto="0 0 -0.05 0 0 -0.14" size="0.043"/>
              <geom class="shell" fromto="0 0 -0.14 0 0 -0.28" size="0.028"/>
              <body name="right_ankle_pitch" pos="0 9.4445e-05 -0.30001">
                <inertial mass="0.074" pos="-0.00727 0 0.01114" fullinertia="8.4e-06 1.89e-05 1.26e-05 0 -2.9e-06 0"/>
                <joint name="right_ankle_pitch" axis="0 1 0" range="-0.87267 0.5236" armature="0.007219"/>
                <body name="right_ankle_roll" pos="0 0 -0.017558">
                  <inertial mass="0.608" pos="0.0265 0 -0.01642" fullinertia="0.0002231 0.001616 0.001667 -2e-07 8.91e-05 1e-07"/>
                  <joint name="right_ankle_roll" axis="1 0 0" range="-0.2618 0.2618" armature="0.007219"/>
                  <geom class="dark" type="box" pos="0.035 0 -0.022" size="0.095 0.035 0.013"/>
                  <geom class="sole" pos="-0.05 0.025 -0.027" size="0.008"/>
                  <geom class="sole" pos="-0.05 -0.025 -0.027" size="0.008"/>
                  <geom class="sole" pos="0.12 0.025 -0.027" size="0.008"/>
                  <geom class="sole" pos="0.12 -0.025 -0.027" size="0.008"/>
                  <site name="right_foot" pos="0.035 0 -0.035"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="waist_yaw" pos="0 0 0">
        <inertial mass="0.214" pos="0.00349 0.00023 0.01803" fullinertia="0.0001067 0.0001042 0.0001625 2.703e-06 -7.631e-06 -2.01e-07"/>
        <joint name="waist_yaw" axis="0 0 1" range="-2.618 2.618" armature="0.01018"/>
        <geom class="dark" type="cylinder" fromto="0 0 -0.02 0 0 0.08" size="0.05"/>
        <body name="waist_roll" pos="-0.0039635 0 0.044">
          <inertial mass="0.086" pos="0 2e-05 0" fullinertia="7.079e-06 6.339e-06 8.245e-06 0 0 0"/>
          <joint name="waist_roll" axis="1 0 0" range="-0.52 0.52" armature="0.007219"/>
          <body name="torso" pos="0 0 0">
            <inertial mass="7.818" pos="0.00203 0.00034 0.18457" fullinertia="0.1217 0.1098 0.02752 3.111e-05 -0.003742 -1.551e-05"/>
            <joint name="waist_pitch" axis="0 1 0" range="-0.52 0.52" armature="0.007219"/>
            <geom class="shell" type="ellipsoid" pos="0 0 0.17" size="0.08 0.11 0.145"/>
            <geom class="shell" fromto="0 -0.08 0.245 0 0.08 0.245" size="0.055"/>
            <geom class="dark" type="cylinder" fromto="0 0 0.28 0 0 0.36" size="0.025"/>
            <geom class="dark" type="ellipsoid" pos="0.005 0 0.41" size="0.065 0.06 0.078"/>
            <body name="left_shoulder_pitch" pos="0.0039563 0.10022 0.24778" quat="0.99026 0.1392 1.3872e-05 -9.8687e-05">
              <inertial mass="0.718" pos="0 0.03589 -0.01163" fullinertia="0.0004291 0.000453 0.000423 -9.2e-06 6.4e-06 2.26e-05"/>
              <joint name="left_shoulder_pitch" axis="0 1 0" range="-3.0892 2.6704" armature="0.00361"/>
              <body name="left_shoulder_roll" pos="0 0.038 -0.013831" quat="0.99027 -0.13917 0 0">
                <inertial mass="0.643" pos="-0.00023 0.00727 -0.06324" fullinertia="0.0006177 0.0006912 0.0003894 -1e-06 8.7e-06 -5.3e-06"/>
                <joint name="left_shoulder_roll" axis="1 0 0" range="-1.5882 2.2515" armature="0.00361"/>
                <geom class="dark" type="sphere" pos="0 0 0" size="0.043"/>
                <geom class="shell" fromto="0 0 -0.02 0 0.006 -0.1" size="0.034"/>
                <body name="left_shoulder_yaw" pos="0 0.00624 -0.1032">
                  <inertial mass="0.734" pos="0.01077 -0.00295 -0.07201" fullinertia="0.0009988 0.00106 0.0004354 7.9e-06 0.0001412 -2.86e-05"/>
                  <joint name="left_shoulder_yaw" axis="0 0 1" range="-2.618 2.618" armature="0.00361"/>
                  <geom class="shell" fromto="0 0 0 0.012 0 -0.06" size="0.031"/>
                  <body name="left_elbow" pos="0.015783 0 -0.080518">
                    <inertial mass="0.6" pos="0.06496 0.00445 -0.01006" fullinertia="0.0002891 0.0004152 0.0004197 6.53e-05 1.72e-05 -5.6e-06"/>
                    <joint name="left_elbow" axis="0 1 0" range="-1.0472 2.0944" armature="0.00361"/>
                    <geom class="dark" type="sphere" pos="0 0 0" size="0.034"/>
                    <geom class="shell" fromto="0.02 0 -0.005 0.12 0 -0.01" size="0.028"/>
                    <body name="left_wrist_roll" pos="0.1 0.0018879 -0.01">
                      <inertial mass="0.085445" pos="0.01714 0.00054 0" fullinertia="4.822e-05 3.723e-05 5.482e-05 -4.245e-06 5.108e-09 0"/>
                      <joint name="left_wrist_roll" axis="1 0 0" range="-1.9722 1.9722" armature="0.00361"/>
                      <body name="left_wrist_pitch" pos="0.038 0 0">
                        <inertial mass="0.48405" pos="0.023 -0.00112 -0.00112" fullinertia="0.0001658 0.0004295 0.0004295 -1.231e-05 1.232e-05 8.142e-07"/>
                        <joint name="left_wrist_pitch" axis="0 1 0" range="-1.6144 1.6144" armature="0.00425"/>
                        <geom class="shell" fromto="0 0 0 0.04 0 0" size="0.026"/>
                        <body name="left_wrist_yaw" pos="0.046 0 0">
                          <inertial mass="0.25458" pos="0.07082 0.00019 0.00162" fullinertia="0.0001504 0.0006431 0.0005601 3.76e-05 -2.954e-06 3.775e-06"/>
                          <joint name="left_wrist_yaw" axis="0 0 1" range="-1.6144 1.6144" armature="0.00425"/>
                          <geom class="dark" type="ellipsoid" pos="0.085 0 0" size="0.06 0.02 0.035"/>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_shoulder_pitch" pos="0.0039563 -0.10021 0.24778" quat="0.99026 -0.1392 1.3872e-05 9.8687e-05">
              <inertial mass="0.718" pos="0 -0.03589 -0.01163" fullinertia="0.0004291 0.000453 0.000423 9.2e-06 6.4e-06 -2.26e-05"/>
              <joint name="right_shoulder_pitch" axis="0 1 0" range="-3.0892 2.6704" armature="0.00361"/>
              <body name="right_shoulder_roll" pos="0 -0.038 -0.013831" quat="0.99027 0.13917 0 0">
                <inertial mass="0.643" pos="-0.00023 -0.00727 -0.06324" fullinertia="0.0006177 0.0006912 0.0003894 1e-06 8.7e-06 5.3e-06"/>
                <joint name="right_shoulder_roll" axis="1 0 0" range="-2.2515 1.5882" armature="0.00361"/>
                <geom class="dark" type="sphere" pos="0 0 0" size="0.043"/>
                <geom class="shell" fromto="0 0 -0.02 0 -0.006 -0.1" size="0.034"/>
                <body name="right_shoulder_yaw" pos="0 -0.00624 -0.1032">
                  <inertial mass="0.734" pos="0.01077 0.00295 -0.07201" fullinertia="0.0009988 0.00106 0.0004354 -7.9e-06 0.0001412 2.86e-05"/>
                  <joint name="right_shoulder_yaw" axis="0 0 1" range="-2.618 2.618" armature="0.00361"/>
                  <geom class="shell" fromto="0 0 0 0.012 0 -0.06" size="0.031"/>
                  <body name="right_elbow" pos="0.015783 0 -0.080518">
                    <inertial mass="0.6" pos="0.06496 -0.00445 -0.01006" fullinertia="0.0002891 0.0004152 0.0004197 -6.53e-05 1.72e-05 5.6e-06"/>
                    <joint name="right_elbow" axis="0 1 0" range="-1.0472 2.0944" armature="0.00361"/>
                    <geom class="dark" type="sphere" pos="0 0 0" size="0.034"/>
                    <geom class="shell" fromto="0.02 0 -0.005 0.12 0 -0.01" size="0.028"/>
                    <body name="right_wrist_roll" pos="0.1 -0.0018879 -0.01">
                      <inertial mass="0.085445" pos="0.01714 -0.00054 0" fullinertia="4.822e-05 3.723e-05 5.482e-05 4.245e-06 5.108e-09 0"/>
                      <joint name="right_wrist_roll" axis="1 0 0" range="-1.9722 1.9722" armature="0.00361"/>
                      <body name="right_wrist_pitch" pos="0.038 0 0">
                        <inertial mass="0.48405" pos="0.023 0.00112 -0.00112" fullinertia="0.0001658 0.0004295 0.0004295 1.231e-05 1.232e-05 -8.142e-07"/>
                        <joint name="right_wrist_pitch" axis="0 1 0" range="-1.6144 1.6144" armature="0.00425"/>
                        <geom class="shell" fromto="0 0 0 0.04 0 0" size="0.026"/>
                        <body name="right_wrist_yaw" pos="0.046 0 0">
                          <inertial mass="0.25458" pos="0.07082 -0.00019 0.00162" fullinertia="0.0001504 0.0006431 0.0005601 -3.76e-05 -2.954e-06 -3.775e-06"/>
                          <joint name="right_wrist_yaw" axis="0 0 1" range="-1.6144 1.6144" armature="0.00425"/>
                          <geom class="dark" type="ellipsoid" pos="0.085 0 0" size="0.06 0.02 0.035"/>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="left_hip_pitch" joint="left_hip_pitch" kp="150" kv="5" forcerange="-88 88"/>
    <position name="left_hip_roll" joint="left_hip_roll" kp="150" kv="5" forcerange="-139 139"/>
    <position name="left_hip_yaw" joint="left_hip_yaw" kp="60" kv="5" forcerange="-88 88"/>
    <position name="left_knee" joint="left_knee" kp="200" kv="6" forcerange="-139 139"/>
    <position name="left_ankle_pitch" joint="left_ankle_pitch" kp="100" kv="3" forcerange="-50 50"/>
    <position name="left_ankle_roll" joint="left_ankle_roll" kp="40" kv="3" forcerange="-50 50"/>
    <position name="right_hip_pitch" joint="right_hip_pitch" kp="150" kv="5" forcerange="-88 88"/>
    <position name="right_hip_roll" joint="right_hip_roll" kp="150" kv="5" forcerange="-139 139"/>
    <position name="right_hip_yaw" joint="right_hip_yaw" kp="60" kv="5" forcerange="-88 88"/>
    <position name="right_knee" joint="right_knee" kp="200" kv="6" forcerange="-139 139"/>
    <position name="right_ankle_pitch" joint="right_ankle_pitch" kp="100" kv="3" forcerange="-50 50"/>
    <position name="right_ankle_roll" joint="right_ankle_roll" kp="40" kv="3" forcerange="-50 50"/>
    <position name="waist_yaw" joint="waist_yaw" kp="60" kv="8" forcerange="-88 88"/>
    <position name="waist_roll" joint="waist_roll" kp="150" kv="8" forcerange="-50 50"/>
    <position name="waist_pitch" joint="waist_pitch" kp="150" kv="8" forcerange="-50 50"/>
    <position name="left_shoulder_pitch" joint="left_shoulder_pitch" kp="25" kv="3" forcerange="-25 25"/>
    <position name="left_shoulder_roll" joint="left_shoulder_roll" kp="25" kv="3" forcerange="-25 25"/>
    <position name="left_shoulder_yaw" joint="left_shoulder_yaw" kp="25" kv="3" forcerange="-25 25"/>
    <position name="left_elbow" joint="left_elbow" kp="25" kv="3" forcerange="-25 25"/>
    <position name="left_wrist_roll" joint="left_wrist_roll" kp="10" kv="1" forcerange="-25 25"/>
    <position name="left_wrist_pitch" joint="left_wrist_pitch" kp="10" kv="1" forcerange="-5 5"/>
    <position name="left_wrist_yaw" joint="left_wrist_yaw" kp="10" kv="1" forcerange="-5 5"/>
    <position name="right_shoulder_pitch" joint="right_shoulder_pitch" kp="25" kv="3" forcerange="-25 25"/>
    <position name="right_shoulder_roll" joint="right_shoulder_roll" kp="25" kv="3" forcerange="-25 25"/>
    <position name="right_shoulder_yaw" joint="right_shoulder_yaw" kp="25" kv="3" forcerange="-25 25"/>
    <position name="right_elbow" joint="right_elbow" kp="25" kv="3" forcerange="-25 25"/>
    <position name="right_wrist_roll" joint="right_wrist_roll" kp="10" kv="1" forcerange="-25 25"/>
    <position name="right_wrist_pitch" joint="right_wrist_pitch" kp="10" kv="1" forcerange="-5 5"/>
    <position name="right_wrist_yaw" joint="right_wrist_yaw" kp="10" kv="1" forcerange="-5 5"/>
  </actuator>

  <keyframe>
    <key name="home" qpos="0 0 0.77  1 0 0 0
      -0.25 0 0 0.55 -0.3 0  -0.25 0 0 0.55 -0.3 0  0 0 0
      0.2 0.2 0 0.9 0 0 0  0.2 -0.2 0 0.9 0 0 0"/>
  </keyframe>
</mujoco>
