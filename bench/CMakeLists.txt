# What bench/run loads: the driver of the C API, and the Python package for the peers' interpreter.
add_library(bench_driver MODULE driver.c)
target_link_libraries(bench_driver PRIVATE connectors)
target_link_options(bench_driver PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(bench_driver PROPERTIES PREFIX "" OUTPUT_NAME driver
                      C_VISIBILITY_PRESET default
                      BUILD_RPATH ${PROJECT_BINARY_DIR}/python/wholestage) # for its Arrow module

add_custom_target(bench)
add_dependencies(bench cli bench_driver)
if(TARGET python_module)
  add_dependencies(bench python_module)
endif()
