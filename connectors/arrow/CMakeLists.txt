# Arrow C++ takes longer to load than a whole query takes to run, so it stays in a module.
find_path(ARROW_PREFIX include/parquet/arrow/writer.h
          PATHS ${CMAKE_PREFIX_PATH} /usr/local /usr ${USER_CACHE}/wholestage-arrow
          NO_DEFAULT_PATH DOC "Where Arrow C++ and its Parquet library are installed")
if(NOT ARROW_PREFIX)
  message(STATUS "Skipping Parquet and Arrow files: Arrow C++ was not found")
  return()
endif()
find_library(ARROW_LIBRARY arrow HINTS ${ARROW_PREFIX}/lib REQUIRED)
find_library(PARQUET_LIBRARY parquet HINTS ${ARROW_PREFIX}/lib REQUIRED)
find_library(SIMDJSON_LIBRARY simdjson HINTS ${ARROW_PREFIX}/lib REQUIRED)
find_library(DEFLATE_LIBRARY libdeflate.a REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(arrow_module MODULE ${sources})
set_source_files_properties(snappy.cc PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
target_include_directories(arrow_module SYSTEM PRIVATE ${ARROW_PREFIX}/include)
target_include_directories(arrow_module PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(arrow_module PRIVATE ${PARQUET_LIBRARY} ${ARROW_LIBRARY} ${SIMDJSON_LIBRARY}
                      ${DEFLATE_LIBRARY} Threads::Threads)
target_link_options(arrow_module PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(arrow_module PROPERTIES PREFIX "" OUTPUT_NAME wholestage-arrow
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(connectors arrow_module)
