# Builds one interface package, named by -DPACKAGE, against the ROS 2 wheels.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(dependency builtin_interfaces std_msgs geometry_msgs)
  find_package(${dependency} REQUIRED)
  # The wheels export include paths of the machine that built them.
  set_target_properties(${dependency}::${dependency}__rosidl_generator_py
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endforeach()

file(GLOB messages RELATIVE ${CMAKE_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PACKAGE} ${messages} DEPENDENCIES std_msgs geometry_msgs)
ament_package()
