# Every build compiles the targets, so that they keep up with the code. Only scripts/fuzz links them.
add_executable(seeds seeds.c ../harness/answer_file.c)
target_include_directories(seeds PRIVATE ..)
target_link_libraries(seeds PRIVATE library)

foreach(name sql row text)
  file(GLOB sources CONFIGURE_DEPENDS ${name}_*.c)
  if(SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${sources} fuzz.c)
    set_target_properties(fuzz_${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${sources} fuzz.c)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_libraries(fuzz_${name} PRIVATE internals)
  target_compile_options(fuzz_${name} PRIVATE -UNDEBUG) # the targets check with assert
endforeach()
