# FindCUDA's commands. Like them, these read the flags that are set when they are called.

# Parts sources from OPTIONS, and gives the latter with the project's flags as compile options.
function(cuhip_read_arguments)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  cmake_parse_arguments(given "" "" "OPTIONS" ${ARGN})
  cmake_parse_arguments(options "" "" "DEBUG;RELEASE;MINSIZEREL;RELWITHDEBINFO" ${given_OPTIONS})
  set(flags ${CUHIP_HIPCC_FLAGS} ${CUHIP_HIPCC_FLAGS_${type}})
  list(APPEND flags ${options_UNPARSED_ARGUMENTS} ${options_${type}})
  if(NOT DEFINED CUHIP_PROPAGATE_HOST_FLAGS OR CUHIP_PROPAGATE_HOST_FLAGS)
    # That code is clean for the host compiler does not make it clean for clang.
    string(REGEX REPLACE "-Werror( |$)" "" host_flags "${CMAKE_CXX_FLAGS}")
    list(PREPEND flags ${host_flags})
  endif()
  list(JOIN flags " " flags)
  set(flags "${flags}" PARENT_SCOPE)
  set(sources "${given_UNPARSED_ARGUMENTS}" PARENT_SCOPE)
endfunction()

function(cuhip_use_flags target flags)
  string(REPLACE ">" "$<ANGLE-R>" flags "${flags}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:${flags}>")
  # A call of target_link_libraries would fix the signature for all later ones.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hip::host)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<BUILD_INTERFACE:hip::host>)
  if(CUDA_SEPARABLE_COMPILATION)
    set_property(TARGET ${target} PROPERTY CUHIP_SEPARABLE_COMPILATION ON)
  endif()
endfunction()

function(cuhip_add_executable target)
  cuhip_read_arguments(${ARGN})
  add_executable(${target} ${sources})
  cuhip_use_flags(${target} "${flags}")
endfunction()

function(cuhip_add_library target)
  cuhip_read_arguments(${ARGN})
  add_library(${target} ${sources})
  cuhip_use_flags(${target} "${flags}")
endfunction()

# Gives the sources themselves, which the target that lists them then compiles.
function(cuhip_compile result)
  cuhip_read_arguments(${ARGN})
  list(REMOVE_ITEM sources STATIC SHARED MODULE)
  list(FILTER sources INCLUDE REGEX "\\.(cu|hip)$")
  set_source_files_properties(${sources} PROPERTIES LANGUAGE HIP COMPILE_FLAGS "${flags}")
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()
