# Fills OUTPUT_DIRECTORY with MODULE, all that it needs beyond the C library, and an index of their names.
file(GET_RUNTIME_DEPENDENCIES MODULES ${MODULE}
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so"
     RESOLVED_DEPENDENCIES_VAR libraries)

file(REMOVE_RECURSE ${OUTPUT_DIRECTORY})
file(MAKE_DIRECTORY ${OUTPUT_DIRECTORY})
foreach(path ${MODULE} ${libraries})
  cmake_path(GET path FILENAME name)
  execute_process(COMMAND ${STRIP} -o ${OUTPUT_DIRECTORY}/${name} ${path} COMMAND_ERROR_IS_FATAL ANY)
  file(APPEND ${OUTPUT_DIRECTORY}/index "${name}\n")
endforeach()
