# find_package(hwpgo) gives HWPGO_EXECUTABLE, and this function:
#
#   hwpgo_add_profile(NAME TARGETS target... [COMMAND command argument...] [PROFILE file]
#                     [WORKING_DIRECTORY folder] [RECORD_OPTIONS option...]
#                     [CONVERT_OPTIONS option...])
#
# TARGETS are compiled with the profile of the last recording, or else with PROFILE, or else with
# none. With COMMAND, it adds these targets:
#
#   NAME-record    builds TARGETS and records COMMAND
#   NAME-convert   turns the recording into a profile; TARGETS depend on it
#   NAME-forget    removes the recording
#   NAME-save      with PROFILE: writes the recording's profile there, and removes the recording

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "hwpgo needs CMake 3.21 or later")
  return()
endif()
cmake_policy(VERSION 3.21)

find_program(HWPGO_EXECUTABLE hwpgo HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)

# Sets `result` to the project's languages among C and CXX.
function(_hwpgo_require_clang result)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX)$")
  if(NOT languages)
    message(FATAL_ERROR "hwpgo: the project enables neither C nor CXX")
  endif()
  foreach(language IN LISTS languages)
    if(NOT CMAKE_${language}_COMPILER_ID MATCHES "^(Clang|IntelLLVM)$")
      message(FATAL_ERROR "hwpgo: ${CMAKE_${language}_COMPILER} is not clang, and cannot use the "
                          "profile; configure a new build folder with CC=clang CXX=clang++")
    endif()
  endforeach()
  set(${result} "${languages}" PARENT_SCOPE)
endfunction()

# The flag would reduce the full debug info of a configuration that asks for it.
function(_hwpgo_add_line_tables target language)
  set(with_debug_info "")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "${CMAKE_BUILD_TYPE}")
    string(TOUPPER "${config}" suffix)
    if(" ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${suffix}} " MATCHES
       " -g([1-3]?|gdb[1-3]?|dwarf[-0-9]*) ")
      string(APPEND with_debug_info ",$<CONFIG:${config}>")
    endif()
  endforeach()
  set(is_needed "$<AND:$<COMPILE_LANGUAGE:${language}>,$<NOT:$<OR:0${with_debug_info}>>>")
  target_compile_options(${target} BEFORE PRIVATE "$<${is_needed}:-gline-tables-only>")
endfunction()

function(_hwpgo_prepare_target target languages)
  foreach(language IN LISTS languages)
    _hwpgo_add_line_tables(${target} ${language})
  endforeach()
  target_compile_options(${target} PRIVATE
                         "$<$<COMPILE_LANGUAGE:C,CXX>:-fdebug-info-for-profiling>")
  target_link_options(${target} PRIVATE LINKER:--build-id)

  get_target_property(options ${target} COMPILE_OPTIONS)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND
     NOT "${CMAKE_C_FLAGS};${CMAKE_CXX_FLAGS};${options}" MATCHES "-O")
    message(WARNING "hwpgo: ${target} is not optimized, so a profile cannot help it; "
                    "configure with -DCMAKE_BUILD_TYPE=Release")
  endif()
endfunction()

# clang names the profile in each object's dependency file, which reaches every source of the
# target, however it was added. The link needs the profile for link-time optimization.
function(_hwpgo_use_profile target profile)
  target_compile_options(${target} PRIVATE
                         "$<$<COMPILE_LANGUAGE:C,CXX>:-fprofile-sample-use=${profile}>"
                         "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:-Xclang \"-fdepfile-entry=${profile}\">")
  target_link_options(${target} PRIVATE "$<$<LINK_LANGUAGE:C,CXX>:-fprofile-sample-use=${profile}>")
endfunction()

# Like if(EXISTS), but the build configures itself again when the answer changes.
function(_hwpgo_watch path result)
  string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${path}")
  file(GLOB found CONFIGURE_DEPENDS "${pattern}")
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# The functions from here on read the variables of hwpgo_add_profile.

# The rebuild replaces the binaries, so the recording keeps copies. A failed run leaves the
# earlier recording.
function(_hwpgo_add_record_target)
  set(new "${folder}/new")
  set(keep_binaries "")
  foreach(target IN LISTS arg_TARGETS)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      list(APPEND keep_binaries COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:${target}>"
           "${new}/binaries/${target}/$<TARGET_FILE_NAME:${target}>")
    endif()
  endforeach()
  if(NOT keep_binaries)
    message(FATAL_ERROR "hwpgo: ${name} has only static libraries in TARGETS; add the executable "
                        "or shared library that they are linked into")
  endif()

  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  add_custom_target(${name}-record
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${new}"
    ${keep_binaries}
    COMMAND "${HWPGO_EXECUTABLE}" record -o "${new}/perf.data" ${arg_RECORD_OPTIONS}
            -- "${program}" ${arg_COMMAND}
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${recording}"
    COMMAND "${CMAKE_COMMAND}" -E rename "${new}" "${recording}"
    COMMAND "${CMAKE_COMMAND}" -E echo "hwpgo: build again to use the recording"
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    USES_TERMINAL VERBATIM)
  add_dependencies(${name}-record ${arg_TARGETS})
  add_custom_target(${name}-forget COMMAND "${CMAKE_COMMAND}" -E rm -rf "${recording}" VERBATIM)
