# The target spark-jar. It needs a JDK and Spark's jars, which include the Scala compiler.
find_path(SPARK_JARS spark-sql_2.13-4.1.2.jar
          HINTS ${PEERS_PREFIX}/lib/python3.12/site-packages/pyspark/jars $ENV{SPARK_HOME}/jars)
find_path(JDK include/jni.h HINTS ${PEERS_PREFIX}/lib/jvm $ENV{JAVA_HOME} NO_DEFAULT_PATH)
if(NOT SPARK_JARS OR NOT JDK OR SANITIZE)
  message(STATUS "Skipping spark-jar, which needs scripts/peers and a build without sanitizers")
  return()
endif()

# Its libraries are unpacked beside it. Unlike a RUNPATH, an RPATH serves their own needs too.
add_library(wholestage-jni MODULE EXCLUDE_FROM_ALL jni.c)
target_include_directories(wholestage-jni SYSTEM PRIVATE ${JDK}/include ${JDK}/include/linux)
target_link_libraries(wholestage-jni PRIVATE wholestage::wholestage)
target_link_options(wholestage-jni PRIVATE LINKER:--disable-new-dtags)
set_target_properties(wholestage-jni PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS src/*.scala)
add_custom_command(
  OUTPUT classes.stamp DEPENDS ${sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf classes
  COMMAND ${CMAKE_COMMAND} -E make_directory classes
  COMMAND ${JDK}/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss8m -cp "${SPARK_JARS}/*"
          scala.tools.nsc.Main -usejavacp -release 17 -Xlint:_,-pattern-shadow -Werror
          -d classes ${sources}
  COMMAND ${CMAKE_COMMAND} -E touch classes.stamp)

add_custom_command(
  OUTPUT native.stamp DEPENDS wholestage-jni library gather_libraries.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DMODULE=$<TARGET_FILE:wholestage-jni>
          -DSTRIP=${CMAKE_STRIP} -DOUTPUT_DIRECTORY=wholestage/native
          -P ${CMAKE_CURRENT_SOURCE_DIR}/gather_libraries.cmake
  COMMAND ${CMAKE_COMMAND} -E touch native.stamp)

set(jar ${PROJECT_BINARY_DIR}/wholestage-spark.jar)
add_custom_command(
  OUTPUT ${jar} DEPENDS classes.stamp native.stamp VERBATIM
  COMMAND ${JDK}/bin/jar --create --file ${jar} wholestage -C classes .
          -C ${PROJECT_SOURCE_DIR} LICENSE -C ${PROJECT_SOURCE_DIR} NOTICE)
add_custom_target(spark-jar DEPENDS ${jar})
