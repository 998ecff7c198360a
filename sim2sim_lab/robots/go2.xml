<mujoco model="go2">
  <!-- Unitree Go2 on torque motors, in the order FR, FL, RR, RL. Feet, knees and trunk touch the floor.
       Masses, inertias, axes and limits are Unitree's published figures: see NOTICE. -->
  <compiler angle="radian" autolimits="true"/>

  <default>
    <joint armature="0.01" damping="0.5"/>
    <geom type="capsule" contype="0" conaffinity="0" friction="0.8"/>
    <site group="4"/>
    <default class="shell">
      <geom rgba="0.78 0.8 0.84 1"/>
    </default>
    <default class="dark">
      <geom rgba="0.16 0.17 0.2 1"/>
    </default>
    <default class="solid">
      <geom contype="1" rgba="0.78 0.8 0.84 1"/>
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
    <body name="base" pos="0 0 0.335">
      <inertial mass="6.921" pos="0.02111 0 -0.00537" fullinertia="0.02448 0.09808 0.107 0.0001217 0.001485 -3.12e-05"/>
      <freejoint/>
      <geom class="solid" type="box" pos="0 0 0" size="0.18 0.07 0.05"/>
      <geom class="shell" fromto="-0.17 0 0.01 0.25 0 0.01" size="0.062"/>
      <geom class="dark" type="ellipsoid" pos="0.285 0 0.012" size="0.04 0.045 0.035"/>
      <geom class="dark" type="sphere" pos="0.28 0 -0.055" size="0.03"/>
      <body name="FL_hip" pos="0.1934 0.0465 0">
        <inertial mass="0.678" pos="-0.0054 0.00194 -0.0001" fullinertia="0.00048 0.000884 0.000596 -3.01e-06 1.11e-06 -1.42e-06"/>
        <joint name="FL_hip" axis="1 0 0" range="-1.0472 1.0472"/>
        <geom class="dark" type="cylinder" fromto="0 0.02 0 0 0.085 0" size="0.045"/>
        <body name="FL_thigh" pos="0 0.0955 0">
          <inertial mass="1.152" pos="-0.00374 -0.0223 -0.0327" fullinertia="0.00584 0.0058 0.00103 8.72e-05 -0.000289 0.000808"/>
          <joint name="FL_thigh" axis="0 1 0" range="-1.5708 3.4907"/>
          <geom class="shell" type="cylinder" fromto="0 -0.01 0 0 0.02 0" size="0.047"/>
          <geom class="shell" fromto="0 0 -0.02 0 0 -0.2" size="0.02"/>
          <body name="FL_calf" pos="0 0 -0.213">
            <inertial mass="0.24135" pos="0.0063 -0.00062 -0.14142" fullinertia="0.001464 0.00149 5.327e-05 2.175e-07 5.967e-06 1.225e-05"/>
            <joint name="FL_calf" axis="0 1 0" range="-2.7227 -0.83776"/>
            <geom class="solid" type="sphere" size="0.022"/>
            <geom class="dark" fromto="0 0 0 0 0 -0.2" size="0.011"/>
            <geom class="sole" pos="-0.002 0 -0.213" size="0.022"/>
            <site name="FL_foot" pos="-0.0162 0 -0.2298"/>
          </body>
        </body>
      </body>
      <body name="FR_hip" pos="0.1934 -0.0465 0">
        <inertial mass="0.678" pos="-0.0054 -0.00194 -0.0001" fullinertia="0.00048 0.000884 0.000596 3.01e-06 1.11e-06 1.42e-06"/>
        <joint name="FR_hip" axis="1 0 0" range="-1.0472 1.0472"/>
        <geom class="dark" type="cylinder" fromto="0 -0.02 0 0 -0.085 0" size="0.045"/>
        <body name="FR_thigh" pos="0 -0.0955 0">
          <inertial mass="1.152" pos="-0.00374 0.0223 -0.0327" fullinertia="0.00584 0.0058 0.00103 -8.72e-05 -0.000289 -0.000808"/>
          <joint name="FR_thigh" axis="0 1 0" range="-1.5708 3.4907"/>
          <geom class="shell" type="cylinder" fromto="0 0.01 0 0 -0.02 0" size="0.047"/>
          <geom class="shell" fromto="0 0 -0.02 0 0 -0.2" size="0.02"/>
          <body name="FR_calf" pos="0 0 -0.213">
            <inertial mass="0.24135" pos="0.0063 0.00062 -0.14142" fullinertia="0.001464 0.00149 5.327e-05 -2.175e-07 5.967e-06 -1.225e-05"/>
            <joint name="FR_calf" axis="0 1 0" range="-2.7227 -0.83776"/>
            <geom class="solid" type="sphere" size="0.022"/>
            <geom class="dark" fromto="0 0 0 0 0 -0.2" size="0.011"/>
            <geom class="sole" pos="-0.002 0 -0.213" size="0.022"/>
            <site name="FR_foot" pos="-0.0162 0 -0.2298"/>
          </body>
        </body>
      </body>
      <body name="RL_hip" pos="-0.1934 0.0465 0">
        <inertial mass="0.678" pos="0.0054 0.00194 -0.0001" fullinertia="0.00048 0.000884 0.000596 3.01e-06 -1.11e-06 -1.42e-06"/>
        <joint name="RL_hip" axis="1 0 0" range="-1.0472 1.0472"/>
        <geom class="dark" type="cylinder" fromto="0 0.02 0 0 0.085 0" size="0.045"/>
        <body name="RL_thigh" pos="0 0.0955 0">
          <inertial mass="1.152" pos="-0.00374 -0.0223 -0.0327" fullinertia="0.00584 0.0058 0.00103 8.72e-05 -0.000289 0.000808"/>
          <joint name="RL_thigh" axis="0 1 0" range="-0.5236 4.5379"/>
          <geom class="shell" type="cylinder" fromto="0 -0.01 0 0 0.02 0" size="0.047"/>
          <geom class="shell" fromto="0 0 -0.02 0 0 -0.2" size="0.02"/>
          <body name="RL_calf" pos="0 0 -0.213">
            <inertial mass="0.24135" pos="0.0063 -0.00062 -0.14142" fullinertia="0.001464 0.00149 5.327e-05 2.175e-07 5.967e-06 1.225e-05"/>
            <joint name="RL_calf" axis="0 1 0" range="-2.7227 -0.83776"/>
            <geom class="solid" type="sphere" size="0.022"/>
            <geom class="dark" fromto="0 0 0 0 0 -0.2" size="0.011"/>
            <geom class="sole" pos="-0.002 0 -0.213" size="0.022"/>
            <site name="RL_foot" pos="-0.0162 0 -0.2298"/>
          </body>
        </body>
      </body>
      <body name="RR_hip" pos="-0.1934 -0.0465 0">
        <inertial mass="0.678" pos="0.0054 -0.00194 -0.0001" fullinertia="0.00048 0.000884 0.000596 -3.01e-06 -1.11e-06 1.42e-06"/>
        <joint name="RR_hip" axis="1 0 0" range="-1.0472 1.0472"/>
        <geom class="dark" type="cylinder" fromto="0 -0.02 0 0 -0.085 0" size="0.045"/>
        <body name="RR_thigh" pos="0 -0.0955 0">
          <inertial mass="1.152" pos="-0.00374 0.0223 -0.0327" fullinertia="0.00584 0.0058 0.00103 -8.72e-05 -0.000289 -0.000808"/>
          <joint name="RR_thigh" axis="0 1 0" range="-0.5236 4.5379"/>
          <geom class="shell" type="cylinder" fromto="0 0.01 0 0 -0.02 0" size="0.047"/>
          <geom class="shell" fromto="0 0 -0.02 0 0 -0.2" size="0.02"/>
          <body name="RR_calf" pos="0 0 -0.213">
            <inertial mass="0.24135" pos="0.0063 0.00062 -0.14142" fullinertia="0.001464 0.00149 5.327e-05 -2.175e-07 5.967e-06 -1.225e-05"/>
            <joint name="RR_calf" axis="0 1 0" range="-2.7227 -0.83776"/>
            <geom class="solid" type="sphere" size="0.022"/>
            <geom class="dark" fromto="0 0 0 0 0 -0.2" size="0.011"/>
            <geom class="sole" pos="-0.002 0 -0.213" size="0.022"/>
            <site name="RR_foot" pos="-0.0162 0 -0.2298"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="FR_hip" joint="FR_hip" forcerange="-23.7 23.7"/>
    <motor name="FR_thigh" joint="FR_thigh" forcerange="-23.7 23.7"/>
    <motor name="FR_calf" joint="FR_calf" forcerange="-45.43 45.43"/>
    <motor name="FL_hip" joint="FL_hip" forcerange="-23.7 23.7"/>
    <motor name="FL_thigh" joint="FL_thigh" forcerange="-23.7 23.7"/>
    <motor name="FL_calf" joint="FL_calf" forcerange="-45.43 45.43"/>
    <motor name="RR_hip" joint="RR_hip" forcerange="-23.7 23.7"/>
    <motor name="RR_thigh" joint="RR_thigh" forcerange="-23.7 23.7"/>
    <motor name="RR_calf" joint="RR_calf" forcerange="-45.43 45.43"/>
    <motor name="RL_hip" joint="RL_hip" forcerange="-23.7 23.7"/>
    <motor name="RL_thigh" joint="RL_thigh" forcerange="-23.7 23.7"/>
    <motor name="RL_calf" joint="RL_calf" forcerange="-45.43 45.43"/>
  </actuator>

  <keyframe>
    <key name="home" qpos="0 0 0.335  1 0 0 0  0 0.8 -1.5  0 0.8 -1.5  0 0.8 -1.5  0 0.8 -1.5"/>
  </keyframe>
</mujoco>
