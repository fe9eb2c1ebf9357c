cmake_minimum_required(VERSION 4.4)
project(wholestage VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Spark's whole-stage code generation as a C library")

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "wholestage needs GCC 16, but ${CMAKE_C_COMPILER} is "
                      "${CMAKE_C_COMPILER_VERSION}. Set CC and CXX to choose another.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Java never fuses a multiplication with an addition, and results must match it to the bit.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -ffp-contract=off -ffunction-sections
                    -fdata-sections "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>")
# An initialiser that names one member of a union must clear the rest of it, as Clang's does.
add_compile_options($<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=unions>)
# A struct may be initialized by its leading members alone.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-missing-field-initializers>)
add_compile_definitions(_GNU_SOURCE)
# Intel's cores from Skylake to Cascade Lake do not cache a decoded jump that crosses 32 bytes.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<C_COMPILER_ID:GNU>:-Wa,-mbranches-within-32B-boundaries>)
endif()

set(SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
if(SANITIZE)
  add_compile_options(-fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${SANITIZE})
  # This check reads the bytes before a function that is called, which generated code may not have.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()

# Where scripts/build and scripts/peers put what they install from conda-forge.
set(choices $ENV{XDG_CACHE_HOME} $ENV{HOME}/.cache)
list(GET choices 0 USER_CACHE)
set(choices $ENV{WS_PEERS} ${USER_CACHE}/wholestage-peers)
list(GET choices 0 PEERS_PREFIX)

include(GNUInstallDirs)
include(cmake/Bundling.cmake)
include(cmake/Dependencies.cmake)
add_subdirectory(lib)
add_subdirectory(connectors)
add_subdirectory(tools)
add_subdirectory(bindings/python)
if(SKBUILD) # pip builds only what the wheel holds
  return()
endif()
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(bindings/spark)
include(cmake/Packaging.cmake)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
