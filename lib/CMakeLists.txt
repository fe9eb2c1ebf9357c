file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cc)

# Tests of the internals link this archive.
add_library(internals STATIC ${sources})
target_include_directories(internals PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(internals PRIVATE WS_VERSION="${PROJECT_VERSION}")
target_link_libraries(internals PUBLIC dependencies)
# -O2 alone leaves some of the loops that check every batch scalar.
set_source_files_properties(vector/validate.c operators/scan/layout_guard.c
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# Debian's Abseil includes <ciso646>, which C++20 removed.
set_source_files_properties(value/zone_file.cc PROPERTIES COMPILE_OPTIONS -Wno-cpp)
# The interpreter stands in for machine code, so even debug builds need its loops vectorized. Like
# machine code, it polls the cancellation flag with a plain load, which ThreadSanitizer would report.
set_source_files_properties(jit/interpreter/arithmetic_loops.c jit/interpreter/movement_loops.c
                            jit/interpreter/execute.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-fno-math-errno;-fno-trapping-math;-fno-sanitize=thread")

add_library(library SHARED $<TARGET_OBJECTS:internals>)
add_library(wholestage::wholestage ALIAS library)
set_target_properties(library PROPERTIES OUTPUT_NAME wholestage EXPORT_NAME wholestage
                      VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(library PRIVATE dependencies)
target_link_options(library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                    LINKER:--wrap=__cxa_atexit,-z,nodelete) # see base/static_destructors.c
