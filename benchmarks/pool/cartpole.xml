<mujoco model="cartpole">
  <option timestep="0.01"/>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="cart">
      <joint name="rail" type="slide" axis="1 0 0" range="-2.4 2.4" damping="0.1"/>
      <geom type="box" size="0.15 0.1 0.06" mass="1"/>
      <body name="pole">
        <joint name="pivot" axis="0 1 0" damping="0.005"/>
        <geom type="capsule" fromto="0 0 0 0 0 1" size="0.02" mass="0.1"/>
        <site name="top" pos="0 0 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="rail"/>
  </actuator>
  <sensor>
    <jointpos joint="rail"/>
    <jointvel joint="rail"/>
    <jointpos joint="pivot"/>
    <jointvel joint="pivot"/>
    <framepos objtype="site" objname="top"/>
  </sensor>
</mujoco>
