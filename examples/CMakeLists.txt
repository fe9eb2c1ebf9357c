# Builds the C examples against an installed wholestage:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 4.4)
project(wholestage_examples LANGUAGES C)
set(CMAKE_C_STANDARD 23)

find_package(wholestage 0.2 REQUIRED)

file(GLOB examples *.c)
foreach(path ${examples})
  cmake_path(GET path STEM name)
  add_executable(${name} ${path})
  target_link_libraries(${name} PRIVATE wholestage::wholestage)
endforeach()
