# Written by `cuhip port`: what CMake does by itself for CUDA and not for HIP. Keep it with the
# project. A later port that needs more of it writes it again.

if(CUHIP_INCLUDED)
  return()
endif()
cmake_policy(VERSION 3.21)

# HIP's package looks for threads, which takes a host language.
enable_language(CXX)
list(APPEND CMAKE_PREFIX_PATH ${CMAKE_HIP_COMPILER_ROCM_ROOT} $ENV{ROCM_PATH} /opt/rocm)
find_package(hip QUIET)
if(NOT hip_FOUND)
  return()
endif()
set(CUHIP_INCLUDED TRUE)
set(CUHIP_LIBRARIES hip::host)

# hipcc, for custom commands.
list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE CUHIP_HIPCC)
list(PREPEND CUHIP_HIPCC "${hip_HIPCC_EXECUTABLE}")

# The files that a property of a target lists and that need the HIP compiler, as full paths: the .cu
# files, and C++ that includes Thrust, which ROCm's host compilers cannot read.
function(cuhip_cu_files result target property)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY ${property})
  string(REGEX REPLACE "\\$<[A-Z_]+:|>:|>" ";" sources "${sources}")
  list(FILTER sources INCLUDE REGEX "\\.([cC][uU]|cc|cpp|cxx)$")
  set(files)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE)
    set(thrust)
    if(EXISTS "${source}")
      file(STRINGS "${source}" thrust LIMIT_COUNT 1 REGEX "^#[ \t]*include[ \t]*[<\"]thrust/")
    endif()
    if(thrust OR source MATCHES "\\.[cC][uU]$")
      list(APPEND files "${source}")
    endif()
  endforeach()
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

function(cuhip_prepare target shared_files)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)

  # CMake knows HIP sources only by the extension .hip.
  cuhip_cu_files(files ${target} SOURCES)
  foreach(file IN LISTS files shared_files)
    get_property(language SOURCE "${file}" DIRECTORY "${folder}" PROPERTY LANGUAGE)
    if((NOT language OR NOT file MATCHES "\\.[cC][uU]$") AND CMAKE_HIP_COMPILER_LOADED)
      set_property(SOURCE "${file}" DIRECTORY "${folder}" PROPERTY LANGUAGE HIP)
    endif()
  endforeach()

  # C and C++ files may include HIP's headers too.
  target_compile_definitions(${target} PRIVATE __HIP_PLATFORM_AMD__=1)
  target_include_directories(${target} SYSTEM PRIVATE ${hip_INCLUDE_DIRS})
  target_link_directories(${target} PRIVATE "${hip_LIB_INSTALL_DIR}")
  if(COMMAND cuhip_link_roctx)
    cuhip_link_roctx(${target})
  endif()

  # nvcc optimises device code unless it is told not to.
  get_directory_property(flags DIRECTORY "${folder}" DEFINITION CMAKE_HIP_FLAGS)
  if(NOT flags MATCHES "(^| )-O")
    target_compile_options(${target} BEFORE PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:HIP>,$<CONFIG:>>:-O3>")
  endif()

  # Device code that calls into other files is joined by the last link.
  get_property(separable TARGET ${target} PROPERTY CUHIP_SEPARABLE_COMPILATION)
  if("${separable}" STREQUAL "")
    get_directory_property(separable DIRECTORY "${folder}" DEFINITION CUHIP_SEPARABLE_COMPILATION)
  endif()
  get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  if(separable OR "${flags} ${options}" MATCHES "-fgpu-rdc")
    get_property(type TARGET ${target} PROPERTY TYPE)
    set(scope PRIVATE)
    if(type MATCHES "STATIC|OBJECT")
      set(scope INTERFACE)
    endif()
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:-fgpu-rdc>")
    target_link_options(${target} ${scope} "$<$<LINK_LANGUAGE:HIP>:-fgpu-rdc>")
    # Without a HIP source of its own, a program's link would not look for device code.
    target_link_options(${target} ${scope} "$<$<LINK_LANGUAGE:HIP>:--hip-link>")
  endif()
endfunction()

# Runs when this folder and those below it have made all their targets.
function(cuhip_finish)
  set(folders "${CMAKE_CURRENT_SOURCE_DIR}")
  set(targets)
  while(folders)
    list(POP_FRONT folders folder)
    get_property(below DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    get_property(own DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    list(APPEND folders ${below})
    list(APPEND targets ${own})
  endwhile()

  set(shared_files)
  foreach(target IN LISTS targets)
    cuhip_cu_files(files ${target} INTERFACE_SOURCES)
    list(APPEND shared_files ${files})
  endforeach()
  foreach(target IN LISTS targets)
    if(COMMAND cuhip_read_cuda_settings)
      cuhip_read_cuda_settings(${target})
    endif()
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(NOT type MATCHES "INTERFACE|UTILITY")
      cuhip_prepare(${target} "${shared_files}")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL cuhip_finish)