endfunction()

function(_hwpgo_add_save_target)
  if(has_recording)
    add_custom_target(${name}-save
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${in_use}" "${arg_PROFILE}"
      COMMAND "${CMAKE_COMMAND}" -E rm -rf "${recording}"
      VERBATIM)
    add_dependencies(${name}-save ${name}-convert)
  else()
    add_custom_target(${name}-save
      COMMAND "${CMAKE_COMMAND}" -E echo "hwpgo: there is no recording; build ${name}-record"
      COMMAND "${CMAKE_COMMAND}" -E false
      VERBATIM)
  endif()
endfunction()

# The compiler reads a copy, which is written only if it differs. `latest` is written each time,
# and so tells the build that this step is done.
function(_hwpgo_add_convert_target)
  set(latest "${folder}/latest.prof")
  if(has_recording)
    set(source "${recording}/perf.data")
    set(command "-DHWPGO=${HWPGO_EXECUTABLE}" "-DNAME=${name}" "-DRECORDING=${recording}"
                "-DOUTPUT=${latest}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/hwpgo-convert.cmake"
                -- ${arg_CONVERT_OPTIONS})
  elseif(has_profile)
    set(source "${arg_PROFILE}")
    set(command -E copy "${source}" "${latest}")
  else()
    add_custom_target(${name}-convert)
    return()
  endif()
  add_custom_command(OUTPUT "${latest}" BYPRODUCTS "${in_use}"
    COMMAND "${CMAKE_COMMAND}" ${command}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${latest}" "${in_use}"
    DEPENDS "${source}"
    COMMENT "Making the profile ${name}"
    VERBATIM)
  add_custom_target(${name}-convert DEPENDS "${latest}")
endfunction()

function(_hwpgo_check_arguments)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hwpgo_add_profile: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_TARGETS OR NOT (DEFINED arg_COMMAND OR DEFINED arg_PROFILE))
    message(FATAL_ERROR "hwpgo_add_profile: give a name, TARGETS, and COMMAND or PROFILE")
  endif()
  foreach(target IN LISTS arg_TARGETS)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "hwpgo_add_profile: ${target} is not a target; add it before this call")
    endif()
    get_target_property(other ${target} HWPGO_PROFILE_NAME)
    if(other)
      message(FATAL_ERROR "hwpgo_add_profile: ${target} has the profile ${other} already, and "
                          "clang takes only one")
    endif()
    set_target_properties(${target} PROPERTIES HWPGO_PROFILE_NAME ${name})
  endforeach()
endfunction()

function(hwpgo_add_profile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROFILE;WORKING_DIRECTORY"
                        "TARGETS;COMMAND;RECORD_OPTIONS;CONVERT_OPTIONS")
  _hwpgo_check_arguments()
  _hwpgo_require_clang(languages)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.hwpgo")
  if(folder MATCHES "[>\";]")
    message(FATAL_ERROR "hwpgo: CMake cannot pass ${folder} to the compiler; choose a build folder "
                        "without a semicolon, a double quote or '>' in its path")
  endif()
  set(recording "${folder}/recording")
  set(in_use "${folder}/in-use.prof")
  set(has_profile "")
  set(has_recording "")
  if(DEFINED arg_PROFILE)
    cmake_path(ABSOLUTE_PATH arg_PROFILE NORMALIZE)
    _hwpgo_watch("${arg_PROFILE}" has_profile)
  endif()
  if(DEFINED arg_COMMAND)
    _hwpgo_watch("${recording}/perf.data" has_recording)
    _hwpgo_add_record_target()
  elseif(NOT has_profile)
    message(FATAL_ERROR "hwpgo: ${arg_PROFILE} does not exist; check the path, or give a COMMAND "
                        "to record")
  endif()
  _hwpgo_add_convert_target()
  if(DEFINED arg_COMMAND AND DEFINED arg_PROFILE)
    _hwpgo_add_save_target()
  endif()

  foreach(target IN LISTS arg_TARGETS)
    _hwpgo_prepare_target(${target} "${languages}")
    add_dependencies(${target} ${name}-convert)
    if(has_recording OR has_profile)
      _hwpgo_use_profile(${target} "${in_use}")
    endif()
  endforeach()
  if(NOT has_recording AND NOT has_profile)
    message(STATUS "hwpgo: ${name} has no profile yet; build the target ${name}-record")
  endif()
endfunction()
