# A build step of hwpgo_add_profile: converts the folder RECORDING to OUTPUT, for the binaries that
# were kept with it. Options for `hwpgo convert` follow "--".
cmake_policy(VERSION 3.21)

set(options "")
set(is_option FALSE)
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE ${last})
  if(is_option)
    list(APPEND options "${CMAKE_ARGV${index}}")
  elseif(CMAKE_ARGV${index} STREQUAL "--")
    set(is_option TRUE)
  endif()
endforeach()

string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${RECORDING}")
file(GLOB binaries "${pattern}/binaries/*/*")
list(TRANSFORM binaries PREPEND "--binary=")
execute_process(COMMAND "${HWPGO}" convert ${binaries} -o "${OUTPUT}" ${options}
                        "${RECORDING}/perf.data"
                RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "hwpgo: the conversion failed (${status}); to build without this recording, "
                      "or to record again, first build the target ${NAME}-forget")
endif()
