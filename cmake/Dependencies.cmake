# Everything that the library links, as the target `dependencies`.
#
# LLVM and libstdc++ are linked statically and hidden. A process then starts four times faster, and
# neither can clash with a copy that the host has loaded.
find_package(Threads REQUIRED)
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)

function(ask_llvm result)
  execute_process(COMMAND ${LLVM_CONFIG} --link-static ${ARGN} OUTPUT_VARIABLE answer
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${result} ${answer} PARENT_SCOPE)
endfunction()

ask_llvm(llvm_includes --includedir)
ask_llvm(llvm_libraries --libfiles orcjit passes bitwriter x86codegen aarch64codegen)
list(TRANSFORM llvm_libraries PREPEND "${CMAKE_SYSROOT}") # empty unless cross-compiling

add_library(dependencies INTERFACE)
target_include_directories(dependencies SYSTEM INTERFACE ${llvm_includes})
target_link_libraries(dependencies INTERFACE ${llvm_libraries} Threads::Threads m)
target_link_options(dependencies INTERFACE -static-libstdc++ LINKER:--as-needed,--gc-sections)

foreach(name libpcre2-8.a libunistring.a libnettle.a libxxhash.a libzstd.a libabsl_time_zone.a libabsl_civil_time.a
             z sleef)
  find_library(LIBRARY_${name} ${name} REQUIRED)
  target_link_libraries(dependencies INTERFACE ${LIBRARY_${name}})
endforeach()
